//! Bytes, lines and compression.

pub mod archive;
pub mod binary;
mod blob;
mod blocks;
mod input;
mod padded;
pub mod source;
pub(crate) mod stream;
pub mod tar_headers;
pub mod text;
mod zstd;

pub use blob::Blob;
pub use blocks::Blocks;
pub use input::Input;

/// The endings of the compressed files that are read directly.
pub const COMPRESSED: [&str; 4] = ["gz", "bz2", "xz", "zst"];
