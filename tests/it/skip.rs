//! The one way for a test to say that this machine cannot run it.

use std::io::Write;

const EXPECTED: &str = include_str!("../expected-skips.txt");

/// Reports that the calling test is about to return without having checked anything. Where `CI` is
/// set, the test fails unless `tests/expected-skips.txt` lists it for this system.
#[track_caller]
pub fn skip(reason: &str) {
    let thread = std::thread::current();
    let test = thread.name().expect("call this on the test's own thread");
    let entry = format!("{} {test}", std::env::consts::OS);
    assert!(
        std::env::var_os("CI").is_none() || EXPECTED.lines().any(|line| line == entry),
        "skipped, since {reason}, but tests/expected-skips.txt has no line `{entry}`"
    );
    // The test runner would hide an `eprintln!` of a test that passes.
    let _ = writeln!(std::io::stderr(), "skipped {test}, since {reason}");
}
