#![allow(clippy::unwrap_used)]

mod database;
mod health;
mod identity;
mod input;
mod ports;
mod upstream;
mod webhooks;
