#![no_main]

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| drop(mpiprof_fuzz::exercise("record", bytes)));
