#![allow(clippy::unwrap_used)]

mod corrections;
mod minimum_fee;
mod payouts;
mod pricing;
mod schedule;
mod shop;
