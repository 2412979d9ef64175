//! The parts of a timer's name, such as `[SAMPLE] solve [{cg.c} {12,1}-{40,1}] [THROTTLED]`.

use crate::base::table::NA_INT;
use crate::io::text::integer;

pub const THROTTLED: &str = "[THROTTLED]";
/// Between the timers of a call path.
pub const ARROW: &str = " => ";

/// A timer's name from before TAU stopped it, which its call paths keep.
pub fn unthrottled(name: &str) -> &str {
    name.strip_suffix(THROTTLED).map_or(name, str::trim_end)
}

/// A name without its place in the source.
pub fn function(name: &str) -> &str {
    name.split_once(" [{").map_or(name, |(function, _)| function)
}

/// The file and the first line, which is missing where TAU writes 0.
pub fn position(name: &str) -> Option<(&str, i32)> {
    let of_openmp = || name.split_once("location: file:")?.1.rsplit_once(" <");
    let (file, rest) =
        name.split_once("[{").and_then(|(_, at)| at.split_once("} {")).or_else(of_openmp)?;
    let digits = rest.split(|c: char| !c.is_ascii_digit()).next()?;
    let line = integer(digits.as_bytes()).filter(|&line| line > 0).unwrap_or(NA_INT);
    (!matches!(file, "" | "(unknown)" | "(null)")).then_some((file, line))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_way_to_write_a_position_is_read() {
        assert_eq!(position("f [{a b.c} {14,1}-{40,1}]"), Some(("a b.c", 14)));
        assert_eq!(position("f [{a.c} {0}]"), Some(("a.c", NA_INT)));
        assert_eq!(position("for [OpenMP location: file:a.c <7, 9>]"), Some(("a.c", 7)));
        assert_eq!(position("f [{(unknown)} {0, 0}]"), None);
    }
}
