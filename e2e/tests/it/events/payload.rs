//! Holds an event to its schema in the OpenAPI document.

use serde_json::Value;

use crate::audit::cases::text;

#[track_caller]
pub fn assert_as_described(document: &Value, event: &Value) {
    let body = &document["webhooks"][text(&event["type"])]["post"]["requestBody"];
    let schema = &body["content"]["application/json"]["schema"];
    assert!(fits(document, schema, event), "{event:#} is not as described");
}

/// An object must have just the properties that are described.
fn fits(document: &Value, schema: &Value, value: &Value) -> bool {
    if let Some(reference) = schema["$ref"].as_str() {
        return fits(document, document.pointer(&reference[1..]).unwrap(), value);
    }
    if let Some(choices) = schema["oneOf"].as_array() {
        return choices.iter().any(|choice| fits(document, choice, value));
    }
    let allows = |name: &str| match &schema["type"] {
        Value::Array(names) => names.contains(&name.into()),
        only => only == name,
    };
    match value {
        Value::Null => allows("null"),
        Value::Bool(_) => allows("boolean"),
        Value::Number(_) => allows("integer"),
        Value::String(_) => allows("string") && schema.get("const").is_none_or(|it| it == value),
        Value::Array(items) => {
            allows("array") && items.iter().all(|item| fits(document, &schema["items"], item))
        }
        Value::Object(fields) => {
            let Some(properties) = schema["properties"].as_object() else {
                let each = schema.get("additionalProperties");
                let is_fit = |value| each.is_none_or(|each| fits(document, each, value));
                return allows("object") && fields.values().all(is_fit);
            };
            properties.len() == fields.len()
                && properties.iter().all(|(name, property)| {
                    fields.get(name).is_some_and(|field| fits(document, property, field))
                })
        }
    }
}
