//! The SQL that lists payments.

use platform::{Result, page::Page};
use sqlx::{PgConnection, QueryBuilder};

use super::{Scope, Shown};

pub(super) async fn page(
    db: &mut PgConnection,
    scope: Scope<'_>,
    page: &Page<i64>,
) -> Result<Vec<Shown>> {
    let mut query = QueryBuilder::new(
        "select sequence, end_to_end_id, creditor_account, amount, currency, status, paid_on,
                return_reason, bank_status, file_id, external_id,
                (select reference from merchants where id = p.merchant_id) merchant_reference,
                array(select distinct disbursement from payment_attempts
                      where payment = p.end_to_end_id order by 1) disbursements
         from bank_payments p where ",
    );
    match scope {
        Scope::File(id) => query.push("file_id = ").push_bind(id),
        Scope::ReturnsOfFile(id) => query.push("status = 'returned' and file_id = ").push_bind(id),
        Scope::Disbursement(reference) => query
            .push("end_to_end_id in (select payment from payment_attempts where disbursement = ")
            .push_bind(reference)
            .push(")"),
    };
    query.push(" and sequence > ").push_bind(page.after.unwrap_or(0));
    query.push(" order by sequence limit ").push_bind(page.fetch());
    Ok(query.build_query_as().fetch_all(db).await?)
}
