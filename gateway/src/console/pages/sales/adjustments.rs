//! Adjustments: the list, one adjustment with its reversal, and entering one.

use platform::{identity::Role, input::quoted};
use proto::{
    disbursement::{Adjustment, AdjustmentList, CreateAdjustmentRequest, Merchant},
    rpc::orders,
};

use super::{Filter, correction, date_input, every_row, one_page, reason_input, undoing};
use crate::console::{
    pages::{merchants::open as merchant_page, prelude::*},
    unreadable,
};

/// A person chooses which way the money goes, and types no sign. A kind that starts with a minus
/// takes from the merchant.
const SIGNED_KINDS: &[(&str, &str)] = &[
    ("-fee", "A fee that we charge"),
    ("fee", "A fee that we give back"),
    ("goodwill", "Goodwill that we pay"),
    ("write_off", "A debt that we write off"),
    ("repayment", "A debt that the merchant has repaid"),
    ("opening_balance", "An opening balance that we owe"),
    ("-opening_balance", "An opening balance that the merchant owes"),
];

pub fn routes() -> Vec<Route> {
    vec![
        get("/console/adjustments", list),
        get("/console/adjustments.csv", download),
        get("/console/adjustments/{id}", open),
        post("/console/adjustments/{id}/reversal", reverse),
        post("/console/merchants/{reference}/adjustments", add),
    ]
}

#[derive(Template)]
#[template(path = "adjustments.html")]
struct ListPage<'a> {
    context: &'a Context,
    filter: Filter,
    adjustments: AdjustmentList,
}

async fn list(context: Context) -> Page {
    let filter: Filter = context.query()?;
    let request = one_page(&filter, &context);
    let adjustments = context.listing(context.call(orders::LIST_ADJUSTMENTS, request).await)?;
    context.show(ListPage { context: &context, filter, adjustments })
}

async fn download(context: Context) -> Page {
    let filter: Filter = context.query()?;
    context.csv("adjustments.csv", orders::LIST_ADJUSTMENTS, every_row(&filter)).await
}

#[derive(Template)]
#[template(path = "adjustment.html")]
struct AdjustmentPage<'a> {
    context: &'a Context,
    adjustment: Adjustment,
    reverse_form: Option<Form>,
}

async fn open(context: Context) -> Page {
    let adjustment = context.call(orders::GET_ADJUSTMENT, context.record_id()).await?;
    let action = link::adjustment(&adjustment.id) + "/reversal";
    let form = Form::new("Reverse the adjustment", action, "Reverse this adjustment")
        .explained("The same amount goes the other way. This is how a chargeback is won.");
    let reverse_form =
        context.offer("reverse_adjustment", undoing(form)).filter(|_| !adjustment.reversed);
    context.show(AdjustmentPage { context: &context, adjustment, reverse_form })
}

async fn reverse(context: Context) -> Page {
    let reversed = async { context.call(orders::REVERSE_ADJUSTMENT, correction(&context)?).await };
    match context.attempt(reversed.await) {
        Some(adjustment) => go_to(&Notice::Reversed.at(&link::adjustment(&adjustment.id))),
        None => open(context).await,
    }
}

pub fn adjustment_form(merchant: &Merchant) -> Form {
    let action = link::merchant(&merchant.reference) + "/adjustments";
    Form::new("Add an adjustment", action, "Add the adjustment")
        .explained("A refund or a chargeback is recorded on the page of its order.")
        .with(Input::hidden("currency", &merchant.currency))
        .with(Input::choice("It is", "kind", SIGNED_KINDS).wide())
        .with(Input::amount("Amount", "amount").required())
        .with(date_input("date"))
        .with(Input::new_id("id", "adjustment").shown_as("Id"))
        .with(reason_input())
}

async fn add(context: Context) -> Page {
    let merchant = ("merchant_reference", context.id());
    match context.attempt(record(&context, &context.typed("kind"), merchant).await) {
        Some(adjustment) => go_to(&Notice::Recorded.at(&link::adjustment(&adjustment.id))),
        None => merchant_page(context).await,
    }
}

/// Stores the form that was sent. `subject` is the field that the page's address gives.
pub async fn record(
    context: &Context,
    signed_kind: &str,
    subject: (&'static str, String),
) -> Result<Adjustment, Problem> {
    let kind = signed_kind.trim_start_matches('-');
    let mut request: CreateAdjustmentRequest =
        context.request(&[subject, ("kind", kind.to_owned())])?;
    if request.amount.starts_with(['-', '+']) {
        let detail = format!("type the amount {} without its sign", quoted(&request.amount));
        return Err(Problem::invalid("invalid_amount", detail));
    }
    if signed_kind.starts_with('-') {
        request.amount.insert(0, '-');
    }
    context.call(orders::CREATE_ADJUSTMENT, request).await?.adjustment.ok_or_else(unreadable)
}
