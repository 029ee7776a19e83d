//! Payouts that were paid without a bank file.

use proto::disbursement::ExternalPayment;
use serde::Serialize;
use serde_json::json;

use super::{OneMerchant, Period};
use crate::{
    api::{get, post},
    output::View,
    session::{CommandResult, Paging, RequestId, Session, day},
};

const PAYMENTS: &str = "external-payments";
const VIEW: View = View::of::<ExternalPayment>(
    "id paid_on method count totals note reversed_at",
    "No payouts were paid another way.",
);

#[derive(Debug, clap::Subcommand)]
pub enum Action {
    /// Lists external payments (the default)
    List(Paging),
    /// Shows one
    Show {
        /// The external payment's id
        id: String,
    },
    /// Shows what would be marked as paid, and stores nothing
    Preview(Payment),
    /// Marks pending payouts as paid
    Create {
        #[command(flatten)]
        payment: Payment,
        #[command(flatten)]
        request_id: RequestId,
    },
    /// Makes the payouts of an external payment pending again
    Reverse {
        /// The external payment's id
        id: String,
    },
}

#[derive(Debug, clap::Args, Serialize)]
pub struct Payment {
    /// The payouts' references. Without any, give --from and --to
    #[arg(value_name = "REFERENCE")]
    references: Vec<String>,
    /// Paid by hand from the bank, paid by another system, or kept against a debt
    #[arg(long, value_parser = ["bank", "processor", "offset"])]
    method: String,
    /// When they were paid
    #[arg(long, value_name = "DATE", default_value = "today", value_parser = day)]
    paid_on: String,
    /// What whoever looks next should know
    #[arg(long, value_name = "TEXT")]
    note: String,
    #[command(flatten)]
    #[serde(flatten)]
    period: Period,
    #[command(flatten)]
    #[serde(flatten)]
    merchant: OneMerchant,
    /// Only payouts in this currency
    #[arg(long, value_name = "CODE")]
    currency: Option<String>,
    /// The paying account that paid them by hand
    #[arg(long = "account", value_name = "ID")]
    paying_account_id: Option<String>,
}

impl Default for Action {
    fn default() -> Self {
        Self::List(Paging::default())
    }
}

impl Action {
    pub async fn run(self, session: &mut Session) -> CommandResult {
        let request = match self {
            Self::List(paging) => return session.list(get(&[PAYMENTS]), &VIEW, paging).await,
            Self::Show { id } => get(&[PAYMENTS, &id]),
            Self::Preview(payment) => {
                post(&[PAYMENTS]).with(payment).with(json!({"dry_run": true}))
            }
            Self::Create { payment, request_id } => {
                return session.once(post(&[PAYMENTS]).with(payment), request_id).await;
            }
            Self::Reverse { id } => post(&[PAYMENTS, &id, "reverse"]),
        };
        session.show(request).await
    }
}
