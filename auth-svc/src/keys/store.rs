use jiff::Timestamp;
use platform::{Result, db::Sql, page::Page};
use sqlx::{PgConnection, PgExecutor, PgPool, PgTransaction};
use uuid::Uuid;

use super::{KeyHash, NewKey, Origin};

#[derive(Clone, sqlx::FromRow)]
pub struct Key {
    pub id: Uuid,
    pub sequence: i64,
    pub role: String,
    pub subject: String,
    pub created_at: Sql<Timestamp>,
    pub expires_at: Option<Sql<Timestamp>>,
    pub also_counts_as: Vec<String>,
    pub(super) origin: Origin,
    pub(super) revoked_at: Option<Sql<Timestamp>>,
    pub(super) retired_at: Option<Sql<Timestamp>>,
}

impl Key {
    /// When it was revoked or retired, if it was.
    pub fn ended_at(&self) -> Option<Sql<Timestamp>> {
        self.revoked_at.or(self.retired_at)
    }
}

/// Writers take turns, so replicas may start together, and `sequence` order is commit order, which
/// paging relies on. This lock mode holds up no reader.
pub async fn begin(pool: &PgPool) -> Result<PgTransaction<'static>> {
    let mut transaction = pool.begin().await?;
    sqlx::query("lock table api_keys in exclusive mode").execute(&mut *transaction).await?;
    Ok(transaction)
}

pub(super) async fn by_hash(db: impl PgExecutor<'_>, hash: &KeyHash) -> Result<Option<Key>> {
    let query = sqlx::query_as(
        "select id, sequence, role, subject, created_at, origin, revoked_at, retired_at,
                expires_at, also_counts_as
         from api_keys where hash = $1",
    );
    Ok(query.bind(hash.0).fetch_optional(db).await?)
}

pub async fn by_id(db: impl PgExecutor<'_>, id: Uuid) -> Result<Option<Key>> {
    let query = sqlx::query_as(
        "select id, sequence, role, subject, created_at, origin, revoked_at, retired_at,
                expires_at, also_counts_as
         from api_keys where id = $1",
    );
    Ok(query.bind(id).fetch_optional(db).await?)
}

pub async fn list(pool: &PgPool, page: &Page<i64>, with_demo: bool) -> Result<Vec<Key>> {
    let query = sqlx::query_as(
        "select id, sequence, role, subject, created_at, origin, revoked_at, retired_at,
                expires_at, also_counts_as
         from api_keys where sequence > $1 and (origin <> 'demo' or $2)
         order by sequence limit $3",
    );
    Ok(query
        .bind(page.after.unwrap_or(0))
        .bind(with_demo)
        .bind(page.fetch())
        .fetch_all(pool)
        .await?)
}

pub async fn has_admin(db: &mut PgConnection) -> Result<bool> {
    let query = sqlx::query_scalar(
        "select exists (
             select from api_keys
             where role = 'admin' and revoked_at is null and retired_at is null
               and coalesce(expires_at, 'infinity') > now()
         )",
    );
    Ok(query.fetch_one(db).await?)
}

pub(super) async fn insert(
    db: &mut PgConnection,
    hash: &KeyHash,
    new: &NewKey<'_>,
    origin: Origin,
    also_counts_as: &[String],
) -> Result<Key> {
    Ok(sqlx::query_as(
        "insert into api_keys (id, hash, role, subject, origin, expires_at, also_counts_as)
         values ($1, $2, $3, $4, $5, $6, $7)
         returning id, sequence, role, subject, created_at, origin, revoked_at, retired_at,
                expires_at, also_counts_as",
    )
    .bind(Uuid::new_v4())
    .bind(hash.0)
    .bind(new.role.as_str())
    .bind(new.subject)
    .bind(origin)
    .bind(new.expires_at.map(Sql))
    .bind(also_counts_as)
    .fetch_one(db)
    .await?)
}

pub async fn revoke(db: &mut PgConnection, id: Uuid) -> Result<()> {
    let query = sqlx::query("update api_keys set revoked_at = clock_timestamp() where id = $1");
    query.bind(id).execute(db).await?;
    Ok(())
}

pub async fn reinstate(db: &mut PgConnection, id: Uuid) -> Result<()> {
    sqlx::query("update api_keys set retired_at = null where id = $1").bind(id).execute(db).await?;
    Ok(())
}

pub(super) async fn retire_settings_other_than(
    db: &mut PgConnection,
    kept: &KeyHash,
) -> Result<Vec<Key>> {
    let query = sqlx::query_as(
        "update api_keys set retired_at = clock_timestamp()
         where origin = 'setting' and hash <> $1 and revoked_at is null and retired_at is null
         returning id, sequence, role, subject, created_at, origin, revoked_at, retired_at,
                expires_at, also_counts_as",
    );
    Ok(query.bind(kept.0).fetch_all(db).await?)
}
