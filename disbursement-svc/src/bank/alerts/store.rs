//! The SQL for alerts.

use platform::{Result, copy::column, page::Page};
use rules::matching::Alert;
use sqlx::{FromRow, PgConnection, PgPool, Row, postgres::PgRow};
use uuid::Uuid;

use super::{Stored, WHAT};
use crate::{bank::rejection::found, database::Columns};

macro_rules! columns {
    () => {
        " id, sequence, code, subject, file_id, raised_at, resolved_at, resolved_by, note "
    };
}

impl FromRow<'_, PgRow> for Stored {
    fn from_row(row: &PgRow) -> sqlx::Result<Self> {
        Ok(Self {
            id: row.try_get("id")?,
            sequence: row.try_get("sequence")?,
            kind: row.word("code")?,
            subject: row.try_get("subject")?,
            file_id: row.try_get("file_id")?,
            raised_at: row.try_get("raised_at")?,
            resolved_at: row.try_get("resolved_at")?,
            resolved_by: row.try_get("resolved_by")?,
            note: row.try_get("note")?,
        })
    }
}

/// Gives those that are new.
pub async fn insert(db: &mut PgConnection, alerts: &[Alert]) -> Result<Vec<Stored>> {
    Ok(sqlx::query_as(concat!(
        "insert into bank_alerts (code, subject, file_id)
         select code, subject, (select id from bank_files where message_id = new.file)
         from unnest($1, $2, $3) new (code, subject, file)
         on conflict (code, subject) do nothing returning",
        columns!()
    ))
    .bind(column(alerts, |alert| <&str>::from(alert.kind)))
    .bind(column(alerts, |alert| alert.subject.as_str()))
    .bind(column(alerts, |alert| alert.file.as_deref()))
    .fetch_all(db)
    .await?)
}

pub async fn get(db: &mut PgConnection, id: Uuid) -> Result<Stored> {
    let query = sqlx::query_as(concat!("select", columns!(), "from bank_alerts where id = $1"));
    found(WHAT, id, query.bind(id).fetch_optional(db).await?)
}

pub async fn page(pool: &PgPool, resolved: Option<bool>, page: &Page<i64>) -> Result<Vec<Stored>> {
    Ok(sqlx::query_as(concat!(
        "select",
        columns!(),
        "from bank_alerts where sequence > $1 and ($3 is null or $3 = (resolved_at is not null))
         order by sequence limit $2"
    ))
    .bind(page.after.unwrap_or(0))
    .bind(page.fetch())
    .bind(resolved)
    .fetch_all(pool)
    .await?)
}

pub async fn open_of_file(db: &mut PgConnection, file_id: Uuid) -> Result<Vec<Stored>> {
    let query = sqlx::query_as(concat!(
        "select distinct on (code)",
        columns!(),
        "from bank_alerts where file_id = $1 and resolved_at is null order by code, sequence"
    ));
    Ok(query.bind(file_id).fetch_all(db).await?)
}

/// Says whether it was open.
pub async fn resolve(db: &mut PgConnection, id: Uuid, by: &str, note: &str) -> Result<bool> {
    let query = sqlx::query(
        "update bank_alerts set resolved_at = now(), resolved_by = $2, note = $3
         where id = $1 and resolved_at is null",
    );
    Ok(query.bind(id).bind(by).bind(note).execute(db).await?.rows_affected() == 1)
}
