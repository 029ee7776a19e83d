//! The SQL for payments of invoices.

use platform::Result;
use sqlx::{PgConnection, types::Json};
use uuid::Uuid;

use super::{Payable, Payment};

macro_rules! select_payables {
    ($condition:literal) => {
        concat!(
            "select i.id, i.sequence, i.number, i.currency, i.merchant_id, i.month, s.outstanding,
                    s.status in ('open', 'paid') is_in_force,
                    (select code from merchants where id = i.merchant_id) merchant_code,
                    (select coalesce(max(number), 0) from invoice_payments p
                     where (p.merchant_id, p.month) = (i.merchant_id, i.month)) last_payment,
                    (select coalesce(jsonb_agg(p order by p.number), '[]')
                     from invoice_payments_in_force p
                     where (p.merchant_id, p.month) = (i.merchant_id, i.month)) payments
             from invoices i join invoice_standings s on s.id = i.id
             where ",
            $condition,
            " order by i.sequence"
        )
    };
}

pub async fn get(db: &mut PgConnection, id: Uuid) -> Result<Payable> {
    Ok(sqlx::query_as(select_payables!("i.id = $1")).bind(id).fetch_one(db).await?)
}

/// Each name is a number in upper case, or an id.
pub async fn named(db: &mut PgConnection, names: &[String]) -> Result<Vec<Payable>> {
    let ids: Vec<Uuid> = names.iter().filter_map(|name| name.parse().ok()).collect();
    let query = sqlx::query_as(select_payables!("i.number = any($1) or i.id = any($2)"));
    Ok(query.bind(names).bind(ids).fetch_all(db).await?)
}

pub async fn in_force(db: &mut PgConnection, sequences: &[i64]) -> Result<Vec<Payable>> {
    let query = select_payables!("i.sequence = any($1) and s.status in ('open', 'paid')");
    Ok(sqlx::query_as(query).bind(sequences).fetch_all(db).await?)
}

/// The invoices of which an entry's explanation in force has paid something.
pub async fn paid_by(db: &mut PgConnection, entry_id: Uuid) -> Result<Vec<Payable>> {
    let query = sqlx::query_as(select_payables!(
        "i.id = any(array(
             select p.invoice_id from invoice_payments p
             join invoice_payments_in_force f using (merchant_id, month, number)
             where p.entry_id = $1))"
    ));
    Ok(query.bind(entry_id).fetch_all(db).await?)
}

pub async fn insert(db: &mut PgConnection, payments: &[Payment], author: &str) -> Result<()> {
    sqlx::query(
        "insert into invoice_payments (merchant_id, month, number, invoice_id, amount, paid_on,
                                       entry_id, undoes, posting_key, booked_on, note, author)
         select merchant_id, month, number, invoice_id, amount, paid_on, entry_id, undoes,
                posting_key, (select booked_on from postings where key = posting_key), note, $2
         from jsonb_populate_recordset(null::invoice_payments, $1)",
    )
    .bind(Json(payments))
    .bind(author)
    .execute(db)
    .await?;
    Ok(())
}
