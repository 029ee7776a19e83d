//! The events of the last 30 days.

use prost::Message;
use proto::{
    common::{Event, EventList, EventsRequest},
    events::{self, EventType},
};
use serde::Deserialize;
use serde_json::Value;

use super::prelude::*;
use crate::api;

const OPERATION: &str = "list_events";

pub fn routes() -> Vec<Route> {
    vec![get("/console/events", list), get("/console/events.csv", download)]
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Filter {
    #[serde(rename = "type")]
    kind: String,
    from: String,
    to: String,
}

impl Filter {
    fn request(&self) -> EventsRequest {
        let (from, to) = (given(&self.from), given(&self.to));
        EventsRequest { r#type: given(&self.kind), from, to, ..EventsRequest::default() }
    }
}

#[derive(Template)]
#[template(path = "events.html")]
struct EventsPage<'a> {
    context: &'a Context,
    filter: Filter,
    types: Vec<EventType>,
    events: EventList,
}

fn summary(event: &Event) -> &'static str {
    events::find(&event.r#type).map_or("", |known| known.summary)
}

fn indented_data(event: &Event) -> String {
    format!("{:#}", event.data.parse::<Value>().unwrap_or_default())
}

async fn list(context: Context) -> Page {
    let filter: Filter = context.query()?;
    let request = EventsRequest {
        limit: PAGE_ROWS,
        cursor: context.cursor(),
        newest_first: Some(true),
        ..filter.request()
    };
    let session = context.permit(OPERATION).await?;
    let events = context.listing(api::events::page(&session, request).await)?;
    let mut types = events::TYPES.to_vec();
    types.sort_by_key(|known| known.name);
    context.show(EventsPage { context: &context, filter, types, events })
}

async fn download(context: Context) -> Page {
    let request = context.query::<Filter>()?.request().encode_to_vec();
    api::events::events_list()?.csv(context.permit(OPERATION).await?, request, "events.csv").await
}
