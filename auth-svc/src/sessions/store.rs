use jiff::Timestamp;
use platform::{Result, db::Sql, identity::Caller, page::Page};
use sqlx::{PgConnection, PgExecutor, PgPool, PgTransaction};
use uuid::Uuid;

use crate::tokens::jwt::Claims;

#[derive(sqlx::FromRow)]
pub struct Session {
    pub id: Uuid,
    pub sequence: i64,
    /// None for a sign-in through the provider, or by a merchant's link.
    pub key_id: Option<Uuid>,
    pub role: String,
    pub subject: String,
    pub also_counts_as: Vec<String>,
    pub created_at: Sql<Timestamp>,
    pub expires_at: Sql<Timestamp>,
    pub ended_at: Option<Sql<Timestamp>>,
}

/// Writers take turns, so `sequence` order is commit order, which paging relies on. This lock mode
/// holds up no reader.
pub async fn begin(pool: &PgPool) -> Result<PgTransaction<'static>> {
    let mut transaction = pool.begin().await?;
    sqlx::query("lock table sessions in exclusive mode").execute(&mut *transaction).await?;
    Ok(transaction)
}

pub async fn find(db: impl PgExecutor<'_>, id: Uuid) -> Result<Option<Session>> {
    let query = sqlx::query_as(
        "select id, sequence, key_id, role, subject, also_counts_as, created_at, expires_at,
                ended_at
         from sessions where id = $1",
    );
    Ok(query.bind(id).fetch_optional(db).await?)
}

/// Those that still work.
pub async fn list(pool: &PgPool, page: &Page<i64>, now: Timestamp) -> Result<Vec<Session>> {
    let query = sqlx::query_as(
        "select id, sequence, key_id, role, subject, also_counts_as, created_at, expires_at,
                ended_at
         from sessions
         where sequence > $1 and ended_at is null and expires_at > $2 and not exists (
             select from api_keys
             where api_keys.id = sessions.key_id and coalesce(revoked_at, retired_at) is not null
         )
         order by sequence limit $3",
    );
    let query = query.bind(page.after.unwrap_or(0)).bind(Sql(now)).bind(page.fetch());
    Ok(query.fetch_all(pool).await?)
}

pub async fn insert(db: &mut PgConnection, caller: &Caller, token: &Claims) -> Result<Session> {
    let query = sqlx::query_as(
        "insert into sessions (id, key_id, role, subject, also_counts_as, expires_at)
         values ($1, $2, $3, $4, $5, to_timestamp($6))
         returning id, sequence, key_id, role, subject, also_counts_as, created_at, expires_at,
                   ended_at",
    )
    .bind(token.jti)
    .bind(token.key_id())
    .bind(caller.role.as_str())
    .bind(&caller.subject)
    .bind(&caller.also)
    .bind(token.exp);
    Ok(query.fetch_one(db).await?)
}

/// None if it had ended before.
pub async fn end(db: &mut PgConnection, id: Uuid) -> Result<Option<Session>> {
    let query = sqlx::query_as(
        "update sessions set ended_at = clock_timestamp() where id = $1 and ended_at is null
         returning id, sequence, key_id, role, subject, also_counts_as, created_at, expires_at,
                   ended_at",
    );
    Ok(query.bind(id).fetch_optional(db).await?)
}

/// A day late, so that a replica whose clock is behind still finds an ended session.
pub async fn delete_expired(db: &mut PgConnection, now: Timestamp) -> Result<()> {
    let query = sqlx::query("delete from sessions where expires_at < $1 - interval '1 day'");
    query.bind(Sql(now)).execute(db).await?;
    Ok(())
}
