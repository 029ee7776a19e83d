#![allow(clippy::unwrap_used)]

mod database;
mod health;
mod identity;
mod input;
mod upstream;
mod webhooks;
