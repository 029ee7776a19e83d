//! The `imports` table.

use jiff::Timestamp;
use platform::{
    Result, db::Sql, error::Refusal, identity::Caller, input::quoted, page::Page, telemetry::trace,
};
use proto::imports::{ImportOptions, ImportTotal, PreviewRow};
use serde::{Deserialize, Serialize};
use serde_json::Value;
use sqlx::{AssertSqlSafe, PgConnection, PgExecutor, PgPool, types::Json};
use uuid::Uuid;

use super::inspect::Layout;
use crate::{kind::Kind, options::NamedOptions};

/// The advisory lock that puts new imports in a row. Those of the lanes follow it.
const QUEUE_LOCK: i64 = 0x696d_706f_7274_0000;

/// All but `layout` and `report`, of which a list wants less.
const LISTED_COLUMNS: &str = "id, sequence, kind, options, profile, confirms, bytes, actor, \
    actor_role, actor_key_id, traceparent, status, attempts, progress, rows, accepted, duplicates, \
    rejected, skipped, warnings, header, error_code, error, created_at, finished_at, voided_at, \
    actor_also";

/// Puts every column in place of `{columns}`.
fn with_columns(sql: &'static str) -> AssertSqlSafe<String> {
    AssertSqlSafe(sql.replace("{columns}", &format!("{LISTED_COLUMNS}, layout, report")))
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, sqlx::Type, strum::Display, strum::EnumString)]
#[strum(serialize_all = "lowercase")]
#[sqlx(type_name = "text", rename_all = "lowercase")]
pub enum Status {
    Running,
    Completed,
    Failed,
}

impl Status {
    pub fn parse(name: &str) -> Result<Self, Refusal> {
        name.parse().map_err(|_| {
            let detail = format!("status is running, completed or failed, not {}", quoted(name));
            Refusal::invalid("invalid_status", detail)
        })
    }
}

#[derive(Debug, Clone, sqlx::FromRow)]
pub struct Import {
    pub id: Uuid,
    pub sequence: i64,
    pub kind: String,
    #[sqlx(try_from = "StoredOptions")]
    pub options: ImportOptions,
    pub profile: Json<NamedOptions>,
    pub layout: Json<Layout>,
    pub report: Json<Report>,
    pub confirms: Option<Uuid>,
    pub bytes: i64,
    pub actor: String,
    pub actor_role: String,
    pub actor_key_id: String,
    pub actor_also: Vec<String>,
    pub traceparent: String,
    pub status: Status,
    pub attempts: i32,
    pub progress: i32,
    pub rows: i64,
    pub accepted: i64,
    pub duplicates: i64,
    pub rejected: i64,
    pub skipped: i64,
    pub warnings: i64,
    pub header: String,
    pub error_code: Option<String>,
    pub error: Option<String>,
    pub created_at: Sql<Timestamp>,
    pub finished_at: Option<Sql<Timestamp>>,
    pub voided_at: Option<Sql<Timestamp>>,
}

/// Options that were stored before a field was added lack it.
#[derive(sqlx::Type)]
#[sqlx(transparent, no_pg_array)]
struct StoredOptions(Json<serde_json::Map<String, Value>>);

impl TryFrom<StoredOptions> for ImportOptions {
    type Error = serde_json::Error;

    fn try_from(StoredOptions(stored): StoredOptions) -> Result<Self, Self::Error> {
        let mut options = serde_json::to_value(Self::default())?;
        for (name, value) in stored.0 {
            options[name] = value;
        }
        serde_json::from_value(options)
    }
}

#[derive(Debug, Clone, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Report {
    pub totals: Vec<ImportTotal>,
    pub preview: Vec<PreviewRow>,
}

impl Import {
    /// The import under which its file is stored.
    pub fn file_id(&self) -> Uuid {
        self.confirms.unwrap_or(self.id)
    }
}

impl From<Import> for proto::imports::Import {
    fn from(import: Import) -> Self {
        let (Json(layout), Json(report)) = (import.layout, import.report);
        Self {
            id: import.id.to_string(),
            kind: import.kind,
            status: import.status.to_string(),
            dry_run: import.options.dry_run(),
            options: import.options.named(),
            profile: import.options.profile,
            filename: import.options.filename.filter(|name| !name.is_empty()),
            rows: import.rows.unsigned_abs(),
            accepted: import.accepted.unsigned_abs(),
            duplicates: import.duplicates.unsigned_abs(),
            rejected: import.rejected.unsigned_abs(),
            skipped: import.skipped.unsigned_abs(),
            warnings: import.warnings.unsigned_abs(),
            progress: import.progress.unsigned_abs(),
            bytes: import.bytes.unsigned_abs(),
            error_code: import.error_code,
            error: import.error,
            created_by: import.actor,
            created_at: import.created_at.to_string(),
            finished_at: import.finished_at.map(|time| time.to_string()),
            voided_at: import.voided_at.map(|time| time.to_string()),
            totals: report.totals,
            header: layout.header,
            columns: layout.columns,
            ignored_columns: layout.ignored_columns,
            preview: report.preview,
        }
    }
}

pub struct New<'a> {
    pub id: Uuid,
    pub options: &'a ImportOptions,
    pub profile: &'a NamedOptions,
    pub layout: &'a Layout,
    pub confirms: Option<Uuid>,
    pub bytes: i64,
    pub actor: &'a Caller,
}

