//! What the bank's statements and status reports mean for payments.
//!
//! The caller loads what the bank names into [`Known`], and shows it each entry or report. It
//! then stores the [`Findings`]. When in doubt whether money has left, nothing is freed to be sent
//! again: the findings name the doubt, and a person decides.

mod by_hand;
mod entries;
pub mod explanation;
mod known;
pub mod names;
pub mod repeats;
mod reports;

use jiff::civil::Date;
use strum::{Display, EnumString, IntoStaticStr};

use self::names::Name;
pub use self::{
    by_hand::{Choice, Unfit},
    known::{Known, Payment, Payout},
    reports::{Report, ReportedPayment, ReportedStatus},
};

/// A booking that is not yet wholly accounted for.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Entry {
    pub id: String,
    pub account: String,
    pub currency: String,
    pub booked_on: Date,
    /// Above zero for money in.
    pub amount: i64,
    /// The part of `amount` that is matched to no payment yet.
    pub open_amount: i64,
    pub details: Vec<Detail>,
}

impl Entry {
    fn is_debit(&self) -> bool {
        self.amount < 0
    }
}

#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Detail {
    /// Its share of the entry, without a sign.
    pub amount: Option<i64>,
    /// Those in its id fields, or else those in its text.
    pub names: Vec<Name>,
    /// Set if the bank marked it as a return.
    pub return_reason: Option<String>,
}

/// A change to a payment. Steps must be stored in their order.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Step {
    /// The bank made a payment that is not live here: its file was cancelled or lost, or it was
    /// made by hand.
    Recover { payment: String, account: String, shares: Vec<Share>, on: Date },
    /// The bank has made the payment.
    Pay { payment: String, on: Date },
    /// It came back. `rejected` says that a status report told so.
    Return { payment: String, reason: String, rejected: bool, on: Date },
    /// Its whole file was rejected.
    Release { payment: String, on: Date },
}

/// One try at paying a disbursement, or a part of one.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Share {
    pub reference: String,
    /// Counts from 1.
    pub attempt: i32,
    pub amount: i64,
}

/// The part of an entry that belongs to one payment.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Match {
    pub entry: String,
    pub payment: String,
    /// With the entry's sign.
    pub amount: i64,
    /// What the banks kept of a return.
    pub charge: i64,
}

/// What a debit that could not be matched may have paid.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord)]
pub enum Doubt {
    /// One merchant's, by their references.
    Payouts { first: String, last: String },
    /// Every merchant's.
    Days { first: Date, last: Date },
    /// Those of the file with this message id.
    File(String),
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Suggestion {
    pub choice: Choice,
    pub amount: i64,
    pub reason: &'static str,
}

#[derive(
    Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Display, EnumString, IntoStaticStr,
)]
#[strum(serialize_all = "snake_case")]
pub enum AlertKind {
    DoublePayment,
    RejectedAsDuplicate,
    RejectedAfterDebit,
    CancelledFileExecuted,
}

/// Something that a person must be told.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord)]
pub struct Alert {
    pub kind: AlertKind,
    /// The id of the payment or the file.
    pub subject: String,
    /// The message id of the file.
    pub file: Option<String>,
}

/// Why an entry is still open. Entries that come later may yet settle it.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Unsettled {
    pub suggestions: Vec<Suggestion>,
    pub doubts: Vec<Doubt>,
    pub alerts: Vec<Alert>,
}

#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Findings {
    pub steps: Vec<Step>,
    pub matches: Vec<Match>,
    pub alerts: Vec<Alert>,
    /// Payments, and what a status report says of each.
    pub statuses: Vec<(String, String)>,
    /// The message ids of files that the bank rejected whole.
    pub rejected_files: Vec<String>,
}
