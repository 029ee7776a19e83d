use jiff::Timestamp;
use platform::{Result, db::Sql};
use proto::common::NewEventsRequest;
use sqlx::{PgConnection, PgPool};

/// A service that was not followed until now is followed from now on.
pub async fn follow_only(pool: &PgPool, services: &[&str]) -> Result<()> {
    let change = sqlx::query(
        "with dropped as (delete from mail_sources where service <> all($1::text[]))
         insert into mail_sources (service) select unnest($1::text[]) on conflict do nothing",
    );
    change.bind(services).execute(pool).await?;
    Ok(())
}

/// What to ask a service for. None if a replica has since started with mail off.
pub async fn wanted(pool: &PgPool, service: &str) -> Result<Option<NewEventsRequest>> {
    let select = sqlx::query_as("select since, position from mail_sources where service = $1");
    let row: Option<(Sql<Timestamp>, i64)> = select.bind(service).fetch_optional(pool).await?;
    Ok(row.map(|(since, after)| NewEventsRequest { after, since: since.to_string() }))
}

/// False if another replica has moved on from there first.
pub async fn advance(
    transaction: &mut PgConnection,
    service: &str,
    from: i64,
    to: i64,
) -> Result<bool> {
    let update =
        sqlx::query("update mail_sources set position = $3 where service = $1 and position = $2");
    Ok(update.bind(service).bind(from).bind(to).execute(transaction).await?.rows_affected() == 1)
}

/// Those of these disbursements that a backfill made. The run that made one is the first that paid
/// its merchant anything and reached its date.
pub async fn backfilled(connection: &mut PgConnection, references: &[&str]) -> Result<Vec<String>> {
    let select = sqlx::query_scalar(
        "select d.reference from disbursements d
         where d.reference = any($1) and (
             select r.backfill from runs r
             join run_tasks t on t.run_id = r.id and t.merchant_id = d.merchant_id
             where r.through >= d.date and t.disbursements > 0
             order by r.sequence limit 1
         )",
    );
    Ok(select.bind(references).fetch_all(connection).await?)
}
