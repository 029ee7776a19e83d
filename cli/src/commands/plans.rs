//! Commission plans.

use anyhow::bail;
use proto::disbursement::{Plan, Tier};
use reqwest::Method;
use serde::Serialize;

use super::{OneMerchant, rate};
use crate::{
    api::{Request, get, post},
    output::View,
    session::{CommandResult, Outcome, Paging, Session, day},
};

const PLANS: View = View::of::<Plan>(
    "effective_from effective_to standing merchant_reference currency tiers minimum maximum rounding basis on_refund id",
    "No plans.",
);

#[derive(Debug, clap::Subcommand)]
pub enum Action {
    /// Lists plans (the default)
    List {
        #[command(flatten)]
        merchant: OneMerchant,
        #[command(flatten)]
        paging: Paging,
    },
    /// Sets the commission from a date on, for one merchant or as a currency's default
    Create(Box<NewPlan>),
    /// Removes a plan that has priced no order
    Withdraw {
        /// The plan's id
        id: String,
    },
}

#[derive(Debug, clap::Args, Serialize)]
pub struct NewPlan {
    /// The first order date that it prices
    #[arg(long, value_name = "DATE", value_parser = day)]
    effective_from: String,
    /// The lowest amount of a tier, its rate and any fixed part, as 50:0.95%, 50:0.0095 or
    /// 0:2.49%:0.35. Give one per tier
    #[arg(long = "tier", value_name = "FROM:RATE[:FIXED]", required = true, value_parser = tier)]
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
    /// The least that one commission may be
    #[arg(long, value_name = "AMOUNT")]
    minimum: Option<String>,
    /// The most that one commission may be
    #[arg(long, value_name = "AMOUNT")]
    maximum: Option<String>,
    /// Whether commission is kept or given back when an order is refunded [default: keep]
    #[arg(long, value_parser = ["keep", "return"])]
    on_refund: Option<String>,
    /// Checks the plan, shows what it charges on some amounts, and stores nothing
    #[arg(long)]
    dry_run: bool,
    /// In a dry run, also works the commission out on this amount
    #[arg(long, value_name = "AMOUNT", requires = "dry_run")]
    example_amount: Option<String>,
}

impl Default for Action {
    fn default() -> Self {
        Self::List { merchant: OneMerchant::default(), paging: Paging::default() }
    }
}

impl Action {
    pub async fn run(self, session: &mut Session) -> CommandResult {
        match self {
            Self::List { merchant, paging } => {
                session.list(get(&["plans"]).with(merchant), &PLANS, paging).await
            }
            Self::Create(plan) => session.show(post(&["plans"]).with(plan)).await,
            Self::Withdraw { id } => {
                session.show(Request::new(Method::DELETE, &["plans", &id])).await?;
                session.out.hint("This plan is withdrawn.");
                Ok(Outcome::Success)
            }
        }
    }
}

fn tier(text: &str) -> anyhow::Result<Tier> {
    let parts: Vec<_> = text.split(':').collect();
    let (from, typed_rate, fixed) = match parts[..] {
        [from, rate] => (from, rate, None),
        [from, rate, fixed] => (from, rate, Some(fixed.to_owned())),
        _ => bail!("write it as FROM:RATE or FROM:RATE:FIXED, such as 50:0.95% or 0:2.49%:0.35"),
    };
    Ok(Tier { from: from.to_owned(), rate: rate(typed_rate)?, fixed })
}
