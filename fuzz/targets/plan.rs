#![no_main]

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| drop(plancause_fuzz::check(bytes, None)));
