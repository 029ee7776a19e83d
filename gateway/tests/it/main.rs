#![allow(clippy::unwrap_used)]

mod console;
mod csv;
mod endpoints;
mod input;
mod openapi;
mod server;
mod upload;
mod wire;
