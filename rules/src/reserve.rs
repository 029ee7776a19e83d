//! The rolling reserve: a part of each payout that is held back for a time.

use jiff::civil::Date;
use money::{Rate, Rounding};

use crate::{
    calendar::add_days,
    contract::{BadTerm, check_fraction, check_range, fraction_of},
};

pub const MAX_DAYS: i32 = 365;

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub struct Reserve {
    pub rate: Rate,
    pub days: Option<i32>,
}

impl Reserve {
    pub fn check(&self) -> Result<(), BadTerm> {
        check_fraction("reserve_rate", self.rate)?;
        match self.days {
            Some(days) => check_range("reserve_days", days, 1..=MAX_DAYS),
            None if self.rate == Rate::ZERO => Ok(()),
            None => Err(BadTerm::new("reserve_days", "is needed with a reserve_rate above 0")),
        }
    }

    /// What a payout holds back. It never makes a debt.
    pub fn to_hold(&self, gross: i64, net: i64) -> i64 {
        fraction_of(gross, self.rate, Rounding::HalfUp).min(net.max(0))
    }

    /// The first day on which it may come back.
    pub fn due_from(&self, held_on: Date) -> Date {
        add_days(held_on, self.days.unwrap_or(0))
    }
}
