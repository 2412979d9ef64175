//! Bytes, lines and compression.

pub mod archive;
pub mod binary;
mod blob;
mod blocks;
mod input;
mod padded;
pub mod source;
mod stream;
pub mod tar_headers;
pub mod text;

pub use blob::Blob;
pub use blocks::Blocks;
pub use input::Input;
