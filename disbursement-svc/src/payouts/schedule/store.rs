//! The SQL for the daily run.

use jiff::{Timestamp, civil::Date};
use platform::{Result, db::Sql};
use sqlx::{FromRow, PgConnection, PgPool};

/// One try at a day's scheduled run.
#[derive(FromRow)]
pub struct Attempt {
    pub attempt: i32,
    pub status: String,
    pub started_at: Sql<Timestamp>,
}

pub async fn last_attempt(pool: &PgPool, day: Date) -> Result<Option<Attempt>> {
    Ok(sqlx::query_as(
        "select attempt, status, started_at from runs
         where through = $1 and attempt is not null order by attempt desc limit 1",
    )
    .bind(Sql(day))
    .fetch_optional(pool)
    .await?)
}

/// When the first scheduled run ever started.
pub async fn first_start(pool: &PgPool) -> Result<Option<Sql<Timestamp>>> {
    let query = "select started_at from runs where attempt is not null order by sequence limit 1";
    Ok(sqlx::query_scalar(query).fetch_optional(pool).await?)
}

/// When the latest run without failures finished.
pub async fn last_success(pool: &PgPool) -> Result<Option<Sql<Timestamp>>> {
    let query =
        "select finished_at from runs where status = 'completed' order by sequence desc limit 1";
    Ok(sqlx::query_scalar(query).fetch_optional(pool).await?)
}

/// False where a replica has noted it before.
pub async fn note_overdue(transaction: &mut PgConnection, day: Date) -> Result<bool> {
    let noted = sqlx::query("insert into overdue_days (day) values ($1) on conflict do nothing");
    Ok(noted.bind(Sql(day)).execute(transaction).await?.rows_affected() == 1)
}
