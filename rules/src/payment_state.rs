//! Where a disbursement stands on its way to the merchant's bank account.

use strum::{Display, EnumString, IntoStaticStr, VariantNames};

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

/// How one try at paying a disbursement can fail.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Display, EnumString, IntoStaticStr)]
#[strum(serialize_all = "snake_case")]
pub enum Ending {
    Returned,
    /// Its file was cancelled.
    Cancelled,
}

impl Ending {
    /// The status that it leaves the disbursement in.
    pub fn status(self) -> Status {
        match self {
            Self::Returned => Status::Returned,
            Self::Cancelled => Status::Pending,
        }
    }
}
