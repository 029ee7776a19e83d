//! The kinds of money in a payout. A kind says which figure it counts in and where the ledger books
//! it, so a payout's figures, statement and posting all follow from its list of items.

use jiff::civil::Date;
use strum::{Display, EnumString, IntoStaticStr, VariantArray};

use crate::posting::Account;

/// Its word is the `kind` of a statement line.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Display, EnumString, IntoStaticStr, VariantArray)]
#[strum(serialize_all = "snake_case", ascii_case_insensitive)]
pub enum Kind {
    Order,
    Commission,
    Refund,
    MinimumFee,
    MinimumFeeCredit,
    /// Below zero where the reversal of a refund takes it again.
    CommissionReturned,
    Cancellation,
    RefundReversal,
    Chargeback,
    Fee,
    Goodwill,
    WriteOff,
    Repayment,
    /// A disbursement that was kept against a debt, and not paid.
    Offset,
    OpeningBalance,
    Vat,
    ReserveHeld,
    ReserveReleased,
    DebtIn,
    DebtOut,
}

/// The figures of a disbursement that items add up to.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Figure {
    Gross,
    Fees,
    Refunds,
    MinimumFees,
    Adjustments,
    Vat,
    ReserveHeld,
    ReserveReleased,
    DebtIn,
    DebtOut,
}

/// Which amounts a person may enter. Above zero is in the merchant's favour.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Sign {
    AboveZero,
    BelowZero,
    Either,
}

impl Kind {
    pub fn figure(self) -> Figure {
        match self {
            Self::Order => Figure::Gross,
            Self::Commission => Figure::Fees,
            Self::Refund => Figure::Refunds,
            Self::MinimumFee | Self::MinimumFeeCredit => Figure::MinimumFees,
            Self::CommissionReturned
            | Self::Cancellation
            | Self::RefundReversal
            | Self::Chargeback
            | Self::Fee
            | Self::Goodwill
            | Self::WriteOff
            | Self::Repayment
            | Self::Offset
            | Self::OpeningBalance => Figure::Adjustments,
            Self::Vat => Figure::Vat,
            Self::ReserveHeld => Figure::ReserveHeld,
            Self::ReserveReleased => Figure::ReserveReleased,
            Self::DebtIn => Figure::DebtIn,
            Self::DebtOut => Figure::DebtOut,
        }
    }

    /// The ledger account across from the merchant's, and the category in it.
    pub fn other_side(self) -> (Account, &'static str) {
        match self {
            Self::Order
            | Self::Refund
            | Self::Cancellation
            | Self::RefundReversal
            | Self::Chargeback => (Account::Clearing, ""),
            Self::Commission | Self::CommissionReturned => (Account::Revenue, "commission"),
            Self::MinimumFee | Self::MinimumFeeCredit => (Account::Revenue, "minimum_fee"),
            Self::Fee => (Account::Revenue, "other_fee"),
            Self::Goodwill => (Account::Expenses, "goodwill"),
            Self::WriteOff => (Account::Expenses, "bad_debt"),
            Self::Repayment => (Account::Bank, ""),
            Self::OpeningBalance => (Account::Opening, ""),
            Self::Vat => (Account::Vat, ""),
            Self::ReserveHeld | Self::ReserveReleased => (Account::Reserve, ""),
            Self::Offset | Self::DebtIn | Self::DebtOut => (Account::Debt, ""),
        }
    }

    /// VAT is due on revenue.
    pub fn bears_vat(self) -> bool {
        self.other_side().0 == Account::Revenue
    }

    /// What a statement calls it.
    pub fn title(self) -> &'static str {
        match self {
            Self::Order => "Order",
            Self::Commission => "Commission on the orders together",
            Self::Refund => "Refund",
            Self::MinimumFee => "Minimum monthly fee",
            Self::MinimumFeeCredit => "Late orders lowered the fee",
            Self::CommissionReturned => "Commission given back",
            Self::Cancellation => "Cancellation",
            Self::RefundReversal => "Reversed refund",
            Self::Chargeback => "Chargeback",
            Self::Fee => "Fee",
            Self::Goodwill => "Goodwill",
            Self::WriteOff => "Debt written off",
            Self::Repayment => "Repayment received",
            Self::Offset => "Payout kept against the debt",
            Self::OpeningBalance => "Opening balance",
            Self::Vat => "VAT on charges",
            Self::ReserveHeld => "Reserve held",
            Self::ReserveReleased => "Reserve released",
            Self::DebtIn => "Debt brought forward",
            Self::DebtOut => "Debt carried to the next disbursement",
        }
    }

    /// The sign that an adjustment of this kind must have. None where no one may enter it.
    pub fn adjustment_sign(self) -> Option<Sign> {
        match self {
            Self::Chargeback => Some(Sign::BelowZero),
            Self::Fee | Self::OpeningBalance => Some(Sign::Either),
            Self::Goodwill | Self::WriteOff | Self::Repayment => Some(Sign::AboveZero),
            Self::Order
            | Self::Commission
            | Self::Refund
            | Self::MinimumFee
            | Self::MinimumFeeCredit
            | Self::CommissionReturned
            | Self::Cancellation
            | Self::RefundReversal
            | Self::Offset
            | Self::Vat
            | Self::ReserveHeld
            | Self::ReserveReleased
            | Self::DebtIn
            | Self::DebtOut => None,
        }
    }
}

/// One part of a payout.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Item {
    pub kind: Kind,
    pub date: Date,
    /// What it adds to the payout, below zero where it takes away.
    pub amount: i64,
    pub source: Source,
}

/// The record that an item stands for.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Source {
    Lot {
        id: i64,
        plan_id: i32,
        order_count: i32,
    },
    /// All of one plan's orders in the payout.
    PlanTotal {
        plan_id: i32,
        gross: i64,
    },
    Refund {
        key: Box<str>,
    },
    Adjustment {
        id: i64,
    },
    /// The month that a minimum fee is for, by its first day.
    Month(Date),
    Reserve {
        held_on: Date,
    },
    /// It follows from the rest of the payout.
    Payout,
}

impl Item {
    /// A minimum fee to deduct for `month`, or a credit against it if `fee` is below zero.
    pub fn minimum_fee(month: Date, arose_on: Date, fee: i64) -> Self {
        let kind = if fee > 0 { Kind::MinimumFee } else { Kind::MinimumFeeCredit };
        Self { kind, date: arose_on, amount: -fee, source: Source::Month(month) }
    }
}

/// Wide enough that no number of items overflows it.
pub fn sum<'a>(items: impl IntoIterator<Item = &'a Item>) -> i128 {
    items.into_iter().map(|item| i128::from(item.amount)).sum()
}
