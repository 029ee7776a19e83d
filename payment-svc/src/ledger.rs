//! The one write path. Whatever moves money becomes an [`Instruction`]. The writer takes all that
//! are waiting, loads their accounts, lets the rules decide in memory, and commits them together.

pub(crate) mod alone;
mod balance;
mod commit;
mod dating;
mod fingerprint;
mod instruction;
mod memory;
mod movement;
mod posting;
mod rules;
pub(crate) mod store;
mod writer;

pub use balance::TICK;
pub use fingerprint::posting_id;
pub use instruction::{Instruction, MAX_REQUEST_ID_CHARS, Note};
use jiff::Timestamp;
pub use movement::{Exchange, Kind, Leg, Movement, Transaction};
pub use posting::{Posting, PostingLeg};
pub(crate) use rules::Mode;
pub(crate) use writer::{Receipt, Writer};

/// The present, to the microsecond that Postgres keeps, so that an answer equals its stored row.
pub(crate) fn now() -> Timestamp {
    to_microsecond(Timestamp::now())
}

pub(crate) fn to_microsecond(time: Timestamp) -> Timestamp {
    Timestamp::from_microsecond(time.as_microsecond()).unwrap_or(time)
}
