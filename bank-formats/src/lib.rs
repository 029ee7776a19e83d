//! The files that go to a bank and come from it.
//!
//! [`pain001`] writes a payment order. [`read`] takes statements (camt.052, .053, .054 and MT940),
//! status reports (pain.002) and zips of these. It passes over a file once, and keeps only the
//! fields of [`Statement`] and [`StatusReport`].

mod calendar;
mod camt;
mod fields;
mod mt940;
pub mod pain001;
mod pain002;
mod read;
pub mod reasons;
pub mod sepa;
mod statement;
mod text;
mod unreadable;
mod xml;

pub use calendar::Calendar;
pub use fields::amounts_like;
pub use pain002::{BatchStatus, PaymentStatus, Status, StatusReport};
pub use read::{Contents, MAX_FILES_IN_ZIP, MAX_RECORDS, MAX_STATEMENTS, read};
pub use statement::{Balance, Detail, Entry, Format, Statement};
pub use text::BankText;
pub use unreadable::Unreadable;
