//! The one write path. Whatever moves money becomes an [`Instruction`]. The writer takes all that
//! are waiting, locks their accounts, lets [`rules`] decide in memory, and commits them together.

mod instruction;
mod movement;
pub mod rules;
pub(crate) mod store;
mod writer;

pub use instruction::{Instruction, MAX_REQUEST_ID_CHARS, Note, Route};
use jiff::Timestamp;
pub use movement::{Exchange, Kind, Leg, Movement, Transaction};
pub(crate) use writer::{Receipt, Writer};

/// The present, to the microsecond that Postgres keeps, so that an answer equals its stored row.
pub(crate) fn now() -> Timestamp {
    to_microsecond(Timestamp::now())
}

pub(crate) fn to_microsecond(time: Timestamp) -> Timestamp {
    Timestamp::from_microsecond(time.as_microsecond()).unwrap_or(time)
}
