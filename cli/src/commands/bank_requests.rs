//! A merchant's requests for new bank details.

use proto::disbursement::BankDetailsRequest;
use serde::Serialize;

use crate::{
    api::{get, post},
    output::View,
    session::{CommandResult, Session},
};

const PATH: &str = "bank-details-requests";
const VIEW: View = View::of::<BankDetailsRequest>(
    "approval_id requested_at status decided_at",
    "No new bank details were asked for.",
);

#[derive(Debug, clap::Subcommand)]
pub enum Action {
    /// Asks for a new account. It takes effect when an admin approves it
    Request {
        /// The merchant's reference
        reference: String,
        #[command(flatten)]
        account: Account,
    },
    /// Lists the latest requests, and what became of each
    Requests {
        /// The merchant's reference
        reference: String,
    },
}

#[derive(Debug, clap::Args, Serialize)]
pub struct Account {
    /// The name on the account
    #[arg(long)]
    name: String,
    /// Its IBAN
    #[arg(long, required_unless_present = "account_number")]
    iban: Option<String>,
    /// Its bank
    #[arg(long)]
    bic: Option<String>,
    /// In place of an IBAN
    #[arg(long, value_name = "NUMBER")]
    account_number: Option<String>,
    /// Such as a sort code or a routing number
    #[arg(long, value_name = "CODE")]
    bank_code: Option<String>,
}

impl Action {
    pub async fn run(self, session: &mut Session) -> CommandResult {
        match self {
            Self::Request { reference, account } => {
                session.show(post(&["merchants", &reference, PATH]).with(account)).await
            }
            Self::Requests { reference } => {
                session.table(get(&["merchants", &reference, PATH]), &VIEW).await
            }
        }
    }
}
