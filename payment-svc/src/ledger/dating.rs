//! The day that a transaction counts for, given that a closed month takes nothing more.

use std::borrow::Cow;

use jiff::{Timestamp, civil::Date};

use super::Instruction;

/// The last closed day, if there is one.
#[derive(Debug, Default, Clone, Copy)]
pub struct ClosedThrough(pub Option<Date>);

impl ClosedThrough {
    /// Its own day, or else the first open one.
    pub fn date(self, instruction: &Instruction, booked_at: Timestamp) -> Date {
        let own = instruction.effective_date(booked_at);
        match self.0 {
            Some(last) if own <= last && instruction.posting.is_some() => {
                last.tomorrow().unwrap_or(last)
            }
            _ => own,
        }
    }

    /// A transaction that was moved says so. No fingerprint holds this, so a retry is still known.
    pub fn message(self, instruction: &Instruction, booked_at: Timestamp) -> Cow<'_, str> {
        let message = instruction.movement.message.as_str();
        if self.0.is_none() {
            return message.into();
        }
        let own = instruction.effective_date(booked_at);
        if self.date(instruction, booked_at) == own {
            return message.into();
        }
        format!("{message} (for {own}, in a closed month)").into()
    }
}
