//! Where a merchant asks for new bank details, and sees what became of that.

use proto::{
    disbursement::{BankDetailsRequest, Merchant, NewBankDetails},
    rpc::merchants,
};

use super::prelude::*;

const PAGE: &str = "/console/merchants/{reference}/new-bank-details";

pub fn routes() -> Vec<Route> {
    vec![get(PAGE, open), post(PAGE, ask)]
}

#[derive(Template)]
#[template(path = "bank_requests.html")]
struct RequestsPage<'a> {
    context: &'a Context,
    merchant: Merchant,
    requests: Vec<BankDetailsRequest>,
    form: Option<Form>,
}

fn address(reference: &str) -> String {
    format!("{}/new-bank-details", link::merchant(reference))
}

fn form(reference: &str, merchant: &Merchant) -> Form {
    let name = Input::text("Name on the account", "name").hint("As your bank has it.");
    let account_number = Input::text("Account number", "account_number").hint("If it has no IBAN.");
    Form::new("Ask for new bank details", address(reference), "Send the request")
        .explained("Payouts go to the present account until an administrator has approved it.")
        .with(name.value(merchant.name()).required().wide())
        .with(Input::text("IBAN", "iban").wide())
        .with(Input::text("BIC (optional)", "bic").wide())
        .with(account_number)
        .with(Input::text("Bank code", "bank_code"))
}

async fn open(context: Context) -> Page {
    let merchant = context.call(merchants::GET_MERCHANT, context.record_id()).await?;
    let requests =
        context.call(merchants::LIST_BANK_DETAILS_REQUESTS, context.record_id()).await?.data;
    let form = context.offer("request_bank_details", form(&context.id(), &merchant));
    context.show(RequestsPage { context: &context, merchant, requests, form })
}

async fn ask(context: Context) -> Page {
    let asked = async {
        let details: NewBankDetails = context.request(&[("reference", context.id())])?;
        context.call(merchants::REQUEST_BANK_DETAILS, details).await
    };
    match context.attempt(asked.await) {
        Some(_) => go_to(&Notice::BankDetailsRequested.at(&address(&context.id()))),
        None => open(context).await,
    }
}