/// Gives the earlier import where the same dry run was confirmed before. Commit straight after.
pub async fn insert(transaction: &mut PgConnection, new: New<'_>) -> Result<Import> {
    // Held until the commit, so no import appears before one that a page or a worker has seen.
    let lock = sqlx::query("select pg_advisory_xact_lock($1)").bind(QUEUE_LOCK);
    lock.execute(&mut *transaction).await?;
    let query = sqlx::query_as(with_columns(
        "with inserted as (
             insert into imports (id, kind, options, confirms, bytes, actor, actor_role,
                                  actor_key_id, traceparent, profile, layout, actor_also)
             values ($1, $2, $3, $4, $5, $6, $7, $8, $9, $10, $11, $12)
             on conflict (confirms) do nothing returning {columns})
         select {columns} from inserted
         union all select {columns} from imports where confirms = $4",
    ))
    .bind(new.id)
    .bind(&new.options.kind)
    .bind(Json(new.options))
    .bind(new.confirms)
    .bind(new.bytes)
    .bind(&new.actor.subject)
    .bind(new.actor.role.as_str())
    .bind(&new.actor.key_id)
    .bind(trace::traceparent())
    .bind(Json(new.profile))
    .bind(Json(new.layout))
    .bind(&new.actor.also);
    Ok(query.fetch_one(transaction).await?)
}

pub async fn find(pool: &PgPool, id: Uuid) -> Result<Option<Import>> {
    let query = sqlx::query_as(with_columns("select {columns} from imports where id = $1"));
    Ok(query.bind(id).fetch_optional(pool).await?)
}

pub struct Filter<'a> {
    pub kind: Option<Kind>,
    pub status: Option<Status>,
    /// Only what this subject sent in the `ingest` role.
    pub sender: Option<&'a str>,
    pub unresolved: bool,
}

pub async fn list(
    pool: &PgPool,
    filter: Filter<'_>,
    newest_first: bool,
    page: &Page<i64>,
) -> Result<Vec<Import>> {
    let (beyond, order, start) = if newest_first { ("<", "desc", i64::MAX) } else { (">", "", 0) };
    let sql = format!(
        "select {LISTED_COLUMNS}, '{{}}'::jsonb as layout, report - 'preview' as report from imports
         where sequence {beyond} $1 and kind = coalesce($2, kind) and status = coalesce($3, status)
           and ($5::text is null or actor = $5 and actor_role = 'ingest')
           and (not $6 or id in (select id from unresolved_imports))
         order by sequence {order} limit $4"
    );
    let query = sqlx::query_as(AssertSqlSafe(sql))
        .bind(page.after.unwrap_or(start))
        .bind(filter.kind.map(Kind::name))
        .bind(filter.status)
        .bind(page.fetch())
        .bind(filter.sender)
        .bind(filter.unresolved);
    Ok(query.fetch_all(pool).await?)
}

pub async fn oldest_running(
    executor: impl PgExecutor<'_>,
    kinds: &[&str],
) -> Result<Option<Import>> {
    let query = sqlx::query_as(with_columns(
        "select {columns} from imports where status = 'running' and kind = any($1)
         order by sequence limit 1",
    ));
    Ok(query.bind(kinds).fetch_optional(executor).await?)
}

/// The lock lasts as long as the transaction that does a lane's work. Other replicas wait for it
/// here, so one of them takes over the moment that Postgres loses this connection.
pub async fn lock_lane(transaction: &mut PgConnection, lane: i64) -> Result<()> {
    let lock = sqlx::query("select pg_advisory_xact_lock($1)").bind(QUEUE_LOCK + 1 + lane);
    lock.execute(transaction).await?;
    Ok(())
}

/// Commits at once, so that an attempt that takes the process down is counted too.
pub async fn count_attempt(pool: &PgPool, id: Uuid) -> Result<()> {
    let query = sqlx::query("update imports set attempts = attempts + 1 where id = $1");
    query.bind(id).execute(pool).await?;
    Ok(())
}

pub async fn report_progress(pool: &PgPool, id: Uuid, percent: u32, rows: u64) -> Result<()> {
    let query = sqlx::query(
        "update imports set progress = greatest(progress, $2), rows = greatest(rows, $3)
         where id = $1 and status = 'running'",
    );
    query.bind(id).bind(percent as i32).bind(rows as i64).execute(pool).await?;
    Ok(())
}

pub struct Summary {
    pub rows: u64,
    pub accepted: u64,
    pub duplicates: u64,
    pub rejected: u64,
    pub skipped: u64,
    pub warnings: u64,
    pub header: String,
    pub report: Report,
}

pub async fn complete(
    transaction: &mut PgConnection,
    id: Uuid,
    summary: Summary,
) -> Result<Import> {
    let query = sqlx::query_as(with_columns(
        "update imports set status = 'completed', finished_at = clock_timestamp(), progress = 100,
             rows = $2, accepted = $3, duplicates = $4, rejected = $5, warnings = $6, header = $7,
             skipped = $8, report = $9
         where id = $1 returning {columns}",
    ))
    .bind(id)
    .bind(summary.rows as i64)
    .bind(summary.accepted as i64)
    .bind(summary.duplicates as i64)
    .bind(summary.rejected as i64)
    .bind(summary.warnings as i64)
    .bind(summary.header)
    .bind(summary.skipped as i64)
    .bind(Json(summary.report));
    Ok(query.fetch_one(transaction).await?)
}

pub async fn fail(transaction: &mut PgConnection, id: Uuid, cause: &Refusal) -> Result<Import> {
    let query = sqlx::query_as(with_columns(
        "update imports set status = 'failed', finished_at = clock_timestamp(), rows = 0,
             error_code = $2, error = $3
         where id = $1 returning {columns}",
    ));
    Ok(query.bind(id).bind(&*cause.code).bind(&cause.detail).fetch_one(transaction).await?)
}

pub async fn mark_voided(pool: &PgPool, id: Uuid) -> Result<()> {
    let query =
        sqlx::query("update imports set voided_at = now() where id = $1 and voided_at is null");
    query.bind(id).execute(pool).await?;
    Ok(())
}
