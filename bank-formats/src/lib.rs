//! The files that go to a bank, as bytes and plain types. Nothing here reads a database.

pub mod calendar;
pub mod name;
pub mod pain;
