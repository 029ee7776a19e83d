#![allow(clippy::unwrap_used)]

mod access;
mod batches;
mod conversion;
mod faults;
mod feed;
mod history;
mod journal;
mod memory;
mod model;
mod pending;
mod postings;
mod races;
mod rate_rules;
mod relay;
mod support;
mod transfers;
mod verify;
