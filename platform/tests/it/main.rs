#![allow(clippy::unwrap_used)]

mod database;
mod health;
