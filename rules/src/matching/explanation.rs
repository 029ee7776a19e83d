//! What an entry is, where it is no payment of ours.

use strum::{Display, EnumString, IntoStaticStr, VariantNames};

use crate::posting::{Account, Leg, Legs};

#[derive(Debug, Clone, Copy, PartialEq, Eq, Display, EnumString, IntoStaticStr, VariantNames)]
#[strum(serialize_all = "snake_case", ascii_case_insensitive)]
pub enum Kind {
    Settlement,
    BankCharge,
    Repayment,
    Invoice,
    Other,
}

impl Kind {
    /// `amount` is above zero for money in, and `fee` is what a processor kept of a settlement.
    /// None for a repayment, which is an adjustment and is posted with its disbursement.
    pub fn legs(self, amount: i64, fee: i64) -> Option<Vec<Leg>> {
        let other_side = match self {
            Self::Settlement => (Account::Clearing, ""),
            Self::BankCharge => BANK_CHARGES,
            Self::Invoice => (Account::Receivable, ""),
            Self::Other => (Account::Suspense, ""),
            Self::Repayment => return None,
        };
        let mut legs = Legs::default();
        legs.transfer((Account::Bank, ""), other_side, amount);
        legs.transfer((Account::Expenses, "processor_fee"), other_side, fee);
        Some(legs.finish())
    }
}

pub const BANK_CHARGES: (Account, &str) = (Account::Expenses, "bank_charge");
