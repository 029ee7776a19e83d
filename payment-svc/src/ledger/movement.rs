//! What a transaction records, and the entries that follow from it.

use jiff::Timestamp;
use money::Currency;
use rust_decimal::Decimal;
use uuid::Uuid;

use crate::account::AccountId;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Kind {
    Transfer,
    Conversion,
    Deposit,
    Withdrawal,
    Reversal,
    Posting,
}

impl Kind {
    pub fn as_str(self) -> &'static str {
        match self {
            Self::Transfer => "transfer",
            Self::Conversion => "conversion",
            Self::Deposit => "deposit",
            Self::Withdrawal => "withdrawal",
            Self::Reversal => "reversal",
            Self::Posting => "posting",
        }
    }

    pub fn from_stored(text: &str) -> Option<Self> {
        use Kind::*;
        [Transfer, Conversion, Deposit, Withdrawal, Reversal, Posting]
            .into_iter()
            .find(|kind| kind.as_str() == text)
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
    /// Minor units that leave the sender.
    pub amount: i64,
    pub currency: Currency,
    pub message: String,
    /// The quote that this pays or the transaction that it reverses, which can each happen once.
    pub settles: Option<Uuid>,
    pub exchange: Option<Exchange>,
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

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Leg<'a> {
    pub account: &'a AccountId,
    pub currency: Currency,
    /// Minor units added to the balance.
    pub change: i64,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Transaction {
    pub id: Uuid,
    pub movement: Movement,
    pub created_at: Timestamp,
}

impl Movement {
    /// The entries of any kind but a posting, the sender's first. Each currency sums to zero.
    pub(super) fn legs(&self) -> Vec<Leg<'_>> {
        let leg = |account, currency, change| Leg { account, currency, change };
        let paid = leg(&self.sender, self.currency, -self.amount);
        let Some(target) = self.exchange else {
            return vec![paid, leg(&self.recipient, self.currency, self.amount)];
        };
        let (kept, returned) =
            if self.kind == Kind::Reversal { (0, target.spread) } else { (target.spread, 0) };
        let mut legs = vec![
            paid,
            leg(AccountId::REVENUE, self.currency, -returned),
            leg(AccountId::CONVERSION, self.currency, self.amount + returned),
            leg(AccountId::CONVERSION, target.currency, -(target.amount + kept)),
            leg(AccountId::REVENUE, target.currency, kept),
            leg(&self.recipient, target.currency, target.amount),
        ];
        legs.retain(|leg| leg.change != 0);
        legs
    }
}
