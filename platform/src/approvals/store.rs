//! The SQL for approvals.

use jiff::{Timestamp, civil::Date};
use sqlx::{AssertSqlSafe, PgConnection, PgPool, types::Json};
use uuid::Uuid;

use super::{Change, Kind, Proposal, Status, decision::Decision};
use crate::{Result, db::Sql, error::Refusal, identity::Caller, input::quoted, page::Page};

/// For verify: selects one line of text for each request that its own requester approved.
pub(crate) const FAULTS: &str = include_str!("faults.sql");

/// "APPROVAL" in ASCII, which no service's own advisory locks come near.
const FILING_LOCK: i64 = 0x4150_5052_4f56_414c;

#[derive(sqlx::FromRow)]
pub struct Stored {
    pub id: Uuid,
    pub sequence: i64,
    pub kind: String,
    pub action: String,
    pub subject: String,
    pub summary: String,
    pub role: String,
    pub day: Sql<Date>,
    pub change_count: i32,
    /// Only the first of them in a list, which also leaves out `request`.
    pub changes: Json<Vec<Change>>,
    pub digest: Vec<u8>,
    #[sqlx(default)]
    pub request: String,
    pub requester: Json<Caller>,
    pub requested_by: String,
    pub requester_names: Vec<String>,
    pub requested_at: Sql<Timestamp>,
    pub status: Status,
    pub decided_by: Option<String>,
    pub decided_at: Option<Sql<Timestamp>>,
    pub note: Option<String>,
}

macro_rules! short_columns {
    () => {
        "id, sequence, kind, action, subject, summary, role, day, digest, requester, requested_by,
         requester_names, requested_at, status, decided_by, decided_at, note,
         jsonb_array_length(changes) change_count"
    };
}

macro_rules! columns {
    () => {
        concat!("changes, request, ", short_columns!())
    };
}

pub fn unknown(id: &str) -> Refusal {
    Refusal::not_found("approval_not_found", format!("no approval has id {}", quoted(id)))
}

/// Requests are stored one at a time, until the commit. So a repeat finds the first, and `sequence`
/// order is commit order, which paging relies on.
pub async fn take_turn(transaction: &mut PgConnection) -> Result<()> {
    sqlx::query("select pg_advisory_xact_lock($1)").bind(FILING_LOCK).execute(transaction).await?;
    Ok(())
}

pub async fn insert(
    transaction: &mut PgConnection,
    requester: &Caller,
    request: &str,
    kind: Kind,
    proposal: &Proposal,
) -> Result<Stored> {
    let person = requester.person();
    Ok(sqlx::query_as(concat!(
        "insert into approvals (id, kind, action, subject, summary, role, day, changes, digest,
             request, request_key, requester, requested_by, requester_names)
         values ($1, $2, $3, $4, $5, $6, $7, $8, $9, $10, $11, $12, $13, $14)
         returning ",
        columns!()
    ))
    .bind(Uuid::now_v7())
    .bind(kind.to_string())
    .bind(proposal.action)
    .bind(&proposal.subject)
    .bind(&proposal.summary)
    .bind(proposal.role.as_str())
    .bind(Sql(proposal.day))
    .bind(Json(&proposal.changes))
    .bind(proposal.digest())
    .bind(request)
    .bind(&proposal.request_key)
    .bind(Json(requester))
    .bind(&requester.subject)
    .bind(person.names())
    .fetch_one(transaction)
    .await?)
}

pub async fn get(db: &mut PgConnection, id: Uuid) -> Result<Stored> {
    let query = sqlx::query_as(concat!("select ", columns!(), " from approvals where id = $1"));
    Ok(query.bind(id).fetch_optional(db).await?.ok_or_else(|| unknown(&id.to_string()))?)
}

pub async fn by_request_key(
    db: &mut PgConnection,
    action: &str,
    key: &str,
) -> Result<Option<Stored>> {
    let select =
        concat!("select ", columns!(), " from approvals where action = $1 and request_key = $2");
    Ok(sqlx::query_as(select).bind(action).bind(key).fetch_optional(db).await?)
}

