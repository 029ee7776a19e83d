//! Where payouts stand, and what needs a person.

use jiff::Timestamp;
use money::Currency;
use platform::{Result, db::Sql, input, page::Page};
use proto::disbursement as wire;
use sqlx::PgPool;

use super::store;
use crate::{
    bank::restore,
    database::{self, minor_units},
    payouts::{runs::summary, schedule::DailyRun},
};

pub async fn get(
    pool: &PgPool,
    daily_run: Option<DailyRun>,
    now: Timestamp,
) -> Result<wire::Overview> {
    let mut snapshot = database::begin_snapshot_by_index(pool).await?;
    let counts = store::counts(&mut snapshot, input::utc_date(now)).await?;
    let owed = store::owed(&mut snapshot).await?;
    let show = |(Sql(currency), count, sum): (Sql<Currency>, i64, _)| wire::Owed {
        currency: currency.to_string(),
        disbursements: count.unsigned_abs(),
        amount: currency.format(minor_units(sum)),
    };
    let latest = Page { after: None, limit: 1 };
    Ok(wire::Overview {
        last_run: summary::list(&mut snapshot, latest, true).await?.data.pop(),
        next_run_at: daily_run.map(|daily_run| daily_run.next_run_at(now).to_string()),
        owed: owed.into_iter().map(show).collect(),
        merchants: counts.merchants.unsigned_abs(),
        merchants_behind: counts.behind.unsigned_abs(),
        merchants_on_hold: counts.on_hold.unsigned_abs(),
        merchants_without_iban: counts.without_iban.unsigned_abs(),
        returned_disbursements: counts.returned.unsigned_abs(),
        open_bank_files: counts.open_bank_files.unsigned_abs(),
        pending_postings: counts.pending_postings.unsigned_abs(),
        unmatched_bank_entries: counts.unmatched_entries.unsigned_abs(),
        open_bank_alerts: counts.open_alerts.unsigned_abs(),
        restored: restore::is_unconfirmed(&mut snapshot).await?,
    })
}
