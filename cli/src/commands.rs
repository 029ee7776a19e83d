//! The commands that call the gateway. An argument has the name of its field in the API, so the
//! parsed arguments, serialised, are the request.

mod admin;
mod approvals;
mod audit;
mod bank;
mod bank_requests;
mod bank_statements;
mod books;
mod company;
mod events;
mod external_payments;
pub mod imports;
mod invoices;
mod ledger;
mod merchants;
mod paying_accounts;
pub mod payouts;
mod plans;
mod sales;
mod verify;

use money::Number;
use serde::Serialize;

use crate::session::{CommandResult, Session, day};

#[derive(Debug, clap::Subcommand)]
pub enum Command {
    #[command(flatten)]
    Imports(imports::Command),
    #[command(flatten)]
    Payouts(payouts::Command),
    /// Lists and changes merchants, their terms, holds and bank details
    #[command(alias = "merchant")]
    Merchants {
        #[command(subcommand)]
        action: Option<merchants::Action>,
    },
    /// Lists, sets and withdraws commission plans
    Plans {
        #[command(subcommand)]
        action: Option<plans::Action>,
    },
    #[command(flatten)]
    Sales(sales::Command),
    /// Lists, adds and changes the accounts that you pay from
    PayingAccounts {
        #[command(subcommand)]
        action: Option<paying_accounts::Action>,
    },
    /// Makes payout files, and records what the bank did with them
    #[command(subcommand, alias = "bank-files")]
    BankFile(bank::Action),
    /// Shows the bank's statements, matches their entries, and reconciles
    #[command(subcommand)]
    Bank(bank_statements::Action),
    /// Records payouts that were paid without a bank file
    ExternalPayments {
        #[command(subcommand)]
        action: Option<external_payments::Action>,
    },
    /// Asks for new bank details, as a merchant or on its behalf
    #[command(subcommand)]
    BankDetails(bank_requests::Action),
    /// Lists the requests that wait for a second person, and approves or rejects them
    Approvals {
        #[command(subcommand)]
        action: Option<approvals::Action>,
    },
    /// Shows the journal and the accountant's reports, and closes months
    Books {
        #[command(subcommand)]
        action: Option<books::Action>,
    },
    /// Issues, lists and downloads invoices, and reports receivables and VAT
    #[command(alias = "invoice")]
    Invoices {
        #[command(subcommand)]
        action: Option<invoices::Action>,
    },
    /// Shows or sets the company that issues the invoices
    Company {
        #[command(subcommand)]
        action: Option<company::Action>,
    },
    #[command(flatten)]
    Ledger(ledger::Command),
    #[command(flatten)]
    Admin(admin::Command),
    #[command(flatten)]
    Verify(verify::Command),
    /// Lists the events of the last 30 days. --json has their data
    Events(events::Listing),
    /// Lists, adds, tests and changes the endpoints that events are posted to
    Webhooks {
        #[command(subcommand)]
        action: Option<events::Action>,
    },
}

impl Command {
    pub async fn run(self, session: &mut Session) -> CommandResult {
        match self {
            Self::Imports(command) => command.run(session).await,
            Self::Payouts(command) => command.run(session).await,
            Self::Merchants { action } => action.unwrap_or_default().run(session).await,
            Self::Plans { action } => action.unwrap_or_default().run(session).await,
            Self::Sales(command) => command.run(session).await,
            Self::BankFile(action) => action.run(session).await,
            Self::Bank(action) => action.run(session).await,
            Self::PayingAccounts { action } => action.unwrap_or_default().run(session).await,
            Self::ExternalPayments { action } => action.unwrap_or_default().run(session).await,
            Self::BankDetails(action) => action.run(session).await,
            Self::Approvals { action } => action.unwrap_or_default().run(session).await,
            Self::Books { action } => action.unwrap_or_default().run(session).await,
            Self::Invoices { action } => action.unwrap_or_default().run(session).await,
            Self::Company { action } => action.unwrap_or_default().run(session).await,
            Self::Ledger(command) => command.run(session).await,
            Self::Admin(command) => command.run(session).await,
            Self::Verify(command) => command.run(session).await,
            Self::Events(listing) => listing.run(session).await,
            Self::Webhooks { action } => action.unwrap_or_default().run(session).await,
        }
    }
}

#[derive(Debug, Default, clap::Args, Serialize)]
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

/// A rate argument, such as `0.95%` or `0.0095`, as the fraction that the API takes.
fn rate(text: &str) -> anyhow::Result<String> {
    if let Some(percent) = text.strip_suffix('%') {
        let percent: Number = percent.parse()?;
        return Ok(Number::new(percent.digits(), percent.scale() + 2)?.to_string());
    }
    // 0.95 for 0.95% would take nearly all of each order, and cannot be undone.
    let is_small = text.parse::<Number>()?.digits() == 0 || text.starts_with("0.0");
    anyhow::ensure!(
        is_small,
        "write a rate of 10% or more with its sign, as 12%; 0.95% needs one too"
    );
    Ok(text.to_owned())
}
