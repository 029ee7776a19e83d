//! The ways in which a well-formed request or row is turned down.

use std::str::FromStr;

use jiff::civil::Date;
use money::{AmountError, Currency};
use platform::{Error, error::Refusal, input::quoted};
use rules::{contract::BadTerm, correction::Forbidden, item::Kind};
use strum::VariantNames;

#[derive(Debug, Clone, thiserror::Error)]
pub enum Rejection {
    #[error("there is no merchant {}", quoted(.0))]
    UnknownMerchant(String),
    #[error("there is no order {}", quoted(.0))]
    UnknownOrder(String),
    #[error("there is no refund {}", quoted(.0))]
    UnknownRefund(String),
    #[error("there is no adjustment {}", quoted(.0))]
    UnknownAdjustment(String),
    #[error("there is no plan {}", quoted(.0))]
    UnknownPlan(String),
    #[error("there is no disbursement {}", quoted(.0))]
    UnknownDisbursement(String),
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
    #[error("the ingest role may send orders and refunds; an operator must book a chargeback")]
    AdjustmentNeedsStaff,
    #[error(
        "hold_reason, hold_note or hold_locked is given, but the merchant is not on hold; send on_hold: true with it"
    )]
    ReasonWithoutHold,
    #[error("only an admin may lock a hold, or change or lift one that is locked")]
    HoldLocked,
    #[error(
        "the merchant has orders, plans, adjustments or fees in {0}, so its currency cannot change"
    )]
    CurrencyInUse(Currency),
    #[error("the currency is given as {}, but the merchant's is {expected}", quoted(given))]
    CurrencyMismatch { given: String, expected: Currency },
    #[error("the amount has the sign of another currency than the merchant's, which is {0}")]
    SignMismatch(Currency),
    #[error("no price plan for {currency} is in force on {day}; an admin must add one first")]
    NoPlan { currency: Currency, day: Date },
    #[error(
        "the plan would reprice the stored orders of {} dated {day}; the first effective_from \
         that would be accepted is {accepted_from}",
        quoted(merchant)
    )]
    WouldReprice { merchant: String, day: Date, accepted_from: Date },
    #[error("plan {0} has priced orders, so it cannot be withdrawn; add one that follows it")]
    PlanInUse(i32),
    #[error("the built-in plan cannot be withdrawn; add a default plan that follows it")]
    BuiltInPlan,
    #[error(transparent)]
    BadTerm(#[from] BadTerm),
    #[error(transparent)]
    Forbidden(#[from] Forbidden),
    #[error("created_at {day} is after the merchant's ends_on, which is {ends_on}")]
    MerchantEnded { day: Date, ends_on: Date },
    #[error("order_id is empty, and a chargeback must name its order")]
    ChargebackWithoutOrder,
    #[error("order_id {} is an order of another merchant", quoted(.0))]
    OrderOfAnother(String),
    #[error("the payout of {date} {}; cancel an order of it", AmountError::TooLarge(*currency))]
    PayoutTooLarge { date: Date, currency: Currency },
    #[error("with this order, the payout of {date} {}", AmountError::TooLarge(*currency))]
    NoRoomInPayout { date: Date, currency: Currency },
    #[error(
        "{field} {} is a number that a spreadsheet rounded to scientific notation; export the \
         column as text",
        quoted(id)
    )]
    DamagedId { field: &'static str, id: String },
    #[error("{field} {day} is more than {days} days ahead")]
    TooFarAhead { field: &'static str, day: Date, days: i32 },
    #[error("through {0} is in the future, which only a dry run may reach")]
    RunInFuture(Date),
    #[error("the run would differ from its preview, so nothing was run; look at a new preview")]
    RunPreviewChanged,
    #[error(
        "an order with this merchant, date and amount is stored with an id, so this row may be the \
         same one. Send the file with its ids, or with append=true if these are other orders"
    )]
    StoredWithId,
    #[error(
        "{0} of this order was refunded by a running total, which may include this refund. If it \
         is another, send the row alone with append=true"
    )]
    InRunningTotal(String),
    #[error("the id {} is on line {line} too, which differs only in columns not read", quoted(id))]
    RepeatedId { id: String, line: u32 },
    #[error("refunded {refunded} is more than the order's amount of {amount}")]
    RefundedAboveAmount { refunded: String, amount: String },
    #[error("only an import of orders, refunds or adjustments can be voided, not one of {0}")]
    NotOfSales(String),
    #[error("some of the import's refunds or adjustments are paid out; reverse them instead")]
    CorrectionsPaid,
    #[error("some of the import's refunds or adjustments are reversed, so it cannot be voided")]
    CorrectionsReversed,
    #[error(
        "the later import {0} counted some of these rows as duplicates, and would lose them. Void \
         with confirm, and then send that file again if its rows are right"
    )]
    CountedByLaterImport(String),
    #[error("some of the import's orders are paid out, so it cannot be voided")]
    OrdersPaid,
    #[error("some of the import's orders have a refund or an adjustment, so it cannot be voided")]
    OrdersRefunded,
}

