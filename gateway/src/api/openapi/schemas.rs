//! The JSON Schemas of the document: shared ones for answers, and one of its own for each request.

use std::collections::BTreeMap;

use proto::{
    payment::Transaction,
    schema::{Cardinality, Described, Field, Kind, Message, Type},
};
use serde_json::{Map, Value, json};

use crate::api::{Operation, operation::Source};

/// The schemas of the answers that src/shapes.rs and the original routes build.
const SHAPES: &str = include_str!("shapes.json");

/// The schemas that answers refer to, by name.
pub(super) struct Catalogue(BTreeMap<String, Value>);

impl Catalogue {
    pub fn new() -> Self {
        let mut catalogue = Self(serde_json::from_str(SHAPES).unwrap_or_default());
        // One of those shapes refers to it.
        catalogue.add(Transaction::schema());
        catalogue
    }

    /// Adds the message and those within it, and gives a reference to it.
    pub fn add(&mut self, message: &Message) -> Value {
        if !self.0.contains_key(message.name) {
            let fields = message.json_fields();
            let properties =
                fields.iter().map(|field| (field.name.to_owned(), self.answer_field(field)));
            let properties = properties.collect();
            let always_set = fields.iter().filter(|it| it.cardinality != Cardinality::Optional);
            let required = always_set.map(|field| field.name).collect();
            self.0.insert(message.name.to_owned(), object(message, properties, required));
        }
        reference(message.name)
    }

    /// The message's schema itself, for a use that changes some of it.
    pub fn copy_of(&mut self, message: &Message) -> Value {
        self.add(message);
        self.0.get(message.name).cloned().unwrap_or_default()
    }

    pub fn into_components(self) -> BTreeMap<String, Value> {
        self.0
    }

    fn answer_field(&mut self, field: &Field) -> Value {
        let mut value = field.message().map_or_else(|| scalar(field), |message| self.add(message));
        if let Some(example) = example(field) {
            value["examples"] = json!([example]);
        }
        described(field, with_cardinality(field, value))
    }
}

pub(super) fn reference(name: &str) -> Value {
    json!({"$ref": format!("#/components/schemas/{name}")})
}

/// The schema of a JSON body made of `fields`. It is not shared, since a request takes more than
/// an answer gives, and loses the fields that go in the path.
pub(super) fn body(message: &Message, fields: &[&Field], operation: &Operation) -> Value {
    let properties = fields.iter().map(|it| (it.name.to_owned(), body_field(it, operation)));
    let required = fields.iter().filter(|field| field.required).map(|field| field.name).collect();
    let mut schema = object(message, properties.collect(), required);
    if operation.source == Source::Json {
        schema["additionalProperties"] = false.into();
    }
    schema
}

fn body_field(field: &Field, operation: &Operation) -> Value {
    let mut value = match field.message() {
        Some(message) => body(message, &Vec::from_iter(message.fields), operation),
        None => request_scalar(field),
    };
    match field.kind {
        Kind::Amount | Kind::Rate => value["type"] = json!(["string", "number"]),
        Kind::Id if value["type"] == "string" => value["type"] = json!(["string", "integer"]),
        _ => {}
    }
    if operation.items_fail_alone == Some(field.name) {
        value = json!({"anyOf": [value, {"description": "Anything else fails alone."}]});
    }
    described(field, with_cardinality(field, value))
}

/// A parameter that is absent is left out, and is never null.
pub(super) fn parameter(field: &Field) -> Value {
    match field.cardinality {
        Cardinality::Single | Cardinality::Optional => request_scalar(field),
        Cardinality::Repeated => json!({"type": "array", "items": request_scalar(field)}),
        Cardinality::Map => json!({"type": "string", "contentMediaType": "application/json"}),
    }
}

fn object(message: &Message, properties: Map<String, Value>, required: Vec<&str>) -> Value {
    let mut schema = json!({"type": "object"});
    if !message.comment.is_empty() {
        schema["description"] = message.comment.into();
    }
    if !required.is_empty() {
        schema["required"] = required.into();
    }
    schema["properties"] = properties.into();
    schema
}

fn scalar(field: &Field) -> Value {
    match field.value_type {
        Type::Text if field.kind == Kind::Json => json!({"type": "object"}),
        Type::Text | Type::Message(_) => json!({"type": "string"}),
        Type::Bool => json!({"type": "boolean"}),
        Type::Int32 => json!({"type": "integer", "format": "int32"}),
        Type::Int64 => json!({"type": "integer", "format": "int64"}),
        Type::Uint32 => json!({"type": "integer", "format": "int32", "minimum": 0}),
        Type::Uint64 => json!({"type": "integer", "format": "int64", "minimum": 0}),
    }
}

/// With the limits that the service holds a request to.
fn request_scalar(field: &Field) -> Value {
    let mut schema = scalar(field);
    let max_length = field.max_length.map(i64::from);
    for (keyword, limit) in
        [("minimum", field.min), ("maximum", field.max), ("maxLength", max_length)]
    {
        if let Some(limit) = limit {
            schema[keyword] = limit.into();
        }
    }
    // One that can be cleared also takes "".
    if field.kind == Kind::Date && !field.clearable {
        schema["format"] = "date".into();
    }
    // Not an `enum`: the services also take other spellings, such as `daily`.
    if !field.words.is_empty() {
        schema["examples"] = field.words.into();
    }
    schema
}

fn with_cardinality(field: &Field, mut value: Value) -> Value {
    match field.cardinality {
        Cardinality::Single => value,
        Cardinality::Repeated => json!({"type": "array", "items": value}),
        Cardinality::Map => json!({"type": "object", "additionalProperties": value}),
        Cardinality::Optional => {
            match value.get_mut("type") {
                Some(Value::Array(types)) => types.push("null".into()),
                Some(only) => *only = json!([only.take(), "null"]),
                None => return json!({"oneOf": [{"type": "null"}, value]}),
            }
            value
        }
    }
}

fn described(field: &Field, mut schema: Value) -> Value {
    if let Some(description) = description(field) {
        schema["description"] = description.into();
    }
    schema
}

/// The field's comment, and its words unless the comment names them.
pub(super) fn description(field: &Field) -> Option<String> {
    let words: Vec<_> = field.words.iter().map(|word| format!("`{word}`")).collect();
    let mut text = field.comment.to_owned();
    if !words.iter().all(|word| text.contains(word)) {
        text = format!("{text} One of {}.", words.join(", ")).trim_start().to_owned();
    }
    (!text.is_empty()).then_some(text)
}

fn example(field: &Field) -> Option<&'static str> {
    let of_kind = match field.kind {
        Kind::Amount => Some("64.28"),
        Kind::Rate => Some("0.0095"),
        Kind::Currency => Some("EUR"),
        Kind::Date | Kind::DateOrTime => Some("2024-05-15"),
        Kind::Time => Some("2024-05-15T07:00:00Z"),
        Kind::Month => Some("2024-05"),
        Kind::Id => Some("018f7c1e-6a52-7d30-9b1f-3c5e8a2d4b67"),
        Kind::Plain | Kind::Ordinal | Kind::Json => None,
    };
    let example = field.example.or(field.words.first().copied()).or(of_kind);
    example.filter(|_| matches!(field.value_type, Type::Text))
}
