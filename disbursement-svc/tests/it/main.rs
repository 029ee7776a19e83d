#![allow(clippy::unwrap_used)]

mod bank;
mod commission;
mod files;
mod harness;
mod merchants;
mod model;
mod orders;
mod outbox;
mod races;
mod runs;
mod schedule;
mod sorter;
mod twins;
