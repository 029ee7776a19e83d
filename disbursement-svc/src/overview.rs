//! Where payouts stand, and what needs a person.

use jiff::Timestamp;
use money::Currency;
use platform::{Result, db::Sql, input, page::Page};
use proto::disbursement as wire;
use rust_decimal::Decimal;

use crate::{
    app::App,
    report::format_sum,
    run::{MAX_DAYS_BEHIND, summary},
};

#[derive(sqlx::FromRow)]
struct Counts {
    merchants: i64,
    behind: i64,
    on_hold: i64,
    without_iban: i64,
    returned: i64,
    open_bank_files: i64,
    pending_postings: i64,
}

pub async fn get(app: &App, now: Timestamp) -> Result<wire::Overview> {
    let mut connection = app.pool.acquire().await?;
    let counts: Counts = sqlx::query_as(
        "select count(*) merchants,
                count(*) filter (where $1 - greatest(live_on, run_through) > $2) behind,
                count(*) filter (where on_hold) on_hold,
                count(*) filter (where iban is null and id in (
                    select distinct merchant_id from disbursements where status = 'pending'))
                    without_iban,
                (select count(*) from disbursements where status = 'returned') returned,
                (select count(*) from bank_files where status = 'sent') open_bank_files,
                (select count(*) from postings where posted_at is null) pending_postings
         from merchants",
    )
    .bind(Sql(input::utc_date(now)))
    .bind(MAX_DAYS_BEHIND)
    .fetch_one(&mut *connection)
    .await?;
    let owed: Vec<(Sql<Currency>, i64, Decimal)> = sqlx::query_as(
        "select currency, count(*), sum(amount) from disbursements
         where status in ('pending', 'returned') group by currency order by currency",
    )
    .fetch_all(&mut *connection)
    .await?;
    let show = |(Sql(currency), count, sum): (Sql<Currency>, i64, _)| wire::Owed {
        currency: currency.to_string(),
        disbursements: count.unsigned_abs(),
        amount: format_sum(currency, sum),
    };
    let latest = Page { after: None, limit: 1 };
    Ok(wire::Overview {
        last_run: summary::list(&mut connection, latest, true).await?.data.pop(),
        next_run_at: app.schedule.map(|schedule| schedule.next_run_at(now).to_string()),
        owed: owed.into_iter().map(show).collect(),
        merchants: counts.merchants.unsigned_abs(),
        merchants_behind: counts.behind.unsigned_abs(),
        merchants_on_hold: counts.on_hold.unsigned_abs(),
        merchants_without_iban: counts.without_iban.unsigned_abs(),
        returned_disbursements: counts.returned.unsigned_abs(),
        open_bank_files: counts.open_bank_files.unsigned_abs(),
        pending_postings: counts.pending_postings.unsigned_abs(),
    })
}
