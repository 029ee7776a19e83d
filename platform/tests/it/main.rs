#![allow(clippy::unwrap_used)]

mod commit_order;
mod database;
mod health;
mod identity;
mod input;
mod migrations;
mod seals;
mod shares;
mod upstream;
mod webhooks;
