//! One box that finds a merchant, an order or a disbursement, and the page of an order.

use askama::Template;
use axum::{
    Router,
    extract::{Path, Query},
    routing::get,
};
use proto::{
    common::RecordId,
    disbursement::{DisbursementList, ListMerchantsRequest, MerchantList, Order},
};
use serde::Deserialize;
use tonic::{Code, Status};

use super::{PAGE_ROWS, go_to};
use crate::console::{Page, format, link, visit::Visit};

pub fn routes() -> Router {
    Router::new().route("/console/search", get(search)).route("/console/orders/{id}", get(order))
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Search {
    q: String,
}

#[derive(Template)]
#[template(path = "search.html")]
struct SearchPage<'a> {
    visit: &'a Visit,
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

async fn search(visit: Visit, Query(Search { q }): Query<Search>) -> Page {
    let text = q.trim();
    let (merchants, disbursements) = Default::default();
    let mut page = SearchPage { visit: &visit, text, merchants, disbursements, order: None };
    if text.is_empty() {
        return visit.show(page);
    }
    if let Some(session) = visit.session_if("list_merchants") {
        let search = Some(text.to_owned());
        let request = ListMerchantsRequest { search, limit: PAGE_ROWS, ..Default::default() };
        let answer = session.merchants().list_merchants(request).await;
        page.merchants = found(answer)?.unwrap_or_default();
    }
    if let Some(session) = visit.session_if("get_disbursement") {
        let id = RecordId { id: text.to_uppercase() };
        let answer = session.disbursements().get_disbursement(id).await;
        page.disbursements.data.extend(found(answer)?);
    }
    if let Some(session) = visit.session_if("get_order") {
        page.order = found(session.orders().get_order(RecordId { id: text.into() }).await)?;
    }
    match page.pages().as_slice() {
        [only] => go_to(only),
        _ => visit.show(page),
    }
}

/// Text that no record could have as its id finds nothing, and is no error.
fn found<T>(answer: Result<tonic::Response<T>, Status>) -> Result<Option<T>, Status> {
    match answer {
        Ok(record) => Ok(Some(record.into_inner())),
        Err(status) if matches!(status.code(), Code::NotFound | Code::InvalidArgument) => Ok(None),
        Err(status) => Err(status),
    }
}

#[derive(Template)]
#[template(path = "order.html")]
struct OrderPage<'a> {
    visit: &'a Visit,
    order: Order,
}

async fn order(visit: Visit, Path(id): Path<String>) -> Page {
    let mut client = visit.permit("get_order").await?.orders();
    let order = client.get_order(RecordId { id }).await?.into_inner();
    visit.show(OrderPage { visit: &visit, order })
}
