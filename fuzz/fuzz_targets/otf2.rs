#![no_main]

use mpiprof_core::Format;

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| drop(mpiprof_fuzz::exercise(Format::Otf2, bytes)));
