//! Merchants: their terms, holds, bank details and balances.

mod terms;

use proto::disbursement::{Merchant, SignInLink};
use reqwest::Method;
use serde::Serialize;
use serde_json::json;

use self::terms::Terms;
use crate::{
    api::{Request, get, post},
    output::View,
    session::{CommandResult, Outcome, Paging, Session, day},
};

const MERCHANTS: View = View::of::<Merchant>(
    "reference live_on disbursement_frequency currency minimum_monthly_fee iban run_through \
     on_hold hold_reason",
    "No merchants. Send some with: remit import merchants FILE",
);
const FREQUENCIES: [&str; 3] = ["DAILY", "WEEKLY", "MONTHLY"];

#[derive(Debug, clap::Subcommand, Serialize)]
#[serde(untagged)]
pub enum Action {
    /// Lists merchants (the default)
    List(Search),
    /// Shows one merchant
    Show(Named),
    /// Shows what is upcoming, in reserve, pending, in transit and owed
    Balance(Named),
    /// Adds one merchant
    Create {
        /// What its orders call it
        reference: String,
        /// Its payout days come after this day
        #[arg(long, value_name = "DATE", default_value = "today", value_parser = day)]
        live_on: String,
        /// How often it is paid
        #[arg(long = "frequency", default_value = "DAILY", value_parser = FREQUENCIES)]
        #[arg(ignore_case = true, value_name = "FREQUENCY")]
        disbursement_frequency: String,
        /// The least commission that it owes for a month
        #[arg(long, value_name = "AMOUNT", default_value = "0")]
        minimum_monthly_fee: String,
        #[command(flatten)]
        #[serde(flatten)]
        terms: Box<Terms>,
    },
    /// Changes a merchant's terms, for what is not yet run
    Update {
        #[command(flatten)]
        #[serde(skip)]
        merchant: Named,
        /// Its payout days come after this day
        #[arg(long, value_name = "DATE", value_parser = day)]
        live_on: Option<String>,
        /// How often it is paid
        #[arg(long = "frequency", value_parser = FREQUENCIES)]
        #[arg(ignore_case = true, value_name = "FREQUENCY")]
        disbursement_frequency: Option<String>,
        /// The least commission that it owes for a month
        #[arg(long, value_name = "AMOUNT")]
        minimum_monthly_fee: Option<String>,
        #[command(flatten)]
        #[serde(flatten)]
        terms: Box<Terms>,
    },
    /// Keeps a merchant's payouts out of bank files. They go on accruing
    Hold {
        #[command(flatten)]
        #[serde(skip)]
        merchant: Named,
        /// Why. The merchant can read it
        #[arg(long = "reason", value_name = "TEXT")]
        hold_reason: String,
        /// For staff alone
        #[arg(long = "note", value_name = "TEXT")]
        hold_note: Option<String>,
        /// Lets only an admin lift it
        #[arg(long = "lock")]
        #[serde(skip_serializing_if = "std::ops::Not::not")]
        hold_locked: bool,
    },
    /// Lifts a hold, so that pending and returned payouts go in the next bank file
    Release {
        #[command(flatten)]
        #[serde(skip)]
        merchant: Named,
        /// Lifts a person's hold or a return's alone [default: both]
        #[arg(long = "only", value_name = "HOLD", value_parser = ["person", "return"])]
        lift_hold: Option<String>,
    },
    /// Makes all that is held in reserve due on the next payout day
    ReleaseReserve(Named),
    /// Makes a link with which the merchant signs in to the console, once
    SignInLink {
        #[command(flatten)]
        #[serde(skip)]
        merchant: Named,
        /// Mails it to the merchant, in place of showing it
        #[arg(long)]
        mail: bool,
    },
    /// Sets the account that a merchant is paid into. An empty value clears it
    #[command(group = clap::ArgGroup::new("details").required(true).multiple(true))]
    BankDetails {
        #[command(flatten)]
        #[serde(skip)]
        merchant: Named,
        /// The name on the account
        #[arg(long, group = "details")]
        name: Option<String>,
        /// The account's IBAN
        #[arg(long, group = "details")]
        iban: Option<String>,
        /// The bank's BIC
        #[arg(long, group = "details")]
        bic: Option<String>,
        /// The account's number, if it has no IBAN
        #[arg(long, value_name = "NUMBER", group = "details")]
        account_number: Option<String>,
        /// Its sort code or routing number
        #[arg(long, value_name = "CODE", group = "details")]
        bank_code: Option<String>,
    },
}

#[derive(Debug, clap::Args, Serialize)]
pub struct Named {
    /// The merchant's reference
    reference: String,
}

#[derive(Debug, Default, clap::Args, Serialize)]
pub struct Search {
    /// Text that the reference, name or email holds
    #[arg(long, value_name = "TEXT")]
    search: Option<String>,
    /// Only merchants on hold
    #[arg(long)]
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    on_hold: bool,
    #[command(flatten)]
    #[serde(skip)]
    paging: Paging,
}

impl Default for Action {
    fn default() -> Self {
        Self::List(Search::default())
    }
}

impl Action {
    pub async fn run(self, session: &mut Session) -> CommandResult {
        let change =
            |merchant: &Named| Request::new(Method::PATCH, &["merchants", &merchant.reference]);
        let request = match &self {
            Self::List(search) => {
                let request = get(&["merchants"]).with(search);
                return session.list(request, &MERCHANTS, search.paging).await;
            }
            Self::Show(merchant) => get(&["merchants", &merchant.reference]),
            Self::Balance(merchant) => get(&["merchants", &merchant.reference, "balance"]),
            Self::ReleaseReserve(merchant) => {
                post(&["merchants", &merchant.reference, "reserve", "release"])
            }
            Self::SignInLink { merchant, .. } => {
                let request = post(&["merchants", &merchant.reference, "sign-in-links"]);
                let mut link: SignInLink = session.api.call(request.with(&self)).await?;
                link.url = link.url.map(|url| session.api.whole_url(&url)).transpose()?;
                session.out.record(&link)?;
                return Ok(Outcome::Success);
            }
            Self::Create { .. } => post(&["merchants"]).with(&self),
            Self::Update { merchant, .. } | Self::BankDetails { merchant, .. } => {
                change(merchant).with(&self)
            }
            Self::Hold { merchant, .. } => {
                change(merchant).with(&self).with(json!({"on_hold": true}))
            }
            Self::Release { merchant, lift_hold: None } => {
                change(merchant).with(json!({"on_hold": false}))
            }
            Self::Release { merchant, .. } => change(merchant).with(&self),
        };
        session.show(request).await
    }
}
