//! Events, and the webhook endpoints that they are sent to.

use std::sync::Arc;

use axum::response::Response;
use bytes::Bytes;
use futures::{FutureExt, future::try_join_all};
use prost::Message;
use proto::{
    common::{Event, EventList, EventPage, EventsRequest},
    rpc::{event_log, webhook_endpoints},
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
        post("create_webhook_endpoint", "/v1/webhook-endpoints", ADMIN)
            .calls(webhook_endpoints::CREATE_WEBHOOK_ENDPOINT, Reply::Created)
            .summary("Add a webhook endpoint")
            .describe(
                "It gets the events of its `types` from now on. The answer holds its `secret`, \
                 which is never shown again. A private or loopback address is refused unless \
                 `REMIT_WEBHOOK_ALLOW_PRIVATE` is set.",
            )
            .example(
                r#"{"url": "https://shop.example/remit-events", "types": ["disbursement.paid"]}"#,
            )
            .refuses(&[RULE])
            .secret(),
        get("list_webhook_endpoints", "/v1/webhook-endpoints", ADMIN)
            .calls(webhook_endpoints::LIST_WEBHOOK_ENDPOINTS, Reply::RowsWithout(&["secret"]))
            .summary("List webhook endpoints"),
        get("get_webhook_endpoint", "/v1/webhook-endpoints/{id}", ADMIN)
            .calls(webhook_endpoints::GET_WEBHOOK_ENDPOINT, Reply::Record)
            .summary("Get a webhook endpoint"),
        patch("update_webhook_endpoint", "/v1/webhook-endpoints/{id}", ADMIN)
            .calls(webhook_endpoints::UPDATE_WEBHOOK_ENDPOINT, Reply::Record)
            .summary("Change, disable or enable a webhook endpoint")
            .example(r#"{"enabled": true}"#)
            .refuses(&[RULE]),
        delete("delete_webhook_endpoint", "/v1/webhook-endpoints/{id}", ADMIN)
            .calls(webhook_endpoints::DELETE_WEBHOOK_ENDPOINT, Reply::NoContent)
            .summary("Delete a webhook endpoint, with its queue and history"),
        post("rotate_webhook_secret", "/v1/webhook-endpoints/{id}/rotate-secret", ADMIN)
            .calls(webhook_endpoints::ROTATE_WEBHOOK_SECRET, Reply::Record)
            .summary("Give a webhook endpoint a new secret")
            .describe("Until the overlap ends, each event is signed with both secrets.")
            .example(r#"{"overlap_seconds": 3600}"#)
            .secret(),
        post("test_webhook_endpoint", "/v1/webhook-endpoints/{id}/test", ADMIN)
            .calls(webhook_endpoints::SEND_TEST_EVENT, Reply::Record)
            .summary("Send a webhook endpoint a test event")
            .describe("The event is queued. The endpoint's deliveries then show how it went.")
            .refuses(&[CONFLICT]),
        get("list_webhook_deliveries", "/v1/webhook-endpoints/{id}/deliveries", ADMIN)
            .calls(webhook_endpoints::LIST_WEBHOOK_DELIVERIES, Reply::Rows)
            .summary("List what a webhook endpoint was sent in the last 30 days"),
        post("resend_events", "/v1/webhook-endpoints/{id}/resend", ADMIN)
            .calls(webhook_endpoints::RESEND_EVENTS, Reply::Record)
            .summary("Send an event again, or all that failed")
            .example(r#"{"event_id": "msg_018f7c1e6a527d309b1f3c5e8a2d4b67"}"#)
            .refuses(&[CONFLICT]),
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
