//! Orders, and the corrections made to them.

use proto::{
    disbursement::{Adjustment, CreateAdjustmentRequest, Order, Refund},
    schema::Described,
};
use serde::Serialize;

use super::{OneMerchant, Period};
use crate::{
    api::{get, post},
    output::View,
    session::{CommandResult, Paging, Session, day},
};

const ORDERS: View = View::of::<Order>(
    "created_at id merchant_reference currency amount fee refunded? charged_back? cancelled_on \
     disbursement_reference",
    "No orders match.",
);
const REFUNDS: View = View::of::<Refund>(
    "created_at id order_id merchant_reference currency amount commission_returned? reversed_on \
     disbursement_reference",
    "No refunds match.",
);
const ADJUSTMENTS: View = View::of::<Adjustment>(
    "date id merchant_reference kind currency amount order_id reason reversed_on \
     disbursement_reference",
    "No adjustments match.",
);

#[derive(Debug, clap::Subcommand)]
pub enum Command {
    /// Lists, adds and cancels orders
    #[command(alias = "order")]
    Orders {
        #[command(subcommand)]
        action: Option<OrderAction>,
    },
    /// Records a refund, to be taken from the merchant's next payout
    Refund(NewRefund),
    /// Lists and reverses refunds
    Refunds {
        #[command(subcommand)]
        action: Option<RefundAction>,
    },
    /// Lists, adds and reverses chargebacks, fees and other adjustments
    #[command(alias = "adjustment")]
    Adjustments {
        #[command(subcommand)]
        action: Option<AdjustmentAction>,
    },
}

#[derive(Debug, clap::Subcommand)]
pub enum OrderAction {
    /// Lists orders (the default)
    List(Filter),
    /// Shows an order with its fee, its payout and the file that it came from
    Show {
        /// The order's id
        id: String,
    },
    /// Adds one order. Sending the same one again adds nothing
    Create(NewOrder),
    /// Leaves an order out of every payout, or takes it back if it was paid
    Cancel(Correction),
}

#[derive(Debug, clap::Subcommand)]
pub enum RefundAction {
    /// Lists refunds (the default)
    List(Filter),
    /// Shows one refund
    Show {
        /// The refund's id
        id: String,
    },
    /// Gives a refund back to the merchant
    Reverse(Correction),
}

#[derive(Debug, clap::Subcommand)]
pub enum AdjustmentAction {
    /// Lists adjustments (the default)
    List(Filter),
    /// Shows one adjustment
    Show {
        /// The adjustment's id
        id: String,
    },
    /// Adds to or takes from a merchant's next payout
    Create(NewAdjustment),
    /// Undoes an adjustment, as when a chargeback is won
    Reverse(Correction),
}

#[derive(Debug, Default, clap::Args, Serialize)]
pub struct Filter {
    #[command(flatten)]
    #[serde(flatten)]
    merchant: OneMerchant,
    #[command(flatten)]
    #[serde(flatten)]
    period: Period,
    /// Only those that wait for a payout
    #[arg(long)]
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    unpaid: bool,
    /// For this order alone
    #[arg(long = "order", value_name = "ID")]
    order_id: Option<String>,
    #[command(flatten)]
    #[serde(skip)]
    paging: Paging,
}

#[derive(Debug, clap::Args, Serialize)]
pub struct NewOrder {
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
}

#[derive(Debug, clap::Args, Serialize)]
pub struct NewRefund {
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

#[derive(Debug, clap::Args, Serialize)]
pub struct NewAdjustment {
    /// The merchant's reference
    #[arg(value_name = "MERCHANT")]
    merchant_reference: String,
    /// What it is for
    #[arg(value_parser = CreateAdjustmentRequest::words("kind"))]
    kind: String,
    /// Above zero is in the merchant's favour, so a chargeback or a fee to charge is -12.50
    #[arg(allow_negative_numbers = true)]
    amount: String,
    /// Your id for the adjustment. Sending the same one again adds nothing
    #[arg(long)]
    id: String,
    /// The order that it is about. A chargeback needs one
    #[arg(long = "order", value_name = "ID", required_if_eq("kind", "chargeback"))]
    order_id: Option<String>,
    #[command(flatten)]
    #[serde(flatten)]
    grounds: Grounds,
}

#[derive(Debug, clap::Args)]
pub struct Correction {
    /// The id of what is undone. Undoing it again changes nothing
    id: String,
    #[command(flatten)]
    grounds: Grounds,
}

#[derive(Debug, clap::Args, Serialize)]
pub struct Grounds {
    /// Why. The merchant sees it on the statement
    #[arg(long, value_name = "TEXT")]
    reason: String,
    /// It is due on the first payout day after this one [default: today]
    #[arg(long, value_name = "DATE", value_parser = day)]
    date: Option<String>,
}

impl Command {
    pub async fn run(self, session: &mut Session) -> CommandResult {
        let all = Filter::default();
        match self {
            Self::Orders { action } => action.unwrap_or(OrderAction::List(all)).run(session).await,
            Self::Refund(refund) => session.show(post(&["refunds"]).with(refund)).await,
            Self::Refunds { action } => {
                action.unwrap_or(RefundAction::List(all)).run(session).await
            }
            Self::Adjustments { action } => {
                action.unwrap_or(AdjustmentAction::List(all)).run(session).await
            }
        }
    }
}

impl OrderAction {
    async fn run(self, session: &mut Session) -> CommandResult {
        let request = match self {
            Self::List(filter) => return filter.list(session, "orders", &ORDERS).await,
            Self::Show { id } => get(&["orders", &id]),
            Self::Create(order) => post(&["orders"]).with(order),
            Self::Cancel(Correction { id, grounds }) => {
                post(&["orders", &id, "cancel"]).with(grounds)
            }
        };
        session.show(request).await
    }
}

impl RefundAction {
    async fn run(self, session: &mut Session) -> CommandResult {
        let request = match self {
            Self::List(filter) => return filter.list(session, "refunds", &REFUNDS).await,
            Self::Show { id } => get(&["refunds", &id]),
            Self::Reverse(Correction { id, grounds }) => {
                post(&["refunds", &id, "reversal"]).with(grounds)
            }
        };
        session.show(request).await
    }
}

impl AdjustmentAction {
    async fn run(self, session: &mut Session) -> CommandResult {
        let request = match self {
            Self::List(filter) => return filter.list(session, "adjustments", &ADJUSTMENTS).await,
            Self::Show { id } => get(&["adjustments", &id]),
            Self::Create(adjustment) => post(&["adjustments"]).with(adjustment),
            Self::Reverse(Correction { id, grounds }) => {
                post(&["adjustments", &id, "reversal"]).with(grounds)
            }
        };
        session.show(request).await
    }
}

impl Filter {
    async fn list(self, session: &mut Session, records: &str, view: &View) -> CommandResult {
        session.recent(get(&[records]).with(&self), view, self.paging).await
    }
}
