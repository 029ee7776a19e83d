//! Merchants: the list, one merchant's page, and the changes made on it.

mod forms;
mod obstacles;

use jiff::civil::Weekday;
use platform::{identity::Role, page::MAX_LIMIT};
use proto::{
    disbursement::{
        CreateMerchantRequest, DisbursementList, ListDisbursementsRequest, ListMerchantsRequest,
        ListMonthlyFeesRequest, Merchant, MerchantBalance, MerchantList, MonthlyFeeList, PlanList,
        UpdateMerchantRequest,
    },
    rpc::{disbursements, merchants},
};
use serde::Deserialize;

use super::{plans, prelude::*, sales};

const LATEST_DISBURSEMENTS: u32 = 7;

pub fn routes() -> Vec<Route> {
    vec![
        get("/console/merchants", list),
        post("/console/merchants", add),
        get("/console/merchants.csv", download),
        get("/console/merchants/{reference}", open),
        post("/console/merchants/{reference}/terms", change),
        post("/console/merchants/{reference}/reserve", change),
        post("/console/merchants/{reference}/vat", change),
        post("/console/merchants/{reference}/identity", change),
        post("/console/merchants/{reference}/bank-details", change),
        post("/console/merchants/{reference}/hold", change),
        post("/console/merchants/{reference}/release", lift_hold),
        post("/console/merchants/{reference}/release-reserve", release_reserve),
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
    add_form: Option<Form>,
}

async fn list(context: Context) -> Page {
    let filter: Filter = context.query()?;
    let request = filter.request(PAGE_ROWS, context.cursor());
    let merchants = context.listing(context.call(merchants::LIST_MERCHANTS, request).await)?;
    let add_form = context.offer("create_merchant", forms::new_merchant());
    context.show(ListPage { context: &context, filter, merchants, add_form })
}

async fn add(context: Context) -> Page {
    let added = async {
        let request: CreateMerchantRequest = context.request(&[])?;
        context.call(merchants::CREATE_MERCHANT, request).await
    };
    match context.attempt(added.await) {
        Some(merchant) => go_to(&Notice::Saved.at(&link::merchant(&merchant.reference))),
        None => list(context).await,
    }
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
    balance: Option<MerchantBalance>,
    disbursements: Option<DisbursementList>,
    plans: Option<PlanList>,
    fees: Option<MonthlyFeeList>,
}

/// The forms of each card, as far as this person may use them.
impl MerchantPage<'_> {
    fn is_own(&self) -> bool {
        self.context.role() == Role::Merchant
    }

    fn obstacles(&self) -> Vec<obstacles::Obstacle> {
        obstacles::of(self.merchant, self.balance.as_ref())
    }

    fn terms_forms(&self) -> Vec<Form> {
        let merchant = self.merchant;
        self.changes(vec![forms::terms(merchant), forms::reserve(merchant), forms::vat(merchant)])
    }

    fn payment_forms(&self) -> Vec<Form> {
        let mut changes = Vec::new();
        if self.context.role() == Role::Admin {
            changes.push(forms::bank_details(self.merchant));
        }
        if !self.merchant.on_hold {
            changes.push(forms::hold(self.merchant));
        }
        let mut offered = self.changes(changes);
        if self.balance.as_ref().is_some_and(|balance| !format::is_zero(&balance.in_reserve)) {
            let release = forms::release_reserve(self.merchant);
            offered.extend(self.context.offer("release_reserve", release));
        }
        offered
    }

    fn identity_forms(&self) -> Vec<Form> {
        self.changes(vec![forms::identity(self.merchant)])
    }

    fn sales_forms(&self) -> Vec<Form> {
        let order = self.context.offer("create_order", sales::order_form(self.merchant));
        let adjustment = sales::adjustment_form(self.merchant);
        order.into_iter().chain(self.context.offer("create_adjustment", adjustment)).collect()
    }

    fn changes(&self, forms: Vec<Form>) -> Vec<Form> {
        forms.into_iter().filter_map(|form| self.context.offer("update_merchant", form)).collect()
    }

    /// Such as `Weekly on Monday` or `Monthly on day 15`.
    fn schedule(&self) -> String {
        let frequency = format::words(&self.merchant.disbursement_frequency);
        let Some(day) = self.merchant.payout_day else { return frequency };
        let weekday =
            i8::try_from(day).ok().and_then(|day| Weekday::from_monday_one_offset(day).ok());
        match weekday {
            Some(weekday) if frequency == "Weekly" => format!("Weekly on {weekday:?}"),
            _ => format!("{frequency} on day {day}"),
        }
    }

    /// The details of identity that are set, each with its label.
    fn identity(&self) -> Vec<(&'static str, &str)> {
        let details = forms::identity_details(self.merchant).into_iter();
        details.map(|(label, _, value)| (label, value)).filter(|(_, it)| !it.is_empty()).collect()
    }
}

pub(super) async fn open(context: Context) -> Page {
    let merchant = context.call(merchants::GET_MERCHANT, context.record_id()).await?;
    let reference = || Some(merchant.reference.clone());
    let limit = Some(MAX_LIMIT);

    let (mut balance, mut disbursements, mut plans, mut fees) = (None, None, None, None);
    if context.may("get_merchant_balance") {
        balance = context.attempt(context.call(merchants::GET_BALANCE, context.record_id()).await);
    }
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
    if context.may("list_merchant_plans") {
        plans = context.attempt(plans::of_merchant(&context, &merchant.reference).await);
    }
    if context.may("list_monthly_fees") {
        let all = ListMonthlyFeesRequest { merchant_reference: reference(), limit, cursor: None };
        fees = context.attempt(context.call(disbursements::LIST_MONTHLY_FEES, all).await);
    }
    let merchant = &merchant;
    context.show(MerchantPage { context: &context, merchant, balance, disbursements, plans, fees })
}

async fn change(context: Context) -> Page {
    let change = context.request::<UpdateMerchantRequest>(&[("reference", context.id())]);
    let Some(mut change) = context.attempt(change) else { return open(context).await };
    // The form still holds the day of the frequency that is given up.
    if change.disbursement_frequency() == "DAILY" {
        change.payout_day = None;
    }
    update(context, change, Notice::Saved).await
}

async fn lift_hold(context: Context) -> Page {
    let one_hold = given(&context.typed("lift_hold"));
    let change = UpdateMerchantRequest {
        reference: context.id(),
        on_hold: one_hold.is_none().then_some(false),
        lift_hold: one_hold,
        ..Default::default()
    };
    update(context, change, Notice::Released).await
}

async fn update(context: Context, change: UpdateMerchantRequest, done: Notice) -> Page {
    match context.attempt(context.call(merchants::UPDATE_MERCHANT, change).await) {
        Some(merchant) => {
            let is_in_file = !merchant.unpaid_bank_files.is_empty();
            let notice = if is_in_file { Notice::SavedAfterFile } else { done };
            go_to(&notice.at(&link::merchant(&merchant.reference)))
        }
        None => open(context).await,
    }
}

async fn release_reserve(context: Context) -> Page {
    match context.attempt(context.call(merchants::RELEASE_RESERVE, context.record_id()).await) {
        Some(_) => go_to(&Notice::ReserveReleased.at(&link::merchant(&context.id()))),
        None => open(context).await,
    }
}