impl From<Rejection> for Refusal {
    fn from(rejection: Rejection) -> Self {
        use Rejection::*;
        let detail = rejection.to_string();
        match rejection {
            UnknownMerchant(_) => Self::not_found("unknown_merchant", detail),
            UnknownOrder(_) => Self::not_found("unknown_order", detail),
            UnknownRefund(_) => Self::not_found("unknown_refund", detail),
            UnknownAdjustment(_) => Self::not_found("unknown_adjustment", detail),
            UnknownPlan(_) => Self::not_found("unknown_plan", detail),
            UnknownDisbursement(_) => Self::not_found("unknown_disbursement", detail),
            UnknownRun(_) => Self::not_found("unknown_run", detail),
            UnknownImport(_) => Self::not_found("unknown_import", detail),
            MerchantExists(_) => Self::conflict("merchant_exists", detail),
            Conflict { .. } => Self::conflict("conflict", detail),
            BankDetailsNeedAdmin | AdjustmentNeedsStaff => Self::forbidden("forbidden", detail),
            HoldLocked => Self::forbidden("hold_locked", detail),
            ReasonWithoutHold => Self::invalid("missing_value", detail),
            CurrencyInUse(_) => Self::conflict("currency_in_use", detail),
            CurrencyMismatch { .. } | SignMismatch(_) => Self::by_rule("currency_mismatch", detail),
            NoPlan { .. } => Self::by_rule("no_plan", detail),
            WouldReprice { .. } => Self::conflict("would_reprice", detail),
            DamagedId { .. } => Self::invalid("damaged_id", detail),
            PlanInUse(_) | BuiltInPlan => Self::conflict("plan_in_use", detail),
            BadTerm(term) => invalid_field(term.field, detail),
            Forbidden(forbidden) => refusal_of(&forbidden, detail),
            MerchantEnded { .. } => Self::by_rule("merchant_ended", detail),
            ChargebackWithoutOrder => Self::invalid("missing_value", detail),
            OrderOfAnother(_) => Self::by_rule("order_of_another_merchant", detail),
            PayoutTooLarge { .. } | NoRoomInPayout { .. } => {
                Self::by_rule("amount_too_large", detail)
            }
            TooFarAhead { .. } => Self::by_rule("future_date", detail),
            RunPreviewChanged => Self::conflict("preview_changed", detail),
            RunInFuture(_) => Self::by_rule("future_date", detail),
            StoredWithId | InRunningTotal(_) => Self::conflict("possible_duplicate", detail),
            RepeatedId { .. } => Self::conflict("repeated_id", detail),
            RefundedAboveAmount { .. } => Self::by_rule("refund_exceeds_order", detail),
            NotOfSales(_) => Self::by_rule("not_voidable", detail),
            CorrectionsPaid => Self::conflict("corrections_paid", detail),
            CorrectionsReversed => Self::conflict("corrections_reversed", detail),
            CountedByLaterImport(_) => Self::conflict("confirmation_needed", detail),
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

fn refusal_of(forbidden: &Forbidden, detail: String) -> Refusal {
    match forbidden {
        Forbidden::OrderCancelled(_) => Refusal::conflict("order_cancelled", detail),
        Forbidden::OrderCorrected => Refusal::conflict("order_refunded", detail),
        Forbidden::BeforeOrder { kind: Kind::Refund, .. } => {
            Refusal::by_rule("refund_before_order", detail)
        }
        Forbidden::BeforeOrder { .. } => Refusal::by_rule("before_order", detail),
        Forbidden::BeforeOriginal { .. } => Refusal::by_rule("before_original", detail),
        Forbidden::MoreThanOrder { kind: Kind::Refund, .. } => {
            Refusal::by_rule("refund_exceeds_order", detail)
        }
        Forbidden::MoreThanOrder { .. } => Refusal::by_rule("chargeback_exceeds_order", detail),
        Forbidden::MoreThanDebt { .. } => Refusal::by_rule("write_off_exceeds_debt", detail),
        Forbidden::WrongSign { .. } => Refusal::invalid("invalid_amount", detail),
    }
}

/// Its code is `invalid_` and then the field's name.
pub fn invalid_field(field: &str, detail: String) -> Refusal {
    Refusal { code: format!("invalid_{field}").into(), ..Refusal::invalid("", detail) }
}

pub fn not_one_of(field: &str, text: &str, words: &[&str]) -> Refusal {
    invalid_field(field, format!("{field} {} is not one of: {}", quoted(text), words.join(", ")))
}

/// A field that holds one of a few words, in either case.
pub fn word<T: FromStr + VariantNames>(field: &str, text: &str) -> Result<T, Refusal> {
    text.parse().map_err(|_| not_one_of(field, text, T::VARIANTS))
}
