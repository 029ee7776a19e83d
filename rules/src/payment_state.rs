//! Where a disbursement stands on its way to the merchant's bank account.

use strum::{Display, EnumString, IntoStaticStr, VariantNames};

use crate::posting::Account;

#[derive(Debug, Clone, Copy, PartialEq, Eq, Display, EnumString, IntoStaticStr, VariantNames)]
#[strum(serialize_all = "snake_case", ascii_case_insensitive)]
pub enum Status {
    Pending,
    /// In a bank file.
    Sent,
    Paid,
    /// It becomes pending when its merchant's hold is lifted.
    Returned,
}

impl Status {
    /// With nothing to send, a disbursement is paid at once.
    pub fn of_new(amount: i64) -> Self {
        if amount == 0 { Self::Paid } else { Self::Pending }
    }
}

/// Where one transfer stands. A disbursement may be in several, one after another or split.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Display, EnumString, IntoStaticStr)]
#[strum(serialize_all = "snake_case")]
pub enum PaymentStatus {
    Sent,
    Paid,
    Returned,
    /// Its file was cancelled or rejected, or it was paid another way and that was reversed.
    Cancelled,
}

impl PaymentStatus {
    /// Whether its money has left the merchant's account in the ledger.
    pub fn is_live(self) -> bool {
        matches!(self, Self::Sent | Self::Paid)
    }

    /// The status once the bank has shown the debit. The return may have been told first.
    pub fn once_executed(self) -> Self {
        match self {
            Self::Sent | Self::Paid | Self::Cancelled => Self::Paid,
            Self::Returned => Self::Returned,
        }
    }
}

/// How money reaches a merchant.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Display, EnumString, IntoStaticStr, VariantNames)]
#[strum(serialize_all = "snake_case", ascii_case_insensitive)]
pub enum Method {
    /// In a file, or by hand.
    Bank,
    /// History that another system paid.
    Processor,
    /// Kept against the merchant's debt.
    Offset,
}

impl Method {
    /// The ledger account across from the merchant's.
    pub fn other_side(self) -> Account {
        match self {
            Self::Bank => Account::Bank,
            Self::Processor => Account::Clearing,
            Self::Offset => Account::Debt,
        }
    }
}
