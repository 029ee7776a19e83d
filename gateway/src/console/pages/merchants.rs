//! Merchants: the list, one merchant's page, and the changes made on it.

use platform::{identity::Role, page::MAX_LIMIT};
use proto::{
    disbursement::{
        DisbursementList, ListDisbursementsRequest, ListMerchantsRequest, ListMonthlyFeesRequest,
        ListPlansRequest, Merchant, MerchantList, MonthlyFeeList, PlanList, UpdateMerchantRequest,
    },
    rpc::{disbursements, merchants},
};
use serde::Deserialize;

use super::prelude::*;

const LATEST_DISBURSEMENTS: u32 = 7;

pub fn routes() -> Vec<Route> {
    vec![
        get("/console/merchants", list),
        get("/console/merchants.csv", download),
        get("/console/merchants/{reference}", open),
        post("/console/merchants/{reference}/terms", change),
        post("/console/merchants/{reference}/bank-details", change),
        post("/console/merchants/{reference}/hold", change),
        post("/console/merchants/{reference}/release", release),
    ]
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Filter {
    search: String,
    status: String,
}

impl Filter {
    fn request(&self, limit: Option<u32>, cursor: Option<String>) -> ListMerchantsRequest {
        let on_hold = given(&self.status).map(|status| status == "on_hold");
        ListMerchantsRequest { search: given(&self.search), on_hold, limit, cursor }
    }
}

#[derive(Template)]
#[template(path = "merchants.html")]
struct ListPage<'a> {
    context: &'a Context,
    filter: Filter,
    merchants: MerchantList,
}

async fn list(context: Context) -> Page {
    let filter: Filter = context.query()?;
    let request = filter.request(PAGE_ROWS, context.cursor());
    let merchants = context.listing(context.call(merchants::LIST_MERCHANTS, request).await)?;
    context.show(ListPage { context: &context, filter, merchants })
}

async fn download(context: Context) -> Page {
    let filter: Filter = context.query()?;
    context.csv("merchants.csv", merchants::LIST_MERCHANTS, filter.request(None, None)).await
}

#[derive(Template)]
#[template(path = "merchant.html")]
struct MerchantPage<'a> {
    context: &'a Context,
    merchant: &'a Merchant,
    terms_form: Option<Form>,
    bank_form: Option<Form>,
    hold_form: Option<Form>,
    disbursements: Option<DisbursementList>,
    plans: Option<PlanList>,
    fees: Option<MonthlyFeeList>,
}

async fn open(context: Context) -> Page {
    let merchant = context.call(merchants::GET_MERCHANT, context.record_id()).await?;
    let reference = || Some(merchant.reference.clone());
    let limit = Some(MAX_LIMIT);

    let (mut disbursements, mut plans, mut fees) = (None, None, None);
    if context.may("list_disbursements") {
        let latest = ListDisbursementsRequest {
            merchant_reference: reference(),
            limit: Some(LATEST_DISBURSEMENTS),
            newest_first: Some(true),
            ..Default::default()
        };
        disbursements =
            context.attempt(context.call(disbursements::LIST_DISBURSEMENTS, latest).await);
    }
    if context.may("list_plans") {
        let all = ListPlansRequest { merchant_reference: reference(), limit, cursor: None };
        plans = context.attempt(context.call(merchants::LIST_PLANS, all).await);
    }
    if context.may("list_monthly_fees") {
        let all = ListMonthlyFeesRequest { merchant_reference: reference(), limit, cursor: None };
        fees = context.attempt(context.call(disbursements::LIST_MONTHLY_FEES, all).await);
    }

    let offer = |form| context.offer("update_merchant", form);
    context.show(MerchantPage {
        context: &context,
        merchant: &merchant,
        terms_form: offer(terms_form(&merchant)),
        bank_form: offer(bank_form(&merchant)).filter(|_| context.role() == Role::Admin),
        hold_form: offer(hold_form(&merchant)).filter(|_| !merchant.on_hold),
        disbursements,
        plans,
        fees,
    })
}

fn terms_form(merchant: &Merchant) -> Form {
    let frequencies = &[("DAILY", "Daily"), ("WEEKLY", "Weekly")];
    let modes = &[("record", "Invoiced"), ("deduct", "Deducted")];
    Form::new("Change the terms", link::merchant(&merchant.reference) + "/terms", "Save the terms")
        .explained("Days already run stay as they are.")
        .with(Input::hidden("currency", &merchant.currency))
        .with(
            Input::choice("Paid", "disbursement_frequency", frequencies)
                .value(&merchant.disbursement_frequency),
        )
        .with(
            Input::amount("Monthly minimum", "minimum_monthly_fee")
                .value(&merchant.minimum_monthly_fee)
                .required(),
        )
        .with(
            Input::choice("A shortfall is", "minimum_fee_mode", modes)
                .value(&merchant.minimum_fee_mode),
        )
        .with(Input::text("Email", "email").value(&merchant.email).wide())
}

fn bank_form(merchant: &Merchant) -> Form {
    let action = link::merchant(&merchant.reference) + "/bank-details";
    Form::new("Change the bank details", action, "Save the bank details")
        .explained("The change goes in the audit log.")
        .with(Input::text("Name on the account", "name").value(merchant.name()).wide())
        .with(Input::text("IBAN", "iban").value(merchant.iban()).wide())
        .with(Input::text("BIC (optional)", "bic").value(merchant.bic()).wide())
}

fn hold_form(merchant: &Merchant) -> Form {
    Form::new("Hold payouts", link::merchant(&merchant.reference) + "/hold", "Put on hold")
        .dangerous()
        .with(Input::hidden("on_hold", "true"))
        .with(Input::text("Reason", "hold_reason").hint("The merchant can read this.").wide())
}

async fn change(context: Context) -> Page {
    match context.attempt(context.request(&[("reference", context.id())])) {
        Some(change) => update(context, change, Notice::Saved).await,
        None => open(context).await,
    }
}

async fn release(context: Context) -> Page {
    let change = UpdateMerchantRequest {
        reference: context.id(),
        on_hold: Some(false),
        ..Default::default()
    };
    update(context, change, Notice::Released).await
}

async fn update(context: Context, change: UpdateMerchantRequest, done: Notice) -> Page {
    match context.attempt(context.call(merchants::UPDATE_MERCHANT, change).await) {
        Some(merchant) => go_to(&done.at(&link::merchant(&merchant.reference))),
        None => open(context).await,
    }
}
