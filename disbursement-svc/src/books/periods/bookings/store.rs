//! The SQL that works out and freezes a month's figures.

use std::collections::BTreeMap;

use jiff::civil::Date;
use money::Currency;
use platform::{Result, copy::column, db::Sql};
use rust_decimal::Decimal;
use sqlx::{FromRow, PgConnection};

use super::Standing;
use crate::{books::upcoming::Waiting, database::minor_units};

/// Takes over the minimum fees of merchants that have left with nothing more to be paid.
pub async fn bill_leavers(db: &mut PgConnection, period_id: i32, last_day: Date) -> Result<()> {
    sqlx::query(
        "update fee_entries e set billed_in = $1
         from merchants m
         where e.disbursement is null and e.billed_in is null and e.day <= $2
           and m.id = e.merchant_id and m.ends_on <= $2
           and not exists (select from unpaid_lots where merchant_id = m.id)
           and not exists (select from refunds where merchant_id = m.id and disbursement is null)
           and not exists (select from adjustments where merchant_id = m.id and disbursement is null)
           and not exists (select from reserves where merchant_id = m.id and disbursement is null)",
    )
    .bind(period_id)
    .bind(Sql(last_day))
    .execute(db)
    .await?;
    Ok(())
}

pub async fn insert_charges(db: &mut PgConnection, period_id: i32, month: Date) -> Result<()> {
    let query = sqlx::query(include_str!("store/charges.sql")).bind(period_id);
    query.bind(Sql(month)).bind(Sql(month.last_of_month())).execute(db).await?;
    Ok(())
}

pub async fn currencies_charged(db: &mut PgConnection, month: Date) -> Result<Vec<Currency>> {
    let query = sqlx::query_scalar(
        "select distinct currency from period_charges
         where period_id = (select id from periods where month = $1 and reopened_at is null)",
    );
    let currencies: Vec<Sql<Currency>> = query.bind(Sql(month)).fetch_all(db).await?;
    Ok(currencies.into_iter().map(|currency| *currency).collect())
}

/// What a merchant's payouts did not take of its charges.
#[derive(FromRow)]
pub struct Due {
    pub merchant_id: i32,
    pub code: String,
    pub reference: String,
    pub currency: Sql<Currency>,
    pub minimum_fees: i64,
    pub vat: i64,
}

/// For the next merchants in order of id. A merchant that was ever charged keeps its currency.
pub async fn due(
    db: &mut PgConnection,
    period_id: i32,
    after: i32,
    limit: i64,
) -> Result<Vec<Due>> {
    Ok(sqlx::query_as(
        "select m.id merchant_id, m.code, m.reference, m.currency, c.minimum_fees, c.vat
         from (select merchant_id, sum(net - net_taken)::int8 minimum_fees,
                      sum(vat - vat_taken)::int8 vat
               from period_charges
               where period_id = $1 and merchant_id > $2 and (net <> net_taken or vat <> vat_taken)
               group by merchant_id order by merchant_id limit $3) c
         join merchants m on m.id = c.merchant_id
         order by m.id",
    )
    .bind(period_id)
    .bind(after)
    .bind(limit)
    .fetch_all(db)
    .await?)
}

pub async fn unbooked_minimum_fees(
    db: &mut PgConnection,
    last_day: Date,
    waiting: &Waiting,
) -> Result<BTreeMap<Currency, i128>> {
    let unpaid = Vec::from_iter(&waiting.unpaid_commission);
    let sums: Vec<(Sql<Currency>, Decimal)> =
        sqlx::query_as(include_str!("store/minimum_fees.sql"))
            .bind(Sql(last_day))
            .bind(column(&unpaid, |(key, _)| key.0))
            .bind(column(&unpaid, |(key, _)| Sql(key.1)))
            .bind(column(&unpaid, |(_, commission)| {
                i64::try_from(**commission).unwrap_or(i64::MAX)
            }))
            .fetch_all(db)
            .await?;
    Ok(sums.into_iter().map(|(currency, sum)| (*currency, minor_units(sum))).collect())
}

pub async fn insert_totals(
    db: &mut PgConnection,
    period_id: i32,
    currency: Currency,
    standing: Standing,
) -> Result<()> {
    sqlx::query(
        "insert into period_totals (period_id, currency, unsent, reserves, debts, accrued_sales,
             accrued_commission, accrued_minimum_fees, in_transit, receivable_fees, receivable_vat)
         select $1, $2, $3::numeric, $4::numeric, $5::numeric, $6, $7, $8, $9,
                coalesce(sum(net - net_taken), 0), coalesce(sum(vat - vat_taken), 0)
         from period_charges where period_id = $1 and currency = $2",
    )
    .bind(period_id)
    .bind(Sql(currency))
    .bind(standing.owed.unsent.to_string())
    .bind(standing.owed.reserves.to_string())
    .bind(standing.owed.debts.to_string())
    .bind(standing.sales)
    .bind(standing.commission)
    .bind(standing.minimum_fees)
    .bind(standing.in_transit)
    .execute(db)
    .await?;
    Ok(())
}
