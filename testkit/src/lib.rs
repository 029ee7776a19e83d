//! Real databases and real processes for tests. Everything started here ends with the test binary.

#![allow(clippy::unwrap_used)]

mod client;
mod database;
mod folder;
mod process;
mod stack;

use std::{
    path::PathBuf,
    time::{Duration, Instant},
};

pub use client::{Call, Client, Reply};
pub use database::Database;
pub use nix::sys::signal::Signal;
use platform::error::Refusal;
pub use process::{SERVICE_SECRET, ServiceProcess, passes};
pub use stack::{ADMIN_KEY, Stack};

/// Only a guard against hanging: no test asserts on speed.
const PATIENCE: Duration = Duration::from_secs(120);

/// Asks `check` until it gives a value. Panics with `what` if it never does.
pub async fn eventually<T>(what: &str, mut check: impl AsyncFnMut() -> Option<T>) -> T {
    let started = Instant::now();
    loop {
        if let Some(value) = check().await {
            return value;
        }
        assert!(started.elapsed() < PATIENCE, "gave up waiting for: {what}");
        tokio::time::sleep(Duration::from_millis(50)).await;
    }
}

/// The refusal that a call must have ended in.
#[track_caller]
pub fn refusal<T: std::fmt::Debug>(answer: Result<T, tonic::Status>) -> Refusal {
    let status = answer.unwrap_err();
    Refusal::from_status(&status).unwrap_or_else(|| panic!("not a refusal: {status:?}"))
}

/// The folder of outside files and their right answers, which are not ours to ship. It holds
/// `data/` and `tools/`.
pub fn shared_data() -> PathBuf {
    std::env::var_os("REMIT_OUTSIDE_DATA").expect("REMIT_OUTSIDE_DATA names the folder").into()
}
