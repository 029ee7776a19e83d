//! An account as the writer holds it while it decides a group.

use jiff::{SignedDuration, Timestamp};
use money::Currency;

use super::Leg;
use crate::{account::AccountId, rejection::Rejection};

/// The least time between two entries of an account.
pub const TICK: SignedDuration = SignedDuration::from_micros(1);

/// The part of an account that changes.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Funds {
    pub balance: i64,
    /// The part of the balance that pending transfers have set aside.
    pub held: i64,
    pub last_entry_at: Option<Timestamp>,
}

#[derive(Debug, Clone)]
pub struct Balance {
    pub number: i64,
    pub id: AccountId,
    pub currency: Currency,
    /// What the database is taken to hold.
    pub stored: Funds,
    /// The same, with what the group has booked so far.
    pub funds: Funds,
}

impl Balance {
    pub fn has_changed(&self) -> bool {
        self.funds != self.stored
    }

    /// The funds that this leg would leave.
    pub fn after(&self, leg: &Leg) -> Result<Funds, Rejection> {
        let overflow = || Rejection::BalanceOverflow(self.id.clone());
        let balance = self.funds.balance.checked_add(leg.change).ok_or_else(overflow)?;
        let held = self.funds.held.checked_add(leg.hold).ok_or_else(overflow)?;
        if balance < held && !self.id.may_go_negative() {
            return Err(Rejection::InsufficientFunds {
                account: self.id.clone(),
                needed: leg.hold.saturating_sub(leg.change),
                currency: self.currency,
                replayed: false,
            });
        }
        Ok(Funds { balance, held, ..self.funds })
    }
}
