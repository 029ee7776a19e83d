//! Which orders, refunds or adjustments a list holds.

use platform::{Result, identity::Caller, input::DateRange};
use proto::disbursement::ListSalesRequest;
use sqlx::PgPool;

use crate::{
    ids::Id,
    merchants,
    spellings::{self, Record},
};

pub struct Filter {
    pub merchant_id: Option<i32>,
    pub dates: DateRange,
    /// True for what waits for a disbursement, false for what is in one.
    pub unpaid: Option<bool>,
    pub order_key: Option<String>,
    pub newest_first: bool,
}

impl Filter {
    /// A merchant's list holds only its own records.
    pub async fn parse(pool: &PgPool, caller: &Caller, request: &ListSalesRequest) -> Result<Self> {
        let mut order_id = request.order_id.clone();
        spellings::respell(pool, Record::Order, order_id.iter_mut().collect()).await?;
        let order_id = order_id.as_deref().filter(|id| !id.is_empty());
        let order_id = order_id.map(|id| Id::parse("order_id", id)).transpose()?;
        let merchant =
            merchants::scope(pool, caller, request.merchant_reference.as_deref()).await?;
        Ok(Self {
            merchant_id: merchant.map(|merchant| merchant.id),
            dates: DateRange::parse(request.from.as_deref(), request.to.as_deref())?,
            unpaid: request.unpaid,
            order_key: order_id.map(|id| id.key.to_owned()),
            newest_first: request.newest_first(),
        })
    }
}
