//! Disbursements that were paid without a bank file.

use platform::input::today;
use proto::{
    common::PageRequest,
    disbursement::{CreateExternalPaymentRequest, ExternalPayment, ExternalPaymentList},
    rpc::external_payments,
};

use crate::console::pages::prelude::*;

const PAGE: &str = "/console/bank-files/external";
const METHODS: &[(&str, &str)] = &[
    ("bank", "Paid by hand, from our bank"),
    ("processor", "Paid by another system"),
    ("offset", "Kept against the merchant's debt"),
];

pub fn routes() -> Vec<Route> {
    vec![
        get(PAGE, list),
        post(PAGE, record),
        post("/console/bank-files/external/{id}/reverse", reverse),
    ]
}

#[derive(Template)]
#[template(path = "external_payments.html")]
struct ExternalPage<'a> {
    context: &'a Context,
    form: Option<Form>,
    preview: Option<ExternalPayment>,
    payments: ExternalPaymentList,
}

fn form() -> Form {
    Form::new("Record a payment made another way", PAGE.to_owned(), "Mark them as paid")
        .explained("The pending payouts of these dates are then in no bank file.")
        .with_preview()
        .with(Input::new_id("request_id", "external"))
        .with(Input::choice("They were", "method", METHODS).wide())
        .with(Input::date("Payouts from", "from").required())
        .with(Input::date("To", "to").required())
        .with(Input::date("Paid on", "paid_on").value(&today().to_string()).required())
        .with(Input::text("Merchant (optional)", "merchant_reference"))
        .with(Input::text("Currency (optional)", "currency"))
        .with(Input::text("Note", "note").required().wide())
}

async fn list(context: Context) -> Page {
    show(&context, None).await
}

async fn show(context: &Context, preview: Option<ExternalPayment>) -> Page {
    let page = PageRequest { limit: PAGE_ROWS, cursor: context.cursor() };
    let payments =
        context.listing(context.call(external_payments::LIST_EXTERNAL_PAYMENTS, page).await)?;
    let form = context.offer("create_external_payment", form());
    context.show(ExternalPage { context, form, preview, payments })
}

async fn record(context: Context) -> Page {
    let is_preview = context.typed("preview") == "true";
    let recorded = async {
        let request =
            CreateExternalPaymentRequest { dry_run: Some(is_preview), ..context.request(&[])? };
        context.call(external_payments::CREATE_EXTERNAL_PAYMENT, request).await
    };
    match context.attempt(recorded.await) {
        Some(_) if !is_preview => go_to(&Notice::Recorded.at(PAGE)),
        receipt => show(&context, receipt.and_then(|receipt| receipt.payment)).await,
    }
}

async fn reverse(context: Context) -> Page {
    let reversed = context.call(external_payments::REVERSE_EXTERNAL_PAYMENT, context.record_id());
    match context.attempt(reversed.await) {
        Some(_) => go_to(&Notice::Reversed.at(PAGE)),
        None => list(context).await,
    }
}
