#![allow(clippy::unwrap_used)]

mod access;
mod conversion;
mod faults;
mod feed;
mod history;
mod model;
mod postings;
mod races;
mod rate_rules;
mod relay;
mod support;
mod transfers;
mod verify;
