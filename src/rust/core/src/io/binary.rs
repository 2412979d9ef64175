//! Bounds-checked reading of binary layouts.

use crate::io::text::decode;
use byteorder::{BigEndian, ByteOrder, LittleEndian};

/// Bytes with a byte order. A field that lies outside them reads as `None`.
#[derive(Debug, Clone, Copy)]
pub struct Fields<'a> {
    pub bytes: &'a [u8],
    pub big_endian: bool,
}

macro_rules! number_at {
    ($name:ident, $read:ident) => {
        #[inline(always)]
        pub fn $name(&self, offset: usize) -> Option<$name> {
            let bytes = self.bytes.get(offset..offset.checked_add(size_of::<$name>())?)?;
            Some(if self.big_endian { BigEndian::$read(bytes) } else { LittleEndian::$read(bytes) })
        }
    };
}

impl<'a> Fields<'a> {
    pub fn big(bytes: &'a [u8]) -> Self {
        Self { bytes, big_endian: true }
    }

    number_at!(u16, read_u16);
    number_at!(i32, read_i32);
    number_at!(u32, read_u32);
    number_at!(u64, read_u64);
    number_at!(f64, read_f64);

    #[inline(always)]
    pub fn u8(&self, offset: usize) -> Option<u8> {
        self.bytes.get(offset).copied()
    }

    #[inline(always)]
    pub fn part(&self, offset: usize, length: usize) -> Option<Self> {
        Some(Self { bytes: self.bytes.get(offset..offset.checked_add(length)?)?, ..*self })
    }

    /// A fixed-width text field, up to its first NUL and without padding.
    pub fn text(&self, offset: usize, width: usize) -> Option<String> {
        Some(decode(until_nul(self.part(offset, width)?.bytes).trim_ascii()).into_owned())
    }
}

#[inline]
pub fn until_nul(bytes: &[u8]) -> &[u8] {
    &bytes[..bytes.iter().position(|&b| b == 0).unwrap_or(bytes.len())]
}

/// Whether a clock can have shown this many seconds: NaN and three thousand years are damage.
#[inline(always)]
pub fn is_plausible_time(seconds: f64) -> bool {
    // Comparing the bits keeps a time that has just been byte-swapped in its integer register.
    seconds.abs().to_bits() < 1e11f64.to_bits()
}
