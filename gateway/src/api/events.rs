//! Events, and the webhook endpoints that they are sent to.

use std::sync::Arc;

use axum::response::Response;
use bytes::Bytes;
use futures::{FutureExt, future::try_join_all};
use prost::Message;
use proto::{
    common::{Event, EventList, EventPage, EventsRequest},
    rpc::event_log,
    schema::Described,
};

use super::{
    Call,
    merged::{Merge, Merged, Placed, Source},
    prelude::*,
    rows::List,
};
use crate::{Problem, Session, grpc};

pub(super) fn operations() -> Vec<Operation> {
    vec![
        get("list_events", "/v1/events", ADMIN)
            .handled_by(list)
            .answers_rows::<EventList>()
            .summary("List the events of the last 30 days")
            .describe(
                "To miss none, keep each page's `resume_cursor` and pass it as the next `cursor`.",
            ),
    ]
}

async fn list(call: Call, _: EventsRequest) -> Result<Response, Problem> {
    events_list()?.answer(call).await
}

pub(crate) fn events_list() -> Result<List, Problem> {
    let fetch = Arc::new(|session, request| encoded_page(session, request).boxed());
    List::new(EventsRequest::schema(), EventList::schema(), fetch)
}

async fn encoded_page(session: Session, request: Vec<u8>) -> Result<Bytes, Problem> {
    Ok(page(&session, grpc::decode(request.into())?).await?.encode_to_vec().into())
}

/// One page of the events of all services.
pub(crate) async fn page(session: &Session, request: EventsRequest) -> Result<EventList, Problem> {
    let merge = Merge::new(request.limit, request.cursor.as_deref(), request.newest_first())?;
    let mut calls = Vec::new();
    for (index, service) in session.audited_services().into_iter().enumerate() {
        let request = EventsRequest { cursor: merge.cursor_of(index), ..request.clone() };
        calls.push(grpc::call(service, event_log::LIST_EVENTS, request));
    }
    let sources = try_join_all(calls).await?.into_iter().map(source).collect();
    let Merged { rows, next_cursor, resume_cursor } = merge.finish(sources);
    Ok(EventList { data: rows, next_cursor, resume_cursor })
}

fn source(page: EventPage) -> Source<Event> {
    let rows = page.events.into_iter().map(|stored| {
        let event = stored.event.unwrap_or_default();
        Placed { at: event.timestamp.parse().ok(), row: event, position: stored.position.into() }
    });
    Source { rows: rows.collect(), has_more: page.has_more }
}
