//! Checksums by which an edited column is noticed.
//!
//! They are stored in saved objects, so their values must never change.

const STRIDE: u64 = 0x9e37_79b9_7f4a_7c15;

/// Each term depends on its position, and the terms are independent, so the loop runs at the
/// speed of memory.
#[derive(Debug, Default, Clone, Copy)]
struct Checksum {
    position: u64,
    sum: u64,
}

impl Checksum {
    #[inline(always)]
    fn with(self, value: u64) -> Self {
        let position = self.position.wrapping_add(STRIDE);
        let product = u128::from(value ^ position) * 0xd6e8_feb8_6659_fd93;
        Self { position, sum: self.sum.wrapping_add(product as u64 ^ (product >> 64) as u64) }
    }
}

#[inline]
fn checksum(values: impl Iterator<Item = u64>) -> u64 {
    values.fold(Checksum::default(), Checksum::with).sum
}

/// Platforms differ in the bits of a missing value.
#[inline(always)]
fn bits(value: f64) -> u64 {
    if value.is_nan() {
        u64::MAX
    } else {
        value.to_bits()
    }
}

/// The leading bits of a number, which `saveRDS(ascii = TRUE)` does not change.
///
/// That format writes 16 digits, which moves a number by a few units in its last place. Dropping
/// the last bits hides the move, unless the number lies beside a *cut*, where the leading bits
/// change. Such a number is first written with 16 digits and read back, as R would do.
#[derive(Default)]
struct LeadingBits {
    /// Writing is slow, and a column may repeat one number.
    last_rewritten: (u64, u64),
}

impl LeadingBits {
    const DROPPED: u32 = 16;
    /// Keeps round numbers, which are common, away from the cuts.
    const OFFSET: u64 = 0x5a3d;
    const REACH: u64 = 16;

    #[inline(always)]
    fn of(&mut self, mut bits: u64) -> u64 {
        let past_cut = bits.wrapping_add(Self::OFFSET + Self::REACH) % (1 << Self::DROPPED);
        if past_cut < 2 * Self::REACH {
            bits = self.rewritten(bits);
        }
        bits.wrapping_add(Self::OFFSET) >> Self::DROPPED
    }

    #[cold]
    fn rewritten(&mut self, bits: u64) -> u64 {
        if self.last_rewritten.0 != bits {
            let written = format!("{:.15e}", f64::from_bits(bits));
            self.last_rewritten = (bits, written.parse().map_or(bits, f64::to_bits));
        }
        self.last_rewritten.1
    }
}

/// Survives the rounding to 16 digits, and notices a change in the 11th.
pub fn of_reals(values: &[f64]) -> String {
    let mut leading = LeadingBits::default();
    format!("real {:016x}", checksum(values.iter().map(|&value| leading.of(bits(value)))))
}

/// The checksum that objects of layout 1 hold. Rounding changes it.
pub fn of_exact_reals(values: &[f64]) -> String {
    format!("real {:016x}", checksum(values.iter().copied().map(bits)))
}

pub fn of_ints(values: &[i32]) -> String {
    format!("int {:016x}", checksum(values.iter().map(|&value| u64::from(value as u32))))
}

/// What a text, or a missing one, adds to [`of_text_sums`].
pub fn text_sum(text: Option<&str>) -> u64 {
    checksum(text.unwrap_or("NA").bytes().map(u64::from))
}

pub fn of_text_sums(sums: impl Iterator<Item = u64>) -> String {
    format!("text {:016x}", checksum(sums))
}

pub fn of_texts(codes: impl Iterator<Item = i32>, names: &[String]) -> String {
    let sums: Vec<u64> = names.iter().map(|name| text_sum(Some(name))).collect();
    let missing = text_sum(None);
    of_text_sums(codes.map(|code| sums.get(code as usize).copied().unwrap_or(missing)))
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

    #[test]
    fn the_checksum_survives_16_digits_on_both_sides_of_a_cut() {
        for start in [1e-300, 1.0e-6, 1.0e-3, 0.999_999_999_99, 1.0, 1000.0, -10.0, 1e15_f64] {
            let values: Vec<f64> =
                (0..1 << 17).map(|step| f64::from_bits(start.to_bits() + step)).collect();
            let read: Vec<f64> =
                values.iter().map(|value| format!("{value:.15e}").parse().unwrap()).collect();
            assert_eq!(of_reals(&values), of_reals(&read));
            assert_ne!(of_reals(&[start]), of_reals(&[start * (1.0 + 1e-10)]));
        }
    }
}
