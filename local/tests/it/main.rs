//! Stacks that start together never choose the same port.

#![allow(clippy::unwrap_used)]

use std::{collections::HashSet, process::Command};

use local::free_address;

/// Chosen blindly, two sets of this size would share about twelve ports.
const PORTS: usize = 500;
const AS_RIVAL: &str = "PORTS_TEST_RIVAL";

#[test]
fn another_process_is_never_given_the_same_port() {
    let own: HashSet<String> = (0..PORTS).map(|_| free_address().unwrap().to_string()).collect();
    assert_eq!(own.len(), PORTS);
    if std::env::var_os(AS_RIVAL).is_some() {
        return own.iter().for_each(|address| eprintln!("{address}"));
    }
    let rival = Command::new(std::env::current_exe().unwrap())
        .args(["another_process_is_never_given_the_same_port", "--nocapture"])
        .env(AS_RIVAL, "1")
        .output()
        .unwrap();
    let theirs = String::from_utf8(rival.stderr).unwrap();
    assert_eq!(theirs.lines().filter(|address| !own.contains(*address)).count(), PORTS);
}
