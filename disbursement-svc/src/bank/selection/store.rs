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
        "select d.reference, d.date, d.currency, d.unsent, d.status = 'returned' returned,
                (select coalesce(max(attempt), 0) from payment_attempts
                 where disbursement = d.reference) attempts,
                d.reference in (select reference from disbursements_in_doubt) in_doubt,
                d.newer < debt covers_debt,
                owed.merchant_id, merchant_reference, name, iban, bic, account_number, bank_code,
                street, postcode, city, country, on_hold, hold_reason, minimum_payout, ends_on
         from (select distinct merchant_id from disbursements
               where status in ('pending', 'returned')) owed,
         lateral (select reference merchant_reference, name, iban, bic, account_number, bank_code,
                         street, postcode, city, country, minimum_payout, ends_on,
                         coalesce(person_hold, false) or return_hold is not null on_hold,
                         coalesce(hold_reason, return_hold) hold_reason,
                         (select debt from debts_left where merchant_id = m.id)
                  from merchants m left join merchant_holds h on h.merchant_id = m.id
                  where id = owed.merchant_id offset 0) m,
         lateral (select reference, date, currency, unsent, status,
                         sum(unsent) over (order by date desc) - unsent newer
                  from disbursements
                  where merchant_id = owed.merchant_id and status in ('pending', 'returned')) d
         where d.date <= $2
         order by d.date < $1, d.date, owed.merchant_id",
    )
    .bind(Sql(range.from))
    .bind(Sql(range.to))
    .fetch(db)
}
