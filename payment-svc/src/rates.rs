//! Exchange rates, pushed by an admin or fetched from a feed.

pub mod ecb;
pub(crate) mod feed;
pub mod rules;
pub(crate) mod store;

use std::collections::BTreeMap;

use jiff::{SignedDuration, Timestamp};
use money::Currency;
use platform::{Result, audit::Entry, identity::Caller};
use sqlx::PgPool;

use self::rules::{Price, StoredRate};
use crate::rejection::Rejection;

/// How far the clock of whoever dates a rate may be ahead of ours.
const CLOCK_SKEW: SignedDuration = SignedDuration::from_secs(2);

/// Prices of one base currency at one time.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct RateSheet {
    pub base: Currency,
    pub prices: BTreeMap<Currency, Price>,
    pub as_of: Timestamp,
}

/// Stores the prices that are no older than the stored ones, and audits those that changed.
pub(crate) async fn put(
    pool: &PgPool,
    actor: &Caller,
    mut sheet: RateSheet,
    now: Timestamp,
) -> Result<()> {
    if sheet.as_of.duration_since(now) > CLOCK_SKEW {
        return Err(Rejection::FutureRate(sheet.as_of).into());
    }
    sheet.as_of = sheet.as_of.min(now);
    let mut transaction = pool.begin().await?;
    let mut before = store::lock(&mut transaction, sheet.base).await?;
    let changed = store::keep_newer(&mut transaction, &sheet).await?;
    if !changed.is_empty() {
        let prices: Vec<_> =
            changed.iter().map(|rate| format!("{} {}", rate.currency, rate.price)).collect();
        let detail = format!("as of {}: {}", sheet.as_of, prices.join(", "));
        before.retain(|old| changed.iter().any(|new| new.currency == old.currency));
        Entry::new("rates.changed", sheet.base)
            .detail(detail)
            .before(&by_currency(&before))
            .after(&by_currency(&changed))
            .record(&mut transaction, actor)
            .await?;
    }
    Ok(transaction.commit().await?)
}

fn by_currency(rates: &[StoredRate]) -> BTreeMap<&'static str, String> {
    rates.iter().map(|rate| (rate.currency.code(), rate.price.to_string())).collect()
}
