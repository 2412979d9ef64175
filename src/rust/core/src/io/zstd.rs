//! Reads all frames of a zstd file. The library decodes one, but `pzstd` and `cat` make several.

use super::padded::skip_zeros;
use ruzstd::decoding::errors::{FrameDecoderError, ReadFrameHeaderError};
use ruzstd::decoding::{BlockDecodingStrategy, FrameDecoder};
use std::io::{self, BufRead, Read};

pub struct ZstdFrames<R> {
    packed: R,
    decoder: FrameDecoder,
    is_in_frame: bool,
}

impl<R: BufRead> ZstdFrames<R> {
    pub fn new(packed: R) -> Self {
        Self { packed, decoder: FrameDecoder::new(), is_in_frame: false }
    }

    fn begin_frame(&mut self) -> io::Result<()> {
        match self.decoder.reset(&mut self.packed) {
            Ok(()) => self.is_in_frame = true,
            Err(FrameDecoderError::ReadFrameHeaderError(ReadFrameHeaderError::SkipFrame {
                length,
                ..
            })) => {
                io::copy(&mut self.packed.by_ref().take(length.into()), &mut io::sink())?;
            }
            Err(error) => return Err(io::Error::other(error)),
        }
        Ok(())
    }

    fn end_frame(&mut self) -> io::Result<()> {
        self.is_in_frame = false;
        let stored = self.decoder.get_checksum_from_data();
        let is_sound = stored.is_none() || stored == self.decoder.get_calculated_checksum();
        is_sound.then_some(()).ok_or_else(|| io::Error::other("its checksum is wrong"))
    }
}

impl<R: BufRead> Read for ZstdFrames<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        loop {
            match self.is_in_frame {
                true if self.decoder.can_collect() > 0 || buffer.is_empty() => {
                    return self.decoder.read(buffer)
                }
                true if self.decoder.is_finished() => self.end_frame()?,
                true => {
                    let one_block = BlockDecodingStrategy::UptoBlocks(1);
                    self.decoder
                        .decode_blocks(&mut self.packed, one_block)
                        .map_err(io::Error::other)?;
                }
                false if !skip_zeros(&mut self.packed)? => return Ok(0),
                false => self.begin_frame()?,
            }
        }
    }
}
