//! The JSON Schemas of the document: shared ones for answers, and one of its own for each input.

use std::collections::BTreeMap;

use serde_json::{Value, json};

use super::fields;
use crate::api::{
    answer::{Schemas, Shape},
    operation::Source,
};

const PREFIX: &str = "#/components/schemas/";

type Named = BTreeMap<String, Value>;

#[derive(Default)]
pub(super) struct Catalogue(Named);

impl Catalogue {
    /// A `$ref` to an answer's schema, which is added to the components.
    pub fn reference(&mut self, shape: Shape) -> Value {
        let (name, schemas) = collect(shape);
        self.0.extend(schemas);
        json!({"$ref": format!("{PREFIX}{name}")})
    }

    pub fn into_components(mut self) -> Named {
        self.0.values_mut().for_each(add_examples);
        self.0
    }
}

/// An input's schema with nothing left to look up. It is not shared, since an input takes more
/// than an answer gives, and loses the fields that go in the path.
pub(super) fn input(shape: Shape, source: Source) -> Value {
    let (name, schemas) = collect(shape);
    let mut schema = schemas[&name].clone();
    expand(&mut schema, &schemas, source);
    schema
}

fn expand(schema: &mut Value, schemas: &Named, source: Source) {
    if let Some(name) = schema["$ref"].as_str() {
        *schema = schemas[name.trim_start_matches(PREFIX)].clone();
    }
    if let Some(items) = schema.get_mut("items") {
        expand(items, schemas, source);
    }
    let Some(properties) = schema.get_mut("properties").and_then(Value::as_object_mut) else {
        return;
    };
    for (name, field) in properties {
        expand(field, schemas, source);
        fields::constrain(name, field);
        if matches!(source, Source::Json | Source::LenientJson) {
            fields::widen(name, field);
        }
    }
    if source == Source::Json {
        schema["additionalProperties"] = false.into();
    }
}

/// Removes a field from an object's schema, and gives the field's own.
pub(super) fn take_field(object: &mut Value, name: &str) -> Value {
    if let Some(required) = object.get_mut("required").and_then(Value::as_array_mut) {
        required.retain(|field| field != name);
    }
    let properties = object["properties"].as_object_mut();
    properties.and_then(|properties| properties.shift_remove(name)).unwrap_or_default()
}

fn collect(shape: Shape) -> (String, Named) {
    let mut schemas = Schemas::new();
    let name = shape(&mut schemas);
    (name, schemas.into_iter().map(|(name, schema)| (name, json!(schema))).collect())
}

fn add_examples(schema: &mut Value) {
    if let Some(parts) = schema.get_mut("allOf").and_then(Value::as_array_mut) {
        parts.iter_mut().for_each(add_examples);
    }
    let properties = schema.get_mut("properties").and_then(Value::as_object_mut);
    for (name, field) in properties.into_iter().flatten() {
        fields::exemplify(name, field);
    }
}
