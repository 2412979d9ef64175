//! The date of a file that states it in seconds since 1970.

/// The start of the year 10000. Later dates are damage.
const END_OF_DATES: u64 = 253_402_300_800;

/// In ISO 8601, UTC. Tools write 0 for a time that they do not know.
pub fn utc_date(seconds: u64) -> Option<String> {
    (1..END_OF_DATES).contains(&seconds).then_some(())?;
    let (mut days, mut year, mut month) = (seconds / 86400, 1970, 1);
    loop {
        let is_leap = year % 4 == 0 && (year % 100 != 0 || year % 400 == 0);
        let length =
            [31, 28 + u64::from(is_leap), 31, 30, 31, 30, 31, 31, 30, 31, 30, 31][month - 1];
        if days < length {
            break;
        }
        (days, year, month) = (days - length, year + month / 12, month % 12 + 1);
    }
    let (hour, minute, second) = (seconds / 3600 % 24, seconds / 60 % 60, seconds % 60);
    Some(format!("{year}-{month:02}-{:02}T{hour:02}:{minute:02}:{second:02}Z", days + 1))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn leap_days_count_and_absurd_times_are_no_dates() {
        assert_eq!(utc_date(1_709_251_199).unwrap(), "2024-02-29T23:59:59Z");
        assert_eq!([0, u64::MAX].map(utc_date), [None, None]);
    }
}
