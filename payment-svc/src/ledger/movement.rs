//! What a transaction records, and the legs that follow from it.

use jiff::{SignedDuration, Timestamp};
use money::Currency;
use rust_decimal::Decimal;
use uuid::Uuid;

use crate::account::AccountId;

/// The category of `system:revenue` for what a conversion keeps.
const SPREAD: &str = "spread";

#[derive(
    Debug, Clone, Copy, PartialEq, Eq, strum::EnumString, strum::IntoStaticStr, strum::VariantArray,
)]
#[strum(serialize_all = "snake_case")]
pub enum Kind {
    Transfer,
    Conversion,
    Deposit,
    Withdrawal,
    Reversal,
    /// Booked by disbursement-svc.
    Posting,
    /// An admin's own entry in the books.
    Journal,
    /// Sets money aside, until exactly one of the next three ends it.
    Pending,
    Capture,
    Release,
    Expiry,
}

impl Kind {
    pub fn as_str(self) -> &'static str {
        self.into()
    }

    /// Whether its legs are listed by its sender, and do not follow from two parties and an amount.
    pub fn lists_its_legs(self) -> bool {
        matches!(self, Self::Posting | Self::Journal)
    }

    pub fn ends_a_pending_transfer(self) -> bool {
        matches!(self, Self::Capture | Self::Release | Self::Expiry)
    }
}

/// Money going from one account to another. A posting has more legs than that: its sender and
/// recipient are the largest on each side, and its amount is the total of one side.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Movement {
    pub kind: Kind,
    pub request_id: String,
    pub sender: AccountId,
    pub recipient: AccountId,
    /// Minor units that leave the sender, or that are set aside or freed.
    pub amount: i64,
    pub currency: Currency,
    pub message: String,
    /// Who or what caused it.
    pub actor: String,
    /// The quote that this pays, the transaction that it reverses or the pending transfer that it
    /// ends. Each can happen once.
    pub settles: Option<Uuid>,
    pub exchange: Option<Exchange>,
    /// The seconds that a pending transfer lasts.
    pub expires_in: Option<i32>,
}

/// What reaches the recipient, where that is in another currency.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Exchange {
    /// As quoted, also in a reversal.
    pub rate: Decimal,
    pub amount: i64,
    pub currency: Currency,
    /// Minor units of the quote's target currency that were kept as revenue.
    pub spread: i64,
}

/// What a transaction does to one account. A leg that does nothing still needs its account to exist.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Leg<'a> {
    pub account: &'a AccountId,
    pub currency: Currency,
    /// Minor units added to the balance.
    pub change: i64,
    /// Minor units set aside, or freed if below zero.
    pub hold: i64,
    /// Which part of the account it belongs to. Empty for most.
    pub category: &'a str,
}

impl<'a> Leg<'a> {
    pub fn new(account: &'a AccountId, currency: Currency, change: i64) -> Self {
        Self { account, currency, change, hold: 0, category: "" }
    }
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Transaction {
    pub id: Uuid,
    pub movement: Movement,
    pub created_at: Timestamp,
}

impl Movement {
    /// When a pending transfer that was booked at this time expires.
    pub fn expires_at(&self, booked_at: Timestamp) -> Option<Timestamp> {
        self.expires_in.map(|seconds| booked_at + SignedDuration::from_secs(seconds.into()))
    }

    /// The legs that pay the amount, the sender's first. Each currency sums to zero.
    pub(super) fn payment_legs(&self) -> Vec<Leg<'_>> {
        let Some(target) = self.exchange else {
            return self.party_legs(self.amount, 0);
        };
        let (kept, returned) =
            if self.kind == Kind::Reversal { (0, target.spread) } else { (target.spread, 0) };
        let spread = |currency, change| Leg {
            category: SPREAD,
            ..Leg::new(AccountId::REVENUE, currency, change)
        };
        let mut legs = vec![
            Leg::new(&self.sender, self.currency, -self.amount),
            spread(self.currency, -returned),
            Leg::new(AccountId::CONVERSION, self.currency, self.amount + returned),
            Leg::new(AccountId::CONVERSION, target.currency, -(target.amount + kept)),
            spread(target.currency, kept),
            Leg::new(&self.recipient, target.currency, target.amount),
        ];
        legs.retain(|leg| leg.change != 0);
        legs
    }

    /// The legs that move `paid` to the recipient, and set `hold` aside in the sender's account.
    pub(super) fn party_legs(&self, paid: i64, hold: i64) -> Vec<Leg<'_>> {
        vec![
            Leg { hold, ..Leg::new(&self.sender, self.currency, -paid) },
            Leg::new(&self.recipient, self.currency, paid),
        ]
    }
}
