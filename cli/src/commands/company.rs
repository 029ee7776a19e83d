//! The company that issues the invoices.

use reqwest::{Method, StatusCode};
use serde::Serialize;
use serde_json::{Value, json};

use crate::{
    api::{Request, get},
    session::{CommandResult, Session},
};

const COMPANY: &str = "company";

#[derive(Debug, Default, clap::Subcommand)]
pub enum Action {
    /// Shows the company (the default)
    #[default]
    Show,
    /// Sets up or changes the company. An empty value clears a detail
    Set(Box<Details>),
}

#[derive(Debug, clap::Args, Serialize)]
pub struct Details {
    /// Its legal name
    #[arg(long)]
    name: Option<String>,
    /// Its street and number
    #[arg(long)]
    street: Option<String>,
    /// Its postcode
    #[arg(long)]
    postcode: Option<String>,
    /// Its city
    #[arg(long)]
    city: Option<String>,
    /// Its country, in two letters
    #[arg(long, value_name = "CODE")]
    country: Option<String>,
    /// Its VAT id, with the country's prefix
    #[arg(long, value_name = "ID")]
    vat_id: Option<String>,
    /// Its number in the register of companies
    #[arg(long, value_name = "NUMBER")]
    registration_number: Option<String>,
    /// Where merchants can ask about an invoice
    #[arg(long)]
    email: Option<String>,
    /// Where merchants pay what is due
    #[arg(long)]
    iban: Option<String>,
    /// That bank's BIC
    #[arg(long)]
    bic: Option<String>,
    /// From an invoice's date to its due date [default: 14]
    #[arg(long, value_name = "DAYS")]
    payment_days: Option<u32>,
    /// Starts each invoice number [default: INV-]
    #[arg(long, value_name = "TEXT")]
    invoice_prefix: Option<String>,
    /// The legal ground that invoices give for exempt charges
    #[arg(long, value_name = "TEXT")]
    exemption_reason: Option<String>,
    /// Stands at the end of each invoice
    #[arg(long, value_name = "TEXT")]
    note: Option<String>,
}

impl Action {
    pub async fn run(self, session: &mut Session) -> CommandResult {
        let Self::Set(details) = self else { return session.show(get(&[COMPANY])).await };
        // The API replaces all of it, so what is not given is sent as it is stored.
        let stored: Value =
            match session.api.unless(&[StatusCode::NOT_FOUND], get(&[COMPANY])).await? {
                Some(answer) => answer.json().await?,
                None => json!({}),
            };
        session.show(Request::new(Method::PUT, &[COMPANY]).with(stored).with(details)).await
    }
}
