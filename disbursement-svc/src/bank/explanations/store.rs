//! The SQL for explanations.

use platform::{Result, copy::column};
use sqlx::{FromRow, PgConnection, Row, postgres::PgRow};
use uuid::Uuid;

use super::{Explanation, Subject};
use crate::database::Columns;

/// A repayment that was entered this near its booking is taken to be the same money.
const DAYS_APART: i32 = 10;

/// For the entry's next explanation.
pub async fn subject(db: &mut PgConnection, entry_id: Uuid) -> Result<Subject> {
    let query = sqlx::query_as(
        "select id entry_id, currency, booked_on, open_amount amount,
                (select count(*)::int4 + 1 from bank_explanations where entry_id = $1) number
         from bank_entries where id = $1",
    );
    Ok(query.bind(entry_id).fetch_one(db).await?)
}

pub async fn in_force(db: &mut PgConnection, entry_id: Uuid) -> Result<Option<Explanation>> {
    let read = |row: PgRow| {
        Ok(Explanation {
            subject: Subject::from_row(&row)?,
            kind: row.word("kind")?,
            fee: row.try_get("fee")?,
            adjustment_key: row.try_get("adjustment_key")?,
            made_adjustment: row.try_get("made_adjustment")?,
            invoice: row.try_get("invoice")?,
            note: row.try_get("note")?,
        })
    };
    let query = sqlx::query(
        "select x.entry_id, e.currency, e.booked_on, x.amount, x.number, x.kind, x.fee,
                x.adjustment_key, x.made_adjustment, x.invoice, x.note
         from bank_explanations x join bank_entries e on e.id = x.entry_id
         where x.entry_id = $1 and x.undone_at is null",
    );
    Ok(query.bind(entry_id).try_map(read).fetch_optional(db).await?)
}

/// An entry that is explained suggests nothing, and puts nothing in doubt.
pub async fn insert(db: &mut PgConnection, explanations: &[Explanation], by: &str) -> Result<()> {
    sqlx::query(
        "with explained as (
             update bank_entries set status = 'explained', suggestions = null where id = any($1)
         ), cleared as (
             delete from bank_doubts where entry_id = any($1)
         )
         insert into bank_explanations (entry_id, number, kind, amount, fee, adjustment_key,
                                        made_adjustment, invoice, note, explained_by)
         select unnest($1), unnest($2), unnest($3), unnest($4), unnest($5), unnest($6), unnest($7),
                unnest($8), unnest($9), $10",
    )
    .bind(column(explanations, |one| one.subject.entry_id))
    .bind(column(explanations, |one| one.subject.number))
    .bind(column(explanations, |one| <&str>::from(one.kind)))
    .bind(column(explanations, |one| one.subject.amount))
    .bind(column(explanations, |one| one.fee))
    .bind(column(explanations, |one| one.adjustment_key.as_deref()))
    .bind(column(explanations, |one| one.made_adjustment))
    .bind(column(explanations, |one| one.invoice.as_deref()))
    .bind(column(explanations, |one| one.note.as_str()))
    .bind(by)
    .execute(db)
    .await?;
    Ok(())
}

/// The account of each one's entry, in their order.
pub async fn accounts(db: &mut PgConnection, explanations: &[Explanation]) -> Result<Vec<String>> {
    let query = sqlx::query_scalar(
        "select (select account from bank_entries e where e.id = asked.id)
         from unnest($1) with ordinality asked (id, position) order by position",
    );
    Ok(query.bind(column(explanations, |one| one.subject.entry_id)).fetch_all(db).await?)
}

pub async fn undo(db: &mut PgConnection, entry_id: Uuid) -> Result<()> {
    let query = sqlx::query(
        "with reopened as (update bank_entries set status = 'unmatched' where id = $1)
         update bank_explanations set undone_at = now() where entry_id = $1 and undone_at is null",
    );
    query.bind(entry_id).execute(db).await?;
    Ok(())
}

/// The key of a repayment in force that has the entry's amount and no entry: the one that is
/// named, or else the nearest in date.
pub async fn unlinked_repayment(
    db: &mut PgConnection,
    merchant_id: i32,
    subject: Subject,
    named: Option<&str>,
) -> Result<Option<String>> {
    Ok(sqlx::query_scalar(
        "select key from adjustments a
         where origin = 'entered' and kind = 'repayment' and merchant_id = $1 and amount = $2
           and case when $4 is null then day between $3 - $5 and $3 + $5 else key = $4 end
           and not exists (select from adjustments where origin = 'reversal' and key = a.key)
           and not exists (select from bank_explanations
                           where adjustment_key = a.key and undone_at is null)
         order by abs(day - $3), key limit 1",
    )
    .bind(merchant_id)
    .bind(subject.amount)
    .bind(subject.booked_on)
    .bind(named)
    .bind(DAYS_APART)
    .fetch_optional(db)
    .await?)
}

/// An entry whose text has a run of digits as long as an invoice's.
#[derive(FromRow)]
pub struct Numbered {
    pub sequence: i64,
    pub text: String,
    #[sqlx(flatten)]
    pub subject: Subject,
}

/// As a saved rule does, it leaves alone what may be a payout, and what a person has unexplained.
pub async fn with_numbers(db: &mut PgConnection, after: i64, limit: i64) -> Result<Vec<Numbered>> {
    let query = sqlx::query_as(
        "select e.sequence, e.text, e.id entry_id, e.currency, e.booked_on, e.open_amount amount,
                1 number
         from bank_entries e join own_accounts using (account, currency)
         where e.status = 'unmatched' and e.sequence > $1 and e.text ~ '[0-9]{6}'
           and e.suggestions is null and exists (select from invoices)
           and not exists (select from bank_doubts where entry_id = e.id)
           and not exists (select from bank_explanations where entry_id = e.id)
         order by e.sequence limit $2",
    );
    Ok(query.bind(after).bind(limit).fetch_all(db).await?)
}
