//! The accounts that bank files are paid from.

use proto::disbursement::PayingAccount;
use reqwest::Method;
use serde::Serialize;

use crate::{
    api::{Request, get, post},
    output::View,
    session::{CommandResult, Paging, Session},
};

const ACCOUNTS: &str = "paying-accounts";
const VIEW: View = View::of::<PayingAccount>(
    "id name currency scheme iban account_number bank_code",
    "No paying accounts. Add one with: remit paying-accounts create",
);

#[derive(Debug, clap::Subcommand, Serialize)]
#[serde(untagged)]
pub enum Action {
    /// Lists paying accounts (the default)
    #[serde(skip)]
    List(Paging),
    /// Shows one account
    Show {
        /// The account's id
        id: String,
    },
    /// Adds an account. Its currency, scheme and number never change
    Create {
        /// The account holder's name
        #[arg(long)]
        name: String,
        /// The currency that it pays
        #[arg(long, value_name = "CODE", default_value = "EUR")]
        currency: String,
        /// How its payments travel
        #[arg(long, default_value = "sepa", value_parser = ["sepa", "domestic", "international"])]
        scheme: String,
        /// The account's IBAN
        #[arg(long, required_unless_present = "account_number")]
        iban: Option<String>,
        /// Its number, if it has no IBAN
        #[arg(long, value_name = "NUMBER")]
        account_number: Option<String>,
        /// Its sort code or routing number
        #[arg(long, value_name = "CODE")]
        bank_code: Option<String>,
        #[command(flatten)]
        #[serde(flatten)]
        settings: Box<Settings>,
    },
    /// Changes an account. An empty value clears a setting
    Update {
        /// The account's id
        #[serde(skip)]
        id: String,
        /// The account holder's name
        #[arg(long)]
        name: Option<String>,
        #[command(flatten)]
        #[serde(flatten)]
        settings: Box<Settings>,
    },
}

#[derive(Debug, clap::Args, Serialize)]
pub struct Settings {
    /// The bank's BIC
    #[arg(long)]
    bic: Option<String>,
    /// The holder's street and number
    #[arg(long)]
    street: Option<String>,
    /// The holder's postcode
    #[arg(long)]
    postcode: Option<String>,
    /// The holder's city
    #[arg(long)]
    city: Option<String>,
    /// The holder's country, in two letters
    #[arg(long, value_name = "CODE")]
    country: Option<String>,
    /// The holder's organisation id, which Spanish banks need
    #[arg(long, value_name = "ID")]
    organisation_id: Option<String>,
    /// How the bank writes the account in statements, if not as its IBAN or number
    #[arg(long, value_name = "TEXT")]
    statement_account: Option<String>,
    /// Outside SEPA: the code that the bank asks for, such as NURG
    #[arg(long, value_name = "CODE")]
    service_level: Option<String>,
    /// Outside SEPA: who bears the charges
    #[arg(long, value_name = "CODE", value_parser = ["SHAR", "DEBT", "CRED", "SLEV"])]
    charge_bearer: Option<String>,
    /// Whether to ask for one debit for a whole file
    #[arg(long, value_name = "BOOL")]
    batch_booking: Option<bool>,
    /// A larger payout is split into several payments
    #[arg(long, value_name = "AMOUNT")]
    maximum_payment: Option<String>,
}

impl Default for Action {
    fn default() -> Self {
        Self::List(Paging::default())
    }
}

impl Action {
    pub async fn run(self, session: &mut Session) -> CommandResult {
        let request = match &self {
            Self::List(paging) => return session.list(get(&[ACCOUNTS]), &VIEW, *paging).await,
            Self::Show { id } => get(&[ACCOUNTS, id]),
            Self::Create { .. } => post(&[ACCOUNTS]).with(&self),
            Self::Update { id, .. } => Request::new(Method::PATCH, &[ACCOUNTS, id]).with(&self),
        };
        session.show(request).await
    }
}
