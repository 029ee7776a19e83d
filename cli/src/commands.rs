//! The commands that call the gateway. An argument has the name of its field in the API, so the
//! parsed arguments, serialised, are the request.

mod admin;
mod bank;
pub mod imports;
mod ledger;
mod merchants;
pub mod payouts;

use serde::Serialize;

use crate::session::{CommandResult, Session, day};

#[derive(Debug, clap::Subcommand)]
pub enum Command {
    #[command(flatten)]
    Imports(imports::Command),
    #[command(flatten)]
    Payouts(payouts::Command),
    #[command(flatten)]
    Merchants(merchants::Command),
    /// Makes SEPA payout files, and records what the bank did with them
    #[command(subcommand, alias = "bank-files")]
    BankFile(bank::Action),
    #[command(flatten)]
    Ledger(ledger::Command),
    #[command(flatten)]
    Admin(admin::Command),
}

impl Command {
    pub async fn run(self, session: &mut Session) -> CommandResult {
        match self {
            Self::Imports(command) => command.run(session).await,
            Self::Payouts(command) => command.run(session).await,
            Self::Merchants(command) => command.run(session).await,
            Self::BankFile(action) => action.run(session).await,
            Self::Ledger(command) => command.run(session).await,
            Self::Admin(command) => command.run(session).await,
        }
    }
}

#[derive(Debug, clap::Args, Serialize)]
pub struct Period {
    /// The first day: YYYY-MM-DD, today or yesterday
    #[arg(long, value_name = "DATE", value_parser = day)]
    from: Option<String>,
    /// The last day
    #[arg(long, value_name = "DATE", value_parser = day)]
    to: Option<String>,
}

#[derive(Debug, Default, clap::Args, Serialize)]
pub struct OneMerchant {
    /// For this merchant alone
    #[arg(long = "merchant", value_name = "REFERENCE")]
    merchant_reference: Option<String>,
}
