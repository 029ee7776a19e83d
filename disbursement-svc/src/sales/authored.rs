//! Single orders and refunds, shown as entries of the audit log. They name their own authors.

mod store;

use jiff::Timestamp;
use platform::{
    Error, Result,
    audit::Filter,
    identity::{Caller, DISBURSEMENT_SVC},
    page::Page,
};
use proto::{
    common::{AuditEntry, AuditLogRequest, AuditPage, PlacedAuditEntry},
    disbursement::authored_sales_server::AuthoredSales,
};
use serde_json::json;
use sqlx::PgPool;
use tonic::{Request, Response};

use self::store::Sale;
use super::lots::lines;
use crate::access::Reply;

const ORDER_CREATED: &str = "order.created";
const REFUND_CREATED: &str = "refund.created";

/// When a sale was entered, and what tells it from others of that time.
type Position = (Timestamp, String);

pub struct AuthoredService {
    pub pool: PgPool,
}

#[tonic::async_trait]
impl AuthoredSales for AuthoredService {
    async fn list_authored_sales(&self, request: Request<AuditLogRequest>) -> Reply<AuditPage> {
        Caller::admin(&request)?;
        let query = request.into_inner();
        let page = Page::<Position>::new(query.limit, query.cursor.as_deref())?;
        let mut sales = store::page(&self.pool, &Filter::parse(&query)?, &page).await?;
        let has_more = sales.len() > page.limit;
        sales.truncate(page.limit);
        let entries = sales.into_iter().map(as_entry).collect::<Result<_>>()?;
        Ok(Response::new(AuditPage { entries, has_more }))
    }
}

fn as_entry(sale: Sale) -> Result<PlacedAuditEntry> {
    let (action, id) = match (sale.refund_id, &sale.lines) {
        (Some(id), _) => (REFUND_CREATED, id),
        (None, stored) => {
            let order = lines::decode(stored.as_deref().unwrap_or_default())?.pop();
            let order = order.ok_or_else(|| Error::internal("a lot has no order"))?;
            (ORDER_CREATED, order.id.to_owned())
        }
    };
    let Sale { currency, merchant_reference, .. } = sale;
    let amount = currency.format(sale.amount);
    let mut values = json!({
        "merchant_reference": merchant_reference,
        "amount": amount,
        "currency": currency.code(),
        "created_at": *sale.day,
    });
    if let Some(order_id) = sale.order_id {
        values["order_id"] = order_id.into();
    }
    let entry = AuditEntry {
        service: DISBURSEMENT_SVC.to_owned(),
        at: sale.entered_at.to_string(),
        actor: sale.author,
        action: action.to_owned(),
        subject: id,
        detail: format!("{amount} {currency} of {merchant_reference}"),
        after: Some(values.to_string()),
        ..AuditEntry::default()
    };
    let position = json!([*sale.entered_at, sale.tiebreak]).to_string();
    Ok(PlacedAuditEntry { entry: Some(entry), position })
}
