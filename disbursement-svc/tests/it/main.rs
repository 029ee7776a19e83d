#![allow(clippy::unwrap_used)]

mod bank;
mod commission;
mod contracts;
mod corrections;
mod files;
mod harness;
mod idle;
mod journal;
mod layout;
mod lists;
mod merchants;
mod model;
mod orders;
mod previews;
mod races;
mod runs;
mod schedule;
mod sorter;
mod tampering;
mod twins;
mod waiting;
