//! What the caller hands over to be read.

use std::path::Path;

#[derive(Debug, Clone, Copy)]
pub enum Input<'a> {
    Path(&'a Path),
    Bytes(&'a [u8]),
}
