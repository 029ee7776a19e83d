//! What a page says after a form has been taken. The address names one of these and never carries
//! the words, so a link cannot put text of its own on a page.

use serde::{Deserialize, Serialize};

use super::link;

#[derive(Clone, Copy, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Notice {
    Saved,
    KeyRevoked,
    SessionEnded,
    Released,
    Returned,
    MarkedPaid,
    MarkedUnpaid,
    RestoreConfirmed,
    SavedAfterFile,
    Cancelled,
    Recorded,
    Reversed,
    OrderCancelled,
    ReserveReleased,
    EventQueued,
    EndpointDeleted,
    PlanAdded,
    PlanWithdrawn,
    TransferCaptured,
    TransferReleased,
    Waits,
    BankDetailsRequested,
    Approved,
    Rejected,
    RepairAccepted,
    MonthClosed,
    MonthReopened,
}

impl Notice {
    /// The address that shows this on the page at `path`.
    pub fn at(self, path: &str) -> String {
        link::with_query(path, &[("done", self)])
    }

    pub fn in_query(query: &str) -> Option<Self> {
        #[derive(Deserialize)]
        struct Query {
            done: Notice,
        }
        serde_urlencoded::from_str(query).ok().map(|Query { done }| done)
    }

    pub fn text(self) -> &'static str {
        match self {
            Self::TransferCaptured => "The recipient is paid, and any rest is freed.",
            Self::RepairAccepted => "The repair is accepted. Verify again, and keep a new digest.",
            Self::TransferReleased => "The money is freed for its sender.",
            Self::Waits => "Nothing has changed yet. Your request waits for a second person.",
            Self::BankDetailsRequested => {
                "Your request is sent. Nothing changes until it is approved."
            }
            Self::Approved => "It is approved, and has taken effect.",
            Self::Rejected => "It is rejected, and will not take effect.",
            Self::KeyRevoked => "The key is revoked, with its tokens and sessions.",
            Self::SessionEnded => "The session is ended.",
            Self::MonthClosed => "The month is closed, and its journal is final.",
            Self::MonthReopened => "The month is open again, and what its close booked is undone.",
            Self::Saved => "The change is saved.",
            Self::Recorded => "It is recorded.",
            Self::Reversed => "The reversal is recorded.",
            Self::OrderCancelled => "The order is cancelled.",
            Self::ReserveReleased => "The reserve is due on the next payout day.",
            Self::EventQueued => "It is queued. Load this page again to see how it went.",
            Self::EndpointDeleted => "The endpoint is deleted.",
            Self::PlanAdded => "The prices are saved.",
            Self::PlanWithdrawn => "The plan is withdrawn.",
            Self::Released => "The hold is lifted.",
            Self::Returned => "The return is recorded, and the merchant is on hold.",
            Self::MarkedPaid => "The file and its payouts are marked as paid.",
            Self::MarkedUnpaid => "The file and its payouts count as sent again.",
            Self::RestoreConfirmed => "Bank files can be made again.",
            Self::SavedAfterFile => {
                "The change is saved, but an unpaid bank file still pays this merchant as it was. \
                 Look for the warning under Bank files."
            }
            Self::Cancelled => "The file is cancelled, and its payouts are pending again.",
        }
    }
}
