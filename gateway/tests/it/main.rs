#![allow(clippy::unwrap_used)]

mod console;
