//! The SQL that ties entries to payments, and notes why others are still open.

use std::collections::BTreeMap;

use jiff::civil::Date;
use money::Currency;
use platform::{Result, copy::column, db::Sql};
use proto::disbursement::BankSuggestion;
use rules::matching::{Doubt, Entry, Match};
use sqlx::{FromRow, PgConnection, PgPool, Row, postgres::PgRow, types::Json};
use uuid::Uuid;

use crate::{bank::entries::arrival, database::Columns};

pub async fn has_doubts(pool: &PgPool) -> Result<bool> {
    Ok(sqlx::query_scalar("select exists (select from bank_doubts)").fetch_one(pool).await?)
}

/// In the order of booking.
pub async fn open_with_names(db: &mut PgConnection) -> Result<Vec<Uuid>> {
    let query = sqlx::query_scalar(
        "select id from bank_entries where status = 'unmatched' and name_count > 0
         order by booked_on, sequence",
    );
    Ok(query.fetch_all(db).await?)
}

pub async fn entries(db: &mut PgConnection, ids: &[Uuid]) -> Result<Vec<Entry>> {
    let read = |row: PgRow| {
        Ok(Entry {
            id: row.try_get::<Uuid, _>("id")?.to_string(),
            account: row.try_get("account")?,
            currency: row.try_get("currency")?,
            booked_on: row.date("booked_on")?,
            amount: row.try_get("amount")?,
            open_amount: row.try_get("open_amount")?,
            details: arrival::details(row.try_get("details")?).map_err(sqlx::Error::decode)?,
        })
    };
    let query = sqlx::query(
        "select id, account, currency, booked_on, amount, open_amount, details from bank_entries
         where id = any($1) order by booked_on, sequence",
    );
    Ok(query.bind(ids).try_map(read).fetch_all(db).await?)
}

pub async fn file_id(db: &mut PgConnection, message_id: &str) -> Result<Option<String>> {
    let query = sqlx::query_scalar("select id::text from bank_files where message_id = $1");
    Ok(query.bind(message_id).fetch_optional(db).await?)
}

pub async fn link_debits(db: &mut PgConnection, matches: &[&Match]) -> Result<()> {
    sqlx::query(
        "update bank_payments p
         set debit_entry = m.entry,
             account = coalesce(p.account, (select account from bank_entries where id = m.entry))
         from unnest($1, $2::uuid[]) m (payment, entry)
         where p.end_to_end_id = m.payment and p.end_to_end_id = any($1)",
    )
    .bind(column(matches, |one| one.payment.as_str()))
    .bind(column(matches, |one| one.entry.as_str()))
    .execute(db)
    .await?;
    Ok(())
}

/// What the banks kept of a return.
#[derive(FromRow)]
pub struct Charge {
    pub end_to_end_id: String,
    pub charge: i64,
    pub account: String,
    pub merchant_id: i32,
    pub currency: Sql<Currency>,
    pub booked_on: Sql<Date>,
}

pub async fn link_credits(db: &mut PgConnection, matches: &[&Match]) -> Result<Vec<Charge>> {
    Ok(sqlx::query_as(
        "with linked as (
             update bank_payments p
             set credit_entry = e.id, charge = m.charge, account = coalesce(p.account, e.account)
             from unnest($1, $2::uuid[], $3) m (payment, entry, charge)
             join bank_entries e on e.id = m.entry
             where p.end_to_end_id = m.payment and p.end_to_end_id = any($1)
             returning p.end_to_end_id, p.charge, e.account, p.merchant_id, p.currency, e.booked_on
         )
         select end_to_end_id, charge, account, merchant_id, currency, booked_on from linked
         where charge > 0",
    )
    .bind(column(matches, |one| one.payment.as_str()))
    .bind(column(matches, |one| one.entry.as_str()))
    .bind(column(matches, |one| one.charge))
    .fetch_all(db)
    .await?)
}

/// What was suggested or doubted of those entries no longer holds.
pub async fn reduce_open_amounts(db: &mut PgConnection, matches: &[Match]) -> Result<()> {
    sqlx::query(
        "with cleared as (delete from bank_doubts where entry_id = any($1::uuid[]))
         update bank_entries e
         set open_amount = open_amount - m.amount, suggestions = null,
             status = case when open_amount = m.amount then 'matched' else status end
         from (select entry, sum(amount) amount from unnest($1::uuid[], $2) m (entry, amount)
               group by entry) m
         where e.id = m.entry and e.id = any($1::uuid[])",
    )
    .bind(column(matches, |one| one.entry.as_str()))
    .bind(column(matches, |one| one.amount))
    .execute(db)
    .await?;
    Ok(())
}

/// Each is a payment and what a report says of it. The last counts.
pub async fn set_bank_statuses(db: &mut PgConnection, statuses: &[(String, String)]) -> Result<()> {
    let last: BTreeMap<&str, &str> =
        statuses.iter().map(|(id, status)| (id.as_str(), status.as_str())).collect();
    let (ids, statuses): (Vec<&str>, Vec<&str>) = last.into_iter().unzip();
    sqlx::query(
        "update bank_payments p set bank_status = s.status from unnest($1, $2) s (id, status)
         where p.end_to_end_id = s.id and p.end_to_end_id = any($1)",
    )
    .bind(ids)
    .bind(statuses)
    .execute(db)
    .await?;
    Ok(())
}

/// Also drops the doubts that those entries had.
pub async fn set_suggestions(
    db: &mut PgConnection,
    all: &[(String, Vec<BankSuggestion>)],
) -> Result<()> {
    sqlx::query(
        "with cleared as (delete from bank_doubts where entry_id = any($1::uuid[]))
         update bank_entries e set suggestions = new.suggestions
         from unnest($1::uuid[], $2) new (id, suggestions)
         where e.id = new.id and e.id = any($1::uuid[])
           and e.suggestions is distinct from new.suggestions",
    )
    .bind(column(all, |(id, _)| id.as_str()))
    .bind(column(all, |(_, suggestions)| (!suggestions.is_empty()).then_some(Json(suggestions))))
    .execute(db)
    .await?;
    Ok(())
}

/// Each is an entry's id, and a doubt that it raises.
pub async fn insert_doubts(db: &mut PgConnection, doubts: &[(String, Doubt)]) -> Result<()> {
    #[derive(Default)]
    struct Stored<'a> {
        references: Option<(&'a str, &'a str)>,
        days: Option<(Sql<Date>, Sql<Date>)>,
        message_id: Option<&'a str>,
    }
    let stored = column(doubts, |(_, doubt)| match doubt {
        Doubt::Payouts { first, last } => {
            Stored { references: Some((first, last)), ..Stored::default() }
        }
        Doubt::Days { first, last } => {
            Stored { days: Some((Sql(*first), Sql(*last))), ..Stored::default() }
        }
        Doubt::File(message_id) => Stored { message_id: Some(message_id), ..Stored::default() },
    });
    sqlx::query(
        "insert into bank_doubts (entry_id, first_reference, last_reference, first_day, last_day,
                                  message_id)
         select unnest($1::uuid[]), unnest($2), unnest($3), unnest($4), unnest($5), unnest($6)",
    )
    .bind(column(doubts, |(entry, _)| entry.as_str()))
    .bind(column(&stored, |one| one.references.map(|(first, _)| first)))
    .bind(column(&stored, |one| one.references.map(|(_, last)| last)))
    .bind(column(&stored, |one| one.days.map(|(first, _)| first)))
    .bind(column(&stored, |one| one.days.map(|(_, last)| last)))
    .bind(column(&stored, |one| one.message_id))
    .execute(db)
    .await?;
    Ok(())
}
