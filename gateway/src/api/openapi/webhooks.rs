//! The document's `webhooks`: what a receiver is sent for each type of event.

use proto::{
    common::Event,
    events::{EventType, TYPES},
    schema::Described,
};
use serde_json::{Value, json};

use super::schemas::Catalogue;

const HEADERS: [(&str, &str); 3] = [
    ("webhook-id", "The event's id, which is the same each time that it is sent."),
    ("webhook-timestamp", "When this attempt was made, in seconds since 1970."),
    ("webhook-signature", "As Standard Webhooks specifies. There are two during a rotation."),
];

pub(super) fn all(catalogue: &mut Catalogue) -> Value {
    TYPES.iter().map(|event| (event.name, json!({"post": describe(event, catalogue)}))).collect()
}

fn describe(event: &EventType, catalogue: &mut Catalogue) -> Value {
    let header = |(name, description)| {
        json!({
            "name": name,
            "in": "header",
            "required": true,
            "description": description,
            "schema": {"type": "string"},
        })
    };
    let mut schema = catalogue.copy_of(Event::schema());
    schema["properties"]["type"] = json!({"type": "string", "const": event.name});
    schema["properties"]["data"] = catalogue.add((event.data)());
    json!({
        "summary": event.summary,
        "parameters": HEADERS.map(header),
        "requestBody": {"required": true, "content": {"application/json": {"schema": schema}}},
        "responses": {
            "2XX": {"description": "The event is acknowledged."},
            "410": {"description": "The endpoint wants no more, and is disabled."},
            "default": {"description": "The event is sent again, no sooner than `Retry-After`."},
        },
    })
}
