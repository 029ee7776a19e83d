//! The SQL that fills the endpoints' queues.

use jiff::Timestamp;
use platform::{Error, Result, copy::column, db::Sql, events::webhook};
use proto::common::{NewEventsRequest, StoredEvent};
use sqlx::{PgConnection, PgPool};

/// What to ask a service for. None while no endpoint is enabled.
pub async fn wanted(pool: &PgPool, service: &str) -> Result<Option<NewEventsRequest>> {
    let select = sqlx::query_as(
        "select min(enabled_at), (select position from event_sources where service = $1)
         from webhook_endpoints where disabled_reason is null",
    );
    let (since, after): (Option<Sql<Timestamp>>, Option<i64>) =
        select.bind(service).fetch_one(pool).await?;
    Ok(since.map(|since| NewEventsRequest { after: after.unwrap_or(0), since: since.to_string() }))
}

pub async fn advance(transaction: &mut PgConnection, service: &str, position: i64) -> Result<()> {
    let upsert = sqlx::query(
        "insert into event_sources (service, position) values ($1, $2)
         on conflict (service) do update set position = greatest(event_sources.position, $2)",
    );
    upsert.bind(service).bind(position).execute(transaction).await?;
    Ok(())
}

/// The endpoints are locked, so that none is disabled or deleted with events on their way in.
pub async fn queue(transaction: &mut PgConnection, stored: &[StoredEvent]) -> Result<()> {
    let events = stored.iter().map(|stored| stored.event.as_ref()).collect::<Option<Vec<_>>>();
    let events = events.ok_or_else(|| Error::internal("a page of events lacks one"))?;
    let bodies = events.iter().map(|event| webhook::body(event)).collect::<Result<Vec<_>>>()?;
    sqlx::query(
        "insert into webhook_deliveries (endpoint_id, event_id, type, body, traceparent)
         select endpoint.id, event.id, event.type, event.body, event.traceparent
         from unnest($1::text[], $2::text[], $3::text[], $4::text[], $5::text[])
             with ordinality event (id, type, at, body, traceparent, place)
         join (select id, types, enabled_at from webhook_endpoints
               where disabled_reason is null for share) endpoint
           on endpoint.types && array[event.type, split_part(event.type, '.', 1) || '.*', '*']
          and event.at::timestamptz >= endpoint.enabled_at
         order by event.place
         on conflict do nothing",
    )
    .bind(column(&events, |event| event.id.as_str()))
    .bind(column(&events, |event| event.r#type.as_str()))
    .bind(column(&events, |event| event.timestamp.as_str()))
    .bind(bodies)
    .bind(column(stored, |stored| stored.traceparent.as_str()))
    .execute(transaction)
    .await?;
    Ok(())
}
