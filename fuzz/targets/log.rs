#![no_main]

use plancause::review::Status;

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let log = [br#"{"@level":"info","type":"version"}"#, &b"\n"[..], bytes].concat();
    let reviews = plancause_fuzz::check(&log, None);
    assert!(reviews.iter().all(|review| review.status == Status::Failed));
});
