//! Checksums by which an edited column is noticed.
//!
//! They are stored in saved objects, so their values must never change.

/// Each term depends on its position, and the terms are independent, so the loop runs at the
/// speed of memory.
#[inline]
fn checksum(values: impl Iterator<Item = u64>) -> u64 {
    let mut position = 0u64;
    values.fold(0, |sum, value| {
        position = position.wrapping_add(0x9e37_79b9_7f4a_7c15);
        let product = u128::from(value ^ position) * 0xd6e8_feb8_6659_fd93;
        sum.wrapping_add(product as u64 ^ (product >> 64) as u64)
    })
}

/// Platforms differ in the bits of a missing value.
pub fn of_reals(values: &[f64]) -> String {
    let bits = |value: &f64| if value.is_nan() { u64::MAX } else { value.to_bits() };
    format!("real {:016x}", checksum(values.iter().map(bits)))
}

pub fn of_ints(values: &[i32]) -> String {
    format!("int {:016x}", checksum(values.iter().map(|&value| u64::from(value as u32))))
}

pub fn of_texts(codes: impl Iterator<Item = i32>, names: &[String]) -> String {
    let of_text = |text: &str| checksum(text.bytes().map(u64::from));
    let (sums, missing) =
        (names.iter().map(|name| of_text(name)).collect::<Vec<_>>(), of_text("NA"));
    let sum = checksum(codes.map(|code| sums.get(code as usize).copied().unwrap_or(missing)));
    format!("text {sum:016x}")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn order_and_values_count_but_not_the_kind_of_nan() {
        assert_ne!(of_ints(&[1, 2]), of_ints(&[2, 1]));
        assert_ne!(of_reals(&[1.0, 2.0]), of_reals(&[2.0, 4.0]));
        assert_eq!(of_reals(&[f64::NAN]), of_reals(&[-f64::NAN]));
    }
}