pub async fn latest(
    db: &mut PgConnection,
    action: &str,
    subject: &str,
    count: i64,
) -> Result<Vec<Stored>> {
    let select = concat!(
        "select ",
        columns!(),
        " from approvals where action = $1 and subject = $2 order by sequence desc limit $3"
    );
    Ok(sqlx::query_as(select).bind(action).bind(subject).bind(count).fetch_all(db).await?)
}

/// A pending request of the same person for the same change.
pub async fn pending_twin(
    db: &mut PgConnection,
    requester: &Caller,
    proposal: &Proposal,
) -> Result<Option<Uuid>> {
    let person = requester.person();
    let select = "select id from approvals where status = 'pending' and digest = $1 and requester_names = $2";
    let query = sqlx::query_scalar(select).bind(proposal.digest()).bind(person.names());
    Ok(query.fetch_optional(db).await?)
}

/// None if it can no longer be decided. An outdated request can still be rejected.
pub async fn decide(
    transaction: &mut PgConnection,
    decision: &Decision,
    status: Status,
) -> Result<Option<Stored>> {
    let person = decision.decider.person();
    Ok(sqlx::query_as(concat!(
        "update approvals
         set status = $2, decided_by = $3, decider_key_id = $4, decider_names = $5,
             decided_at = clock_timestamp(), note = coalesce($6, note)
         where id = $1 and (status = 'pending' or status = 'outdated' and $2 = 'rejected')
         returning ",
        columns!()
    ))
    .bind(decision.stored.id)
    .bind(status)
    .bind(&decision.decider.subject)
    .bind(&decision.decider.key_id)
    .bind(person.names())
    .bind(&decision.note)
    .fetch_optional(transaction)
    .await?)
}

/// Ends a pending request whose subject has changed. Any other stays as it is.
pub async fn outdate(db: &mut PgConnection, id: Uuid, why: &str) -> Result<()> {
    let update =
        "update approvals set status = 'outdated', note = $2 where id = $1 and status = 'pending'";
    sqlx::query(update).bind(id).bind(why).execute(db).await?;
    Ok(())
}

pub async fn outdate_rivals(transaction: &mut PgConnection, approved: &Stored) -> Result<()> {
    sqlx::query(
        "update approvals set status = 'outdated', note = $4
         where action = $1 and subject = $2 and kind = $3 and status = 'pending'",
    )
    .bind(&approved.action)
    .bind(&approved.subject)
    .bind(&approved.kind)
    .bind(format!("request {} has changed its subject since", approved.id))
    .execute(transaction)
    .await?;
    Ok(())
}

#[derive(Default)]
pub struct Filter {
    pub status: Option<Status>,
    pub kind: Option<Kind>,
    pub hidden: Option<Kind>,
    pub through: Option<Date>,
    pub newest_first: bool,
}

pub async fn page(pool: &PgPool, filter: &Filter, page: &Page<i64>) -> Result<Vec<Stored>> {
    let (beyond, order) = if filter.newest_first { ("<", "desc") } else { (">", "asc") };
    let columns = short_columns!();
    let select = format!(
        "select jsonb_path_query_array(changes, '$[0 to 19]') changes, {columns} from approvals
         where ($1::text is null or status = $1) and ($2::text is null or kind = $2)
           and kind is distinct from $3 and ($4::date is null or day <= $4)
           and ($5::int8 is null or sequence {beyond} $5)
         order by sequence {order} limit $6"
    );
    Ok(sqlx::query_as(AssertSqlSafe(select))
        .bind(filter.status)
        .bind(filter.kind.map(|kind| kind.to_string()))
        .bind(filter.hidden.map(|kind| kind.to_string()))
        .bind(filter.through.map(Sql))
        .bind(page.after)
        .bind(page.fetch())
        .persistent(false)
        .fetch_all(pool)
        .await?)
}

pub async fn count_pending(pool: &PgPool, hidden: Option<Kind>) -> Result<i64> {
    let count =
        "select count(*) from approvals where status = 'pending' and kind is distinct from $1";
    Ok(sqlx::query_scalar(count).bind(hidden.map(|kind| kind.to_string())).fetch_one(pool).await?)
}
