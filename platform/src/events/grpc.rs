//! The gRPC service with which each service lists its own events.

use std::time::Duration;

use futures::future::BoxFuture;
use jiff::Timestamp;
use proto::common::{
    EventPage, EventsRequest, NewEventsRequest, StoredEvent, event_log_server::EventLog,
};
use sqlx::PgPool;
use tokio::time::{Instant, sleep};
use tokio_util::sync::CancellationToken;
use tonic::{Request, Response, Status};

use super::{
    KEPT_FOR, event,
    store::{self, Filter, Row},
};
use crate::{
    Result,
    error::Refusal,
    identity::{Caller, DISBURSEMENT_SVC},
    input::{TimeRange, quoted},
    page::{MAX_LIMIT, Page},
};

const LONGEST_WAIT: Duration = Duration::from_secs(20);
const POLL_EVERY: Duration = Duration::from_millis(250);

pub(crate) struct Log {
    pub pool: PgPool,
    pub stopping: CancellationToken,
}

#[tonic::async_trait]
impl EventLog for Log {
    async fn list_events(
        &self,
        request: Request<EventsRequest>,
    ) -> Result<Response<EventPage>, Status> {
        Caller::admin(&request)?;
        let query = request.into_inner();
        let page = Page::new(query.limit, query.cursor.as_deref())?;
        let kind = query.r#type.as_deref().filter(|kind| !kind.is_empty());
        if let Some(kind) = kind.filter(|kind| proto::events::find(kind).is_none()) {
            let detail =
                format!("type {} is no type of event; /openapi.json lists them", quoted(kind));
            return Err(Refusal::invalid("unknown_event_type", detail).into());
        }
        let mut times = TimeRange::parse(query.from.as_deref(), query.to.as_deref())?;
        times.from = times.from.max(Timestamp::now() - KEPT_FOR);
        let filter = Filter { kind, times, newest_first: query.newest_first() };
        Ok(Response::new(read(&self.pool, &filter, &page).await?))
    }

    async fn await_new_events(
        &self,
        request: Request<NewEventsRequest>,
    ) -> Result<Response<EventPage>, Status> {
        Caller::require_service(&request, DISBURSEMENT_SVC)?;
        let waiting = await_new(&self.pool, request.get_ref());
        let page = self.stopping.run_until_cancelled(waiting).await.transpose()?;
        Ok(Response::new(page.unwrap_or_default()))
    }
}

/// The events that follow a position. It waits a while for the first of them, and may give none.
pub fn await_new<'a>(
    pool: &'a PgPool,
    request: &'a NewEventsRequest,
) -> BoxFuture<'a, Result<EventPage>> {
    Box::pin(async move {
        let times = TimeRange::parse(Some(&request.since), None)?;
        let filter = Filter { kind: None, times, newest_first: false };
        let page = Page { after: Some(request.after), limit: MAX_LIMIT as usize };
        let deadline = Instant::now() + LONGEST_WAIT;
        loop {
            let found = read(pool, &filter, &page).await?;
            if !found.events.is_empty() || Instant::now() > deadline {
                return Ok(found);
            }
            sleep(POLL_EVERY).await;
        }
    })
}

async fn read(pool: &PgPool, filter: &Filter<'_>, page: &Page<i64>) -> Result<EventPage> {
    let (rows, has_more) = store::page(pool, filter, page).await?;
    let stored = |row: Row| StoredEvent {
        event: Some(event(row.id, &row.kind, *row.at, row.data)),
        position: row.position,
        traceparent: row.traceparent,
    };
    Ok(EventPage { events: rows.into_iter().map(stored).collect(), has_more })
}
