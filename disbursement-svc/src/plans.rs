//! Price plans: how commission is charged from a date on. Adding or withdrawing one looks at
//! stored orders, and so is in `sales::plan_changes`.

pub mod examples;
pub mod listing;
pub mod proposal;
pub mod store;
pub mod wire;

use std::sync::Arc;

use foldhash::HashMap;
use jiff::civil::Date;
use money::Currency;
use platform::{Error, Result};
use rules::pricing::{Plan, PriceList};
use sqlx::PgExecutor;

use crate::rejection::Rejection;

/// Plans that stored rows refer to.
#[derive(Debug, Default)]
pub struct Plans(HashMap<i32, Plan>);

impl Plans {
    pub async fn load(database: impl PgExecutor<'_>, mut ids: Vec<i32>) -> Result<Self> {
        ids.sort_unstable();
        ids.dedup();
        let plans = store::by_ids(database, &ids).await?;
        Ok(Self(plans.into_iter().map(|plan| (plan.id, plan)).collect()))
    }

    pub fn get(&self, id: i32) -> Result<&Plan> {
        self.0.get(&id).ok_or_else(|| Error::internal(format!("plan {id} is missing")))
    }
}

/// The plan that prices a merchant's orders of that day.
pub fn in_force(
    prices: &PriceList,
    merchant_id: i32,
    currency: Currency,
    day: Date,
) -> Result<&Arc<Plan>, Rejection> {
    prices.in_force(merchant_id, currency, day).ok_or(Rejection::NoPlan { currency, day })
}
