//! The SQL for what is at the bank, or on its way from there.

use jiff::civil::Date;
use money::Currency;
use platform::{Result, db::Sql};
use rust_decimal::Decimal;
use sqlx::{FromRow, PgConnection};

pub async fn own_accounts(connection: &mut PgConnection) -> Result<Vec<(String, Sql<Currency>)>> {
    Ok(sqlx::query_as("select account, currency from own_accounts").fetch_all(connection).await?)
}

#[derive(FromRow)]
pub struct InTransit {
    pub currency: Sql<Currency>,
    pub account: Option<String>,
    pub amount: Decimal,
}

/// The payments in files that the books had made by `day`, and the bank had not. For each of
/// `accounts`, written with its currency after a space, the bank counts only through its own day.
pub async fn in_transit(
    connection: &mut PgConnection,
    day: Date,
    accounts: &[String],
    known_through: &[Sql<Date>],
) -> Result<Vec<InTransit>> {
    // One that came back was made, although a return takes away a person's word on when.
    Ok(sqlx::query_as(
        "select p.currency, p.account, sum(a.amount) amount
         from bank_payments p
         join bank_files f on f.id = p.file_id
         left join unnest($2, $3) bank (account, day)
             on bank.account = p.account || ' ' || p.currency
         join payment_attempts a on a.payment = p.end_to_end_id
         where coalesce(p.paid_on,
                        case when p.status = 'returned' and not p.rejected then f.execution_date end,
                        'infinity') > coalesce(bank.day, $1)
           and a.sent_on <= $1
           and (select booked_on from postings
                where key = 'bank-out:' || a.disbursement || '-' || a.attempt) <= $1
           and (a.ended_on is null
                or (select booked_on from postings
                    where key = 'bank-back:' || a.disbursement || '-' || a.attempt) > $1)
         group by p.currency, p.account order by p.currency, p.account",
    )
    .bind(Sql(day))
    .bind(accounts)
    .bind(known_through)
    .fetch_all(connection)
    .await?)
}
