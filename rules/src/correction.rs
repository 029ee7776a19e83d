//! What may be refunded, charged back, cancelled, written off or reversed.

use jiff::civil::Date;
use money::Currency;

use crate::{
    item::{Kind, Sign},
    pricing::OnRefund,
};

/// An order, with what has been taken back of it. Reversed corrections do not count.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Standing {
    pub day: Date,
    pub currency: Currency,
    pub amount: i64,
    /// Its own commission: zero under a plan that charges on the whole payout.
    pub fee: i64,
    pub on_refund: OnRefund,
    pub refunded: i64,
    pub charged_back: i64,
    pub commission_returned: i64,
    pub cancelled: bool,
}

#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
pub enum Forbidden {
    #[error("the order is cancelled, so it can have no {0}")]
    OrderCancelled(Kind),
    #[error("the {kind} is dated {dated}, before its order of {ordered}")]
    BeforeOrder { kind: Kind, dated: Date, ordered: Date },
    #[error(
        "the {kind} of {} {currency} is more than the {} that is left of its order's amount",
        currency.format(*amount),
        currency.format(*left)
    )]
    MoreThanOrder { kind: Kind, amount: i64, left: i64, currency: Currency },
    #[error("the order has a refund or chargeback in force; reverse that, or refund the rest")]
    OrderCorrected,
    #[error("amount must be {} for a {kind}; above zero is in the merchant's favour", sign.words())]
    WrongSign { kind: Kind, sign: Sign },
    #[error(
        "amount {} is more than the debt of {} {currency} that is left to write off",
        currency.format(*amount),
        currency.format(*debt)
    )]
    MoreThanDebt { amount: i64, debt: i64, currency: Currency },
    #[error("date {dated} is before {original}, the date of what it reverses")]
    BeforeOriginal { dated: Date, original: Date },
}

impl Standing {
    /// Counts a refund, and gives the commission that it returns.
    pub fn refund(&mut self, amount: i64, dated: Date) -> Result<i64, Forbidden> {
        self.check_taking_back(Kind::Refund, amount, dated)?;
        self.refunded += amount;
        let returned = match self.on_refund {
            OnRefund::Keep => 0,
            // A reversal takes again what its own refund returned, which can leave a cent too many.
            OnRefund::Return => (self.commission_on_refunded() - self.commission_returned).max(0),
        };
        self.commission_returned += returned;
        Ok(returned)
    }

    /// `amount` is above zero. A chargeback returns no commission.
    pub fn charge_back(&mut self, amount: i64, dated: Date) -> Result<(), Forbidden> {
        self.check_taking_back(Kind::Chargeback, amount, dated)?;
        self.charged_back += amount;
        Ok(())
    }

    pub fn check_cancellation(&self, dated: Date) -> Result<(), Forbidden> {
        if self.refunded > 0 || self.charged_back > 0 {
            return Err(Forbidden::OrderCorrected);
        }
        self.check_date(Kind::Cancellation, dated)
    }

    fn check_taking_back(&self, kind: Kind, amount: i64, dated: Date) -> Result<(), Forbidden> {
        if self.cancelled {
            return Err(Forbidden::OrderCancelled(kind));
        }
        self.check_date(kind, dated)?;
        let left = self.amount - self.refunded - self.charged_back;
        if amount > left {
            return Err(Forbidden::MoreThanOrder { kind, amount, left, currency: self.currency });
        }
        Ok(())
    }

    fn check_date(&self, kind: Kind, dated: Date) -> Result<(), Forbidden> {
        if dated < self.day {
            return Err(Forbidden::BeforeOrder { kind, dated, ordered: self.day });
        }
        Ok(())
    }

    /// fee x refunded / amount, rounded half up.
    fn commission_on_refunded(&self) -> i64 {
        let amount = i128::from(self.amount);
        let doubled = 2 * i128::from(self.fee) * i128::from(self.refunded);
        i64::try_from((doubled + amount) / (2 * amount)).expect("it is at most the fee")
    }
}

impl Sign {
    pub fn check(self, kind: Kind, amount: i64) -> Result<(), Forbidden> {
        let allowed = match self {
            Self::AboveZero => amount > 0,
            Self::BelowZero => amount < 0,
            Self::Either => amount != 0,
        };
        if allowed { Ok(()) } else { Err(Forbidden::WrongSign { kind, sign: self }) }
    }

    fn words(self) -> &'static str {
        match self {
            Self::AboveZero => "above zero",
            Self::BelowZero => "below zero",
            Self::Either => "other than zero",
        }
    }
}

/// `debt` is net of the write-offs, repayments and offsets that wait for a disbursement.
pub fn check_write_off(amount: i64, debt: i64, currency: Currency) -> Result<(), Forbidden> {
    if amount > debt {
        return Err(Forbidden::MoreThanDebt { amount, debt: debt.max(0), currency });
    }
    Ok(())
}

/// The date of a reversal or cancellation. Without one it is today, or the original's date where
/// that is still ahead.
pub fn date_of_undoing(given: Option<Date>, original: Date, today: Date) -> Date {
    given.unwrap_or(today.max(original))
}

pub fn check_reversal(dated: Date, original: Date) -> Result<(), Forbidden> {
    if dated < original {
        return Err(Forbidden::BeforeOriginal { dated, original });
    }
    Ok(())
}
