//! Merchants: the list, one merchant's page, and the changes made on it.

use askama::Template;
use axum::{
    Form, Router,
    extract::{Path, Query},
    routing::{get, post},
};
use platform::{identity::Role, page::MAX_LIMIT};
use proto::{
    common::RecordId,
    disbursement::{
        DisbursementList, ListDisbursementsRequest, ListMerchantsRequest, ListMonthlyFeesRequest,
        ListPlansRequest, Merchant, MerchantList, MonthlyFeeList, PlanList, UpdateMerchantRequest,
    },
};
use serde::Deserialize;

use super::{PAGE_ROWS, given, go_to};
use crate::{
    console::{Page, format, link, notice::Notice, visit::Visit},
    csv, streaming,
};

const LATEST_DISBURSEMENTS: u32 = 7;

pub fn routes() -> Router {
    Router::new()
        .route("/console/merchants", get(list))
        .route("/console/merchants.csv", get(download))
        .route("/console/merchants/{reference}", get(open))
        .route("/console/merchants/{reference}/terms", post(change_terms))
        .route("/console/merchants/{reference}/bank-details", post(change_bank_details))
        .route("/console/merchants/{reference}/hold", post(hold))
        .route("/console/merchants/{reference}/release", post(release))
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
    visit: &'a Visit,
    filter: Filter,
    merchants: MerchantList,
}

async fn list(visit: Visit, Query(filter): Query<Filter>) -> Page {
    let mut client = visit.permit("list_merchants").await?.merchants();
    let request = filter.request(PAGE_ROWS, visit.cursor());
    let merchants = visit.listing(client.list_merchants(request).await)?;
    visit.show(ListPage { visit: &visit, filter, merchants })
}

async fn download(visit: Visit, Query(filter): Query<Filter>) -> Page {
    let pages = streaming::pages(visit.permit("list_merchants").await?, move |session, cursor| {
        let request = filter.request(Some(MAX_LIMIT), cursor);
        async move {
            let page = session.merchants().list_merchants(request).await?.into_inner();
            Ok((page.data, page.next_cursor))
        }
    });
    csv::download("merchants.csv", pages).await
}

#[derive(Deserialize)]
struct Terms {
    frequency: String,
    minimum: String,
    mode: String,
    email: String,
}

#[derive(Deserialize)]
struct BankDetails {
    name: String,
    iban: String,
    bic: String,
}

#[derive(Default, Deserialize)]
struct Hold {
    reason: String,
}

/// The form that was sent and refused, which is shown again as it was typed.
#[derive(Default)]
struct Typed {
    terms: Option<Terms>,
    bank: Option<BankDetails>,
    hold: Option<Hold>,
}

#[derive(Template)]
#[template(path = "merchant.html")]
struct MerchantPage<'a> {
    visit: &'a Visit,
    merchant: &'a Merchant,
    typed: &'a Typed,
    terms: &'a Terms,
    bank: &'a BankDetails,
    hold: &'a Hold,
    disbursements: Option<DisbursementList>,
    plans: Option<PlanList>,
    fees: Option<MonthlyFeeList>,
}

async fn open(visit: Visit, Path(reference): Path<String>) -> Page {
    show(&visit, reference, Typed::default()).await
}

async fn show(visit: &Visit, id: String, typed: Typed) -> Page {
    let session = visit.permit("get_merchant").await?;
    let (mut merchants, mut payouts) = (session.merchants(), session.disbursements());
    let merchant = merchants.get_merchant(RecordId { id }).await?.into_inner();
    let reference = || Some(merchant.reference.clone());
    let limit = Some(MAX_LIMIT);

    let (mut disbursements, mut plans, mut fees) = (None, None, None);
    if visit.may("list_disbursements") {
        let latest = ListDisbursementsRequest {
            merchant_reference: reference(),
            limit: Some(LATEST_DISBURSEMENTS),
            newest_first: Some(true),
            ..Default::default()
        };
        disbursements = visit.attempt(payouts.list_disbursements(latest).await);
    }
    if visit.may("list_plans") {
        let all = ListPlansRequest { merchant_reference: reference(), limit, cursor: None };
        plans = visit.attempt(merchants.list_plans(all).await);
    }
    if visit.may("list_monthly_fees") {
        let all = ListMonthlyFeesRequest { merchant_reference: reference(), limit, cursor: None };
        fees = visit.attempt(payouts.list_monthly_fees(all).await);
    }

    let terms = Terms {
        frequency: merchant.disbursement_frequency.clone(),
        minimum: merchant.minimum_monthly_fee.clone(),
        mode: merchant.minimum_fee_mode.clone(),
        email: merchant.email.clone(),
    };
    let bank = BankDetails {
        name: merchant.name().into(),
        iban: merchant.iban().into(),
        bic: merchant.bic().into(),
    };
    visit.show(MerchantPage {
        visit,
        merchant: &merchant,
        typed: &typed,
        terms: typed.terms.as_ref().unwrap_or(&terms),
        bank: typed.bank.as_ref().unwrap_or(&bank),
        hold: typed.hold.as_ref().unwrap_or(&Hold::default()),
        disbursements,
        plans,
        fees,
    })
}

async fn change_terms(
    visit: Visit,
    Path(reference): Path<String>,
    Form(form): Form<Terms>,
) -> Page {
    let change = UpdateMerchantRequest {
        reference,
        disbursement_frequency: Some(form.frequency.clone()),
        minimum_monthly_fee: Some(form.minimum.trim().into()),
        minimum_fee_mode: Some(form.mode.clone()),
        email: Some(form.email.trim().into()),
        ..Default::default()
    };
    update(&visit, change, Notice::Saved, Typed { terms: Some(form), ..Typed::default() }).await
}

async fn change_bank_details(
    visit: Visit,
    Path(reference): Path<String>,
    Form(form): Form<BankDetails>,
) -> Page {
    let change = UpdateMerchantRequest {
        reference,
        name: Some(form.name.trim().into()),
        iban: Some(form.iban.trim().into()),
        bic: Some(form.bic.trim().into()),
        ..Default::default()
    };
    update(&visit, change, Notice::Saved, Typed { bank: Some(form), ..Typed::default() }).await
}

async fn hold(visit: Visit, Path(reference): Path<String>, Form(form): Form<Hold>) -> Page {
    let change = UpdateMerchantRequest {
        reference,
        on_hold: Some(true),
        hold_reason: given(&form.reason),
        ..Default::default()
    };
    update(&visit, change, Notice::Saved, Typed { hold: Some(form), ..Typed::default() }).await
}

async fn release(visit: Visit, Path(reference): Path<String>) -> Page {
    let change = UpdateMerchantRequest { reference, on_hold: Some(false), ..Default::default() };
    update(&visit, change, Notice::Released, Typed::default()).await
}

async fn update(visit: &Visit, change: UpdateMerchantRequest, done: Notice, typed: Typed) -> Page {
    let mut client = visit.permit("update_merchant").await?.merchants();
    let reference = change.reference.clone();
    match visit.attempt(client.update_merchant(change).await) {
        Some(merchant) => go_to(&done.at(&link::merchant(&merchant.reference))),
        None => show(visit, reference, typed).await,
    }
}
