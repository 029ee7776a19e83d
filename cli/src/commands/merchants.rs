use anyhow::Context;
use money::Number;
use proto::disbursement::{Merchant, Plan, Tier};
use reqwest::Method;
use serde::Serialize;
use serde_json::json;

use super::OneMerchant;
use crate::{
    api::{Request, get, post},
    output::View,
    session::{CommandResult, Paging, Session, day},
};

const MERCHANTS: View = View::of::<Merchant>(
    "reference live_on disbursement_frequency currency minimum_monthly_fee iban run_through \
     on_hold hold_reason",
    "No merchants. Send some with: remit import merchants FILE",
);
const PLANS: View = View::of::<Plan>(
    "effective_from merchant_reference currency tiers rounding basis",
    "No plans.",
);
const FREQUENCIES: [&str; 2] = ["DAILY", "WEEKLY"];

#[derive(Debug, clap::Subcommand)]
pub enum Command {
    /// Lists and changes merchants, their holds and their bank details
    #[command(alias = "merchant")]
    Merchants {
        #[command(subcommand)]
        action: Option<MerchantAction>,
    },
    /// Lists and sets commission plans
    Plans {
        #[command(subcommand)]
        action: Option<PlanAction>,
    },
    /// Looks up or adds one order
    #[command(subcommand, alias = "order")]
    Orders(OrderAction),
    /// Records a refund, to be taken from the merchant's next payout
    Refund(Refund),
}

#[derive(Debug, clap::Subcommand, Serialize)]
#[serde(untagged)]
pub enum MerchantAction {
    /// Lists merchants (the default)
    List(Search),
    /// Shows one merchant
    Show(Named),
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
        terms: Terms,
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
        terms: Terms,
    },
    /// Keeps a merchant's payouts out of bank files. They go on accruing
    Hold {
        #[command(flatten)]
        #[serde(skip)]
        merchant: Named,
        /// Why, for whoever looks next
        #[arg(long = "reason", value_name = "TEXT")]
        hold_reason: String,
    },
    /// Lifts a hold, so that pending and returned payouts go in the next bank file
    Release(Named),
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

#[derive(Debug, clap::Args, Serialize)]
pub struct Terms {
    /// Its email address
    #[arg(long)]
    email: Option<String>,
    /// The currency of its orders; a new merchant's is EUR
    #[arg(long)]
    currency: Option<String>,
    /// Whether a minimum fee is only recorded, or deducted from a payout
    #[arg(long, value_name = "MODE", value_parser = ["record", "deduct"])]
    minimum_fee_mode: Option<String>,
}

#[derive(Debug, clap::Subcommand, Serialize)]
#[serde(untagged)]
pub enum PlanAction {
    /// Lists plans (the default)
    List {
        #[command(flatten)]
        #[serde(flatten)]
        merchant: OneMerchant,
        #[command(flatten)]
        #[serde(skip)]
        paging: Paging,
    },
    /// Sets the commission from a date on, for one merchant or as a currency's default
    Create {
        /// The first order date that it prices
        #[arg(long, value_name = "DATE", value_parser = day)]
        effective_from: String,
        /// The lowest amount of a tier and its rate, as 50:0.95% or 50:0.0095. Give one per tier
        #[arg(long = "tier", value_name = "FROM:RATE", required = true, value_parser = tier)]
        tiers: Vec<Tier>,
        #[command(flatten)]
        #[serde(flatten)]
        merchant: OneMerchant,
        /// The currency whose default this becomes
        #[arg(long)]
        currency: Option<String>,
        /// How commission is rounded to the cent [default: half_up]
        #[arg(long, value_parser = ["half_up", "up"])]
        rounding: Option<String>,
        /// Whether each order is charged, or the payout's total [default: order]
        #[arg(long, value_parser = ["order", "payout"])]
        basis: Option<String>,
    },
}

#[derive(Debug, clap::Subcommand, Serialize)]
#[serde(untagged)]
pub enum OrderAction {
    /// Shows an order with its fee, its payout and the file that it came from
    Show {
        /// The order's id
        id: String,
    },
    /// Adds one order. Sending the same one again adds nothing
    Create {
        /// Your id for the order
        id: String,
        /// The merchant's reference
        #[arg(value_name = "MERCHANT")]
        merchant_reference: String,
        /// In the merchant's currency, such as 12.50
        amount: String,
        /// The day of the order
        #[arg(long = "date", value_name = "DATE", default_value = "today", value_parser = day)]
        created_at: String,
    },
}

#[derive(Debug, clap::Args, Serialize)]
pub struct Refund {
    /// The order that is refunded
    order_id: String,
    /// All or part of the order's amount
    amount: String,
    /// Your id for the refund. Sending the same one again adds nothing
    #[arg(long)]
    id: String,
    /// The day of the refund
    #[arg(long = "date", value_name = "DATE", default_value = "today", value_parser = day)]
    created_at: String,
}

impl Command {
    pub async fn run(self, session: &mut Session) -> CommandResult {
        match self {
            Self::Merchants { action } => {
                action.unwrap_or(MerchantAction::List(Search::default())).run(session).await
            }
            Self::Plans { action: None } => {
                session.list(get(&["plans"]), &PLANS, Paging::default()).await
            }
            Self::Plans { action: Some(list @ PlanAction::List { paging, .. }) } => {
                session.list(get(&["plans"]).with(list), &PLANS, paging).await
            }
            Self::Plans { action: Some(plan) } => session.show(post(&["plans"]).with(plan)).await,
            Self::Orders(OrderAction::Show { id }) => session.show(get(&["orders", &id])).await,
            Self::Orders(order) => session.show(post(&["orders"]).with(order)).await,
            Self::Refund(refund) => session.show(post(&["refunds"]).with(refund)).await,
        }
    }
}

impl MerchantAction {
    async fn run(self, session: &mut Session) -> CommandResult {
        let change =
            |merchant: &Named| Request::new(Method::PATCH, &["merchants", &merchant.reference]);
        let request = match &self {
            Self::List(search) => {
                let request = get(&["merchants"]).with(search);
                return session.list(request, &MERCHANTS, search.paging).await;
            }
            Self::Show(merchant) => get(&["merchants", &merchant.reference]),
            Self::Create { .. } => post(&["merchants"]).with(&self),
            Self::Update { merchant, .. } | Self::BankDetails { merchant, .. } => {
                change(merchant).with(&self)
            }
            Self::Hold { merchant, .. } => {
                change(merchant).with(&self).with(json!({"on_hold": true}))
            }
            Self::Release(merchant) => change(merchant).with(json!({"on_hold": false})),
        };
        session.show(request).await
    }
}

fn tier(text: &str) -> anyhow::Result<Tier> {
    let (from, rate) = text.split_once(':').context("write it as FROM:RATE, such as 50:0.95%")?;
    let rate = match rate.strip_suffix('%').map(str::parse::<Number>).transpose()? {
        Some(percent) => Number::new(percent.digits(), percent.scale() + 2)?.to_string(),
        None => {
            // 0.95 for 0.95% would take nearly all of each order, and cannot be undone.
            let is_small = rate.parse::<Number>()?.digits() == 0 || rate.starts_with("0.0");
            anyhow::ensure!(
                is_small,
                "write a rate of 10% or more with its sign, as 12%; 0.95% needs one too"
            );
            rate.to_owned()
        }
    };
    Ok(Tier { from: from.to_owned(), rate })
}
