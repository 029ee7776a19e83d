//! The SQL for what a file could pay.

use futures::stream::BoxStream;
use platform::{db::Sql, input::DateRange};
use sqlx::PgConnection;

use super::Candidate;

/// Those in the range come first, so that they are the ones listed where the list is cut short.
pub fn candidates(
    db: &mut PgConnection,
    range: DateRange,
) -> BoxStream<'_, sqlx::Result<Candidate>> {
    sqlx::query_as(
        "with owed as (
             select reference, date, currency, unsent, status, merchant_id,
                    sum(unsent) over (partition by merchant_id order by date desc) - unsent newer
             from disbursements where status in ('pending', 'returned')
         ), debts as materialized (
             select merchant_id, debt from debts_left where debt > 0
         )
         select d.reference, d.date, d.currency, d.unsent, d.status = 'returned' returned,
                (select coalesce(max(attempt), 0) from payment_attempts
                 where disbursement = d.reference) attempts,
                d.reference in (select reference from disbursements_in_doubt) in_doubt,
                d.newer < coalesce(debts.debt, 0) covers_debt,
                d.merchant_id, m.reference merchant_reference, m.name, m.iban, m.bic,
                m.account_number, m.bank_code, m.street, m.postcode, m.city, m.country, m.on_hold,
                coalesce(m.hold_reason, m.return_hold) hold_reason, m.minimum_payout, m.ends_on
         from owed d
         join merchants m on m.id = d.merchant_id
         left join debts on debts.merchant_id = d.merchant_id
         where d.date <= $2
         order by d.date < $1, d.date, d.merchant_id",
    )
    .bind(Sql(range.from))
    .bind(Sql(range.to))
    .fetch(db)
}
