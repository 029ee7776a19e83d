#![allow(clippy::unwrap_used)]

mod any_bytes;
mod cells;
mod collections;
mod doubts;
mod forecast;
mod forms;
mod hostile;
mod jobs;
mod reader;
mod refusals;
mod service;
