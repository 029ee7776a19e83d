//! `remit pending`: money that `remit pay --pending` has set aside.

use proto::payment::PendingTransfer;
use serde::Serialize;
use serde_json::json;

use crate::{
    api::{get, post},
    output::View,
    session::{CommandResult, Paging, RequestId, Session},
};

const PENDING_TRANSFERS: View = View::of::<PendingTransfer>(
    "transaction_id status sender_id recipient_id amount captured_amount currency expires_at",
    "No pending transfers. Make one with: remit pay SENDER RECIPIENT AMOUNT --pending",
);

#[derive(Debug, clap::Subcommand)]
pub enum Action {
    /// Lists pending transfers, and those that have ended (the default)
    List {
        #[command(flatten)]
        filter: Filter,
        #[command(flatten)]
        paging: Paging,
    },
    /// Shows one, and what became of it
    Show {
        /// The pending transfer's id
        transaction_id: String,
    },
    /// Pays all or part of it to its recipient, and frees the rest
    Capture {
        /// The pending transfer's id
        transaction_id: String,
        /// What is paid, such as 12.50 [default: all of it]
        amount: Option<String>,
        #[command(flatten)]
        request_id: RequestId,
    },
    /// Pays nothing, and frees all of it for its sender
    Release {
        /// The pending transfer's id
        transaction_id: String,
        #[command(flatten)]
        request_id: RequestId,
    },
}

#[derive(Debug, Default, clap::Args, Serialize)]
pub struct Filter {
    /// Only those that this account sends or receives
    #[arg(long = "account", value_name = "ID")]
    account_id: Option<String>,
    /// Only those in this state
    #[arg(long, value_parser = ["pending", "captured", "released", "expired"])]
    status: Option<String>,
}

impl Default for Action {
    fn default() -> Self {
        Self::List { filter: Filter::default(), paging: Paging::default() }
    }
}

impl Action {
    pub async fn run(self, session: &mut Session) -> CommandResult {
        match self {
            Self::List { filter, paging } => {
                let list = get(&["pending-transfers"]).with(filter);
                session.list(list, &PENDING_TRANSFERS, paging).await
            }
            Self::Show { transaction_id } => {
                session.show(get(&["pending-transfers", &transaction_id])).await
            }
            Self::Capture { transaction_id, amount, request_id } => {
                let capture = post(&["transfers", &transaction_id, "capture"]);
                session.once(capture.with(json!({"amount": amount})), request_id).await
            }
            Self::Release { transaction_id, request_id } => {
                session.once(post(&["transfers", &transaction_id, "release"]), request_id).await
            }
        }
    }
}
