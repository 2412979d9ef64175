//! Seeded damage to a file.

use fastrand::Rng;

/// Values that break a reader which trusts a count, a position, a rank or a time.
const BINARY_EXTREMES: [&[u8]; 8] = [
    &[0; 8],
    &[0xff; 8],
    &[0xff; 4],
    &[0x7f, 0xff, 0xff, 0xff],
    &[0x80, 0, 0, 0],
    &[0, 0x10, 0, 0],
    &[0x7f, 0xf0, 0, 0, 0, 0, 0, 0],
    &[0x42, 0x30, 0, 0, 0, 0, 0, 0],
];
const TEXT_EXTREMES: [&str; 8] =
    ["-1", "2147483647", "99999999999999999999", "1e999", "nan", "\n", "%s\0", "\u{e9}"];

/// A place near a change of value, so that long runs of padding are seldom hit.
pub fn place_in(file: &[u8], rng: &mut Rng) -> usize {
    let mut tries = std::iter::repeat_with(|| rng.usize(..file.len().max(1))).take(100);
    let change = tries.find(|&at| file.get(at) != file.get(at + 1)).unwrap_or(0);
    change.saturating_sub(rng.usize(..4))
}

pub fn mutate(file: &mut Vec<u8>, rng: &mut Rng) {
    let at = place_in(file, rng);
    let length = file.len();
    let segment = |start: usize, most: usize| start..(start + most).min(length);
    let (replaced, new) = match rng.u8(..7) {
        0 => (segment(at, 1), vec![rng.u8(..)]),
        1 => (segment(at, 1), vec![file.get(at).unwrap_or(&0) ^ (1 << rng.u8(..8))]),
        2 | 3 => {
            let extreme = rng.choice(BINARY_EXTREMES).unwrap();
            (segment(at, extreme.len()), extreme.to_vec())
        }
        4 => (segment(at, rng.usize(..4)), rng.choice(TEXT_EXTREMES).unwrap().into()),
        5 => (segment(at, rng.usize(..200)), Vec::new()),
        _ => {
            let copy = file[segment(place_in(file, rng), rng.usize(..200))].to_vec();
            (segment(at, copy.len()), copy)
        }
    };
    file.splice(replaced, new);
}
