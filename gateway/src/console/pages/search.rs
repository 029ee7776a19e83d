//! One box that finds a merchant, an order or a disbursement, and the page of an order.

use proto::{
    common::RecordId,
    disbursement::{DisbursementList, ListMerchantsRequest, MerchantList, Order},
    rpc::{disbursements, merchants, orders},
};
use serde::Deserialize;

use super::prelude::*;

pub fn routes() -> Vec<Route> {
    vec![get("/console/search", search), get("/console/orders/{id}", order)]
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
}

impl SearchPage<'_> {
    /// The page of each record that was found.
    fn pages(&self) -> Vec<String> {
        let merchants = self.merchants.data.iter().map(|found| link::merchant(&found.reference));
        let payouts = self.disbursements.data.iter().map(|d| link::disbursement(&d.reference));
        merchants.chain(payouts).chain(self.order.iter().map(|o| link::order(&o.id))).collect()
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
    if context.may("get_order") {
        page.order = found(context.call(orders::GET_ORDER, RecordId { id: text.into() }).await)?;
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

#[derive(Template)]
#[template(path = "order.html")]
struct OrderPage<'a> {
    context: &'a Context,
    order: Order,
}

async fn order(context: Context) -> Page {
    let order = context.call(orders::GET_ORDER, context.record_id()).await?;
    context.show(OrderPage { context: &context, order })
}
