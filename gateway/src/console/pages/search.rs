//! One box that finds a merchant, an order, a refund, an adjustment or a disbursement.

use proto::{
    common::RecordId,
    disbursement::{
        AdjustmentList, DisbursementList, ListMerchantsRequest, MerchantList, Order, RefundList,
    },
    rpc::{disbursements, merchants, orders},
};
use serde::Deserialize;

use super::prelude::*;

pub fn routes() -> Vec<Route> {
    vec![get("/console/search", search)]
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Search {
    q: String,
}

#[derive(Template)]
#[template(path = "search.html")]
struct SearchPage<'a> {
    context: &'a Context,
    text: &'a str,
    merchants: MerchantList,
    disbursements: DisbursementList,
    order: Option<Order>,
    refunds: RefundList,
    adjustments: AdjustmentList,
}

impl SearchPage<'_> {
    /// The page of each record that was found.
    fn pages(&self) -> Vec<String> {
        let mut pages = Vec::new();
        pages.extend(self.merchants.data.iter().map(|it| link::merchant(&it.reference)));
        pages.extend(self.disbursements.data.iter().map(|it| link::disbursement(&it.reference)));
        pages.extend(self.order.iter().map(|it| link::order(&it.id)));
        pages.extend(self.refunds.data.iter().map(|it| link::refund(&it.id)));
        pages.extend(self.adjustments.data.iter().map(|it| link::adjustment(&it.id)));
        pages
    }
}

async fn search(context: Context) -> Page {
    let Search { q } = context.query()?;
    let text = q.trim();
    let mut page = SearchPage {
        context: &context,
        text,
        merchants: MerchantList::default(),
        disbursements: DisbursementList::default(),
        order: None,
        refunds: RefundList::default(),
        adjustments: AdjustmentList::default(),
    };
    if text.is_empty() {
        return context.show(page);
    }
    if context.may("list_merchants") {
        let search = Some(text.to_owned());
        let request = ListMerchantsRequest { search, limit: PAGE_ROWS, ..Default::default() };
        let answer = context.call(merchants::LIST_MERCHANTS, request).await;
        page.merchants = found(answer)?.unwrap_or_default();
    }
    if context.may("get_disbursement") {
        let id = RecordId { id: text.to_uppercase() };
        let answer = context.call(disbursements::GET_DISBURSEMENT, id).await;
        page.disbursements.data.extend(found(answer)?);
    }
    let id = || RecordId { id: text.to_owned() };
    if context.may("get_order") {
        page.order = found(context.call(orders::GET_ORDER, id()).await)?;
    }
    if context.may("get_refund") {
        page.refunds.data.extend(found(context.call(orders::GET_REFUND, id()).await)?);
    }
    if context.may("get_adjustment") {
        page.adjustments.data.extend(found(context.call(orders::GET_ADJUSTMENT, id()).await)?);
    }
    match page.pages().as_slice() {
        [only] => go_to(only),
        _ => context.show(page),
    }
}

/// Text that no record could have as its id finds nothing, and is no error.
fn found<T>(answer: Result<T, Problem>) -> Result<Option<T>, Problem> {
    match answer {
        Err(problem) if problem.is_bad_input_or_unknown() => Ok(None),
        answer => answer.map(Some),
    }
}
