#![allow(clippy::unwrap_used)]

mod database;
mod health;
mod identity;
mod input;
mod migrations;
mod upstream;
mod webhooks;
