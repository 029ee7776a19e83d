//! The SQL for the seller report.

use money::Currency;
use platform::{Result, copy::column, db::Sql, input::DateRange, page::Page};
use rust_decimal::Decimal;
use sqlx::{FromRow, PgConnection};

use crate::merchants::identity::Identity;

#[derive(FromRow)]
pub struct Seller {
    pub id: i32,
    pub code: String,
    pub reference: String,
    pub currency: Sql<Currency>,
    #[sqlx(flatten)]
    pub identity: Identity,
}

/// The merchants that have a payout in the year.
pub async fn page(
    connection: &mut PgConnection,
    year: DateRange,
    page: &Page<i32>,
) -> Result<Vec<Seller>> {
    Ok(sqlx::query_as(
        "select id, code, reference, currency, legal_name, street, postcode, city, country, vat_id,
                tax_id, tax_country, registration_number, date_of_birth
         from merchants m
         where id > $3 and (select sum(disbursements) from merchant_months
                            where merchant_id = m.id and month between $1 and $2) > 0
         order by id limit $4",
    )
    .bind(Sql(year.from))
    .bind(Sql(year.to))
    .bind(page.after.unwrap_or(0))
    .bind(page.fetch())
    .fetch_all(connection)
    .await?)
}

#[derive(FromRow)]
pub struct Quarter {
    pub merchant_id: i32,
    pub number: i32,
    pub orders: i64,
    pub fees: Decimal,
    pub credited: Decimal,
    pub vat: Decimal,
}

/// In order of merchant. A chargeback or a cancellation counts as a refund.
pub async fn quarters(
    connection: &mut PgConnection,
    year: DateRange,
    sellers: &[Seller],
) -> Result<Vec<Quarter>> {
    // A merchant's references of one year are a range of the key.
    Ok(sqlx::query_as(
        "select m.id merchant_id, q.number, q.orders, q.fees, q.credited, q.vat
         from unnest($1, $2) m (id, code), lateral (
             select extract(quarter from date)::int4 number, sum(order_count)::int8 orders,
                    sum(charges) fees, sum(vat) vat,
                    sum(gross - refunds - charges + (
                        select coalesce(sum(amount), 0) from adjustments
                        where disbursement = d.reference
                          and kind in ('chargeback', 'cancellation', 'refund_reversal'))) credited
             from disbursements d
             where reference between m.code || $3 || '0101' and m.code || $3 || '1231'
             group by 1) q
         order by m.id",
    )
    .bind(column(sellers, |seller| seller.id))
    .bind(column(sellers, |seller| seller.code.as_str()))
    .bind(year.from.year().to_string())
    .fetch_all(connection)
    .await?)
}
