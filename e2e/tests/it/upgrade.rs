//! What the last release stored and offered still works. `e2e/release/record` made the recording.

mod command_line;
mod grpc;
mod invoices;
mod openapi;
mod recording;
mod stored_data;

use std::path::{Path, PathBuf};

/// A file of the recording.
fn recorded(name: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("release/format-1").join(name)
}

fn recorded_text(name: &str) -> String {
    std::fs::read_to_string(recorded(name)).unwrap()
}

/// Fails with all of them at once.
#[track_caller]
fn assert_no_differences(differences: &[String]) {
    assert!(differences.is_empty(), "unlike the release:\n{}", differences.join("\n"));
}
