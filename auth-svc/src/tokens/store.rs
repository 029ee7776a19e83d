use jiff::Timestamp;
use platform::{Result, db::Sql};
use sqlx::{PgConnection, PgExecutor, PgPool, PgTransaction};
use uuid::Uuid;

use super::jwt::PublicKey;

#[derive(sqlx::FromRow)]
pub struct Stored {
    pub id: Uuid,
    pub salt: [u8; 32],
    pub tokens_expire_at: Sql<Timestamp>,
    public_key: [u8; 32],
}

impl Stored {
    pub fn public(&self) -> PublicKey {
        PublicKey { id: self.id, bytes: self.public_key }
    }
}

/// Rotations take turns, so each retires the key that the one before made. Readers do not wait.
pub async fn begin(pool: &PgPool) -> Result<PgTransaction<'static>> {
    let mut transaction = pool.begin().await?;
    sqlx::query("lock table signing_keys in exclusive mode").execute(&mut *transaction).await?;
    Ok(transaction)
}

pub async fn current(db: impl PgExecutor<'_>) -> Result<Option<Stored>> {
    let query = sqlx::query_as(
        "select id, salt, tokens_expire_at, public_key from signing_keys where retired_at is null",
    );
    Ok(query.fetch_optional(db).await?)
}

pub async fn by_id(pool: &PgPool, id: Uuid) -> Result<Option<Stored>> {
    let query = sqlx::query_as(
        "select id, salt, tokens_expire_at, public_key from signing_keys where id = $1",
    );
    Ok(query.bind(id).fetch_optional(pool).await?)
}

pub async fn published(pool: &PgPool, now: Timestamp) -> Result<Vec<Stored>> {
    let query = sqlx::query_as(
        "select id, salt, tokens_expire_at, public_key from signing_keys
         where retired_at is null or tokens_expire_at > $1
         order by retired_at desc nulls first",
    );
    Ok(query.bind(Sql(now)).fetch_all(pool).await?)
}

/// Writes at most once a second, however many tokens are issued.
pub async fn note_expiry(pool: &PgPool, id: Uuid, second: i64) -> Result<()> {
    let query = sqlx::query(
        "update signing_keys set tokens_expire_at = to_timestamp($2)
         where id = $1 and tokens_expire_at < to_timestamp($2)",
    );
    query.bind(id).bind(second).execute(pool).await?;
    Ok(())
}

pub async fn make_current(db: &mut PgConnection, key: &PublicKey, salt: &[u8; 32]) -> Result<()> {
    sqlx::query("update signing_keys set retired_at = clock_timestamp() where retired_at is null")
        .execute(&mut *db)
        .await?;
    let insert = sqlx::query("insert into signing_keys (id, salt, public_key) values ($1, $2, $3)");
    insert.bind(key.id).bind(salt).bind(key.bytes).execute(db).await?;
    Ok(())
}
