//! The minimum monthly fee: what a month's commission falls short by.

use strum::{Display, EnumString, IntoStaticStr, VariantNames};

#[derive(
    Debug, Clone, Copy, Default, PartialEq, Eq, Display, EnumString, IntoStaticStr, VariantNames,
)]
#[strum(serialize_all = "snake_case", ascii_case_insensitive)]
pub enum FeeMode {
    /// Stored, to be invoiced.
    #[default]
    Record,
    /// Taken from a disbursement.
    Deduct,
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub struct MinimumFee {
    pub minimum: i64,
    pub mode: FeeMode,
}

/// One month of one merchant.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub struct Month {
    /// On the paid orders dated in the month. Commission that was given back still counts.
    pub commission: i64,
    /// The terms under which the month was assessed, and None until then.
    pub assessed: Option<MinimumFee>,
}

impl Month {
    /// The fee as it stands. The commission on a late order lowers it.
    pub fn fee(&self) -> i64 {
        self.assessed.map_or(0, |terms| (terms.minimum - self.commission).max(0))
    }

    /// The part of the fee that is invoiced.
    pub fn to_record(&self) -> i64 {
        self.fee() - self.to_deduct()
    }

    /// The part of the fee that disbursements take.
    pub fn to_deduct(&self) -> i64 {
        match self.assessed.map(|terms| terms.mode) {
            Some(FeeMode::Deduct) => self.fee(),
            Some(FeeMode::Record) | None => 0,
        }
    }
}
