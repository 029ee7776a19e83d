//! The ways in which a well-formed request or row is turned down.

use jiff::civil::Date;
use money::{Currency, Money};
use platform::{Error, error::Refusal, input::quoted};

use crate::order::rules::MAX_DAYS_AHEAD;

#[derive(Debug, Clone, thiserror::Error)]
pub enum Rejection {
    #[error("there is no merchant {}", quoted(.0))]
    UnknownMerchant(String),
    #[error("there is no order {}", quoted(.0))]
    UnknownOrder(String),
    #[error("there is no run {}", quoted(.0))]
    UnknownRun(String),
    #[error("no file was taken under the import {}", quoted(.0))]
    UnknownImport(String),
    #[error("the merchant {} exists already", quoted(.0))]
    MerchantExists(String),
    #[error("the {kind} {} is already known with {difference}", quoted(id))]
    Conflict { kind: &'static str, id: String, difference: String },
    #[error("only an admin may set or change a merchant's name, iban or bic")]
    BankDetailsNeedAdmin,
    #[error("hold_reason is given, but the merchant is not on hold; send on_hold: true with it")]
    ReasonWithoutHold,
    #[error("the merchant has orders, plans or monthly fees in {0}, so its currency cannot change")]
    CurrencyInUse(Currency),
    #[error("the currency is given as {}, but the merchant's is {expected}", quoted(given))]
    CurrencyMismatch { given: String, expected: Currency },
    #[error("the amount has the sign of another currency than the merchant's, which is {0}")]
    SignMismatch(Currency),
    #[error("no price plan for {currency} is in force on {day}; an admin must add one first")]
    NoPlan { currency: Currency, day: Date },
    #[error(
        "the plan would reprice the stored orders of {} dated {day}; let it start after them",
        quoted(merchant)
    )]
    WouldReprice { merchant: String, day: Date },
    #[error(
        "{field} {} is a number that a spreadsheet rounded to scientific notation; export the \
         column as text",
        quoted(id)
    )]
    DamagedId { field: &'static str, id: String },
    #[error("created_at {0} is more than {MAX_DAYS_AHEAD} days ahead")]
    TooFarAhead(Date),
    #[error("the refund is dated {refund}, before its order of {order}")]
    RefundBeforeOrder { refund: Date, order: Date },
    #[error("the refund of {refund} is more than the {left} that is left of its order")]
    RefundExceedsOrder { refund: Money, left: String },
    #[error("through {0} is in the future, which only a dry run may reach")]
    RunInFuture(Date),
    #[error("only an import of orders can be voided, and this is one of {0}")]
    NotOrders(String),
    #[error("some of the import's orders are paid out, so it cannot be voided")]
    OrdersPaid,
    #[error("some of the import's orders are refunded, so it cannot be voided")]
    OrdersRefunded,
}

impl From<Rejection> for Refusal {
    fn from(rejection: Rejection) -> Self {
        use Rejection::*;
        let detail = rejection.to_string();
        match rejection {
            UnknownMerchant(_) => Self::not_found("unknown_merchant", detail),
            UnknownOrder(_) => Self::not_found("unknown_order", detail),
            UnknownRun(_) => Self::not_found("unknown_run", detail),
            UnknownImport(_) => Self::not_found("unknown_import", detail),
            MerchantExists(_) => Self::conflict("merchant_exists", detail),
            Conflict { .. } => Self::conflict("conflict", detail),
            BankDetailsNeedAdmin => Self::forbidden("forbidden", detail),
            ReasonWithoutHold => Self::invalid("missing_value", detail),
            CurrencyInUse(_) => Self::conflict("currency_in_use", detail),
            CurrencyMismatch { .. } | SignMismatch(_) => Self::by_rule("currency_mismatch", detail),
            NoPlan { .. } => Self::by_rule("no_plan", detail),
            WouldReprice { .. } => Self::conflict("would_reprice", detail),
            DamagedId { .. } => Self::invalid("damaged_id", detail),
            TooFarAhead(_) => Self::by_rule("future_date", detail),
            RefundBeforeOrder { .. } => Self::by_rule("refund_before_order", detail),
            RefundExceedsOrder { .. } => Self::by_rule("refund_exceeds_order", detail),
            RunInFuture(_) => Self::by_rule("future_date", detail),
            NotOrders(_) => Self::by_rule("not_voidable", detail),
            OrdersPaid => Self::conflict("orders_paid", detail),
            OrdersRefunded => Self::conflict("orders_refunded", detail),
        }
    }
}

impl From<Rejection> for Error {
    fn from(rejection: Rejection) -> Self {
        Self::Refused(rejection.into())
    }
}
