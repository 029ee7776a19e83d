//! The release's routes, parameters and fields.

use std::collections::BTreeSet;

use serde_json::Value;

use super::{assert_no_differences, recorded_text};

/// The release's document offered this, and the release refused it: no number is a date.
const NEVER_WORKED: &str = "post /v1/bank-files takes application/json .from as number";

/// What an OpenAPI document tells a client, as one line for each thing.
#[derive(Default)]
struct Contract {
    offers: BTreeSet<String>,
    /// What a request must hold, each with the route or object that it is in.
    demands: BTreeSet<(String, String)>,
}

fn entries(object: &Value) -> impl Iterator<Item = (&String, &Value)> {
    object.as_object().into_iter().flatten()
}

fn items(array: &Value) -> impl Iterator<Item = &Value> {
    array.as_array().into_iter().flatten()
}

fn resolved<'a>(document: &'a Value, value: &'a Value) -> &'a Value {
    match value["$ref"].as_str() {
        Some(reference) => document.pointer(reference.trim_start_matches('#')).unwrap(),
        None => value,
    }
}

impl Contract {
    fn of(document: &Value) -> Self {
        let mut contract = Self::default();
        for (path, methods) in entries(&document["paths"]) {
            for (method, operation) in entries(methods) {
                contract.add_operation(document, &format!("{method} {path}"), operation);
            }
        }
        contract
    }

    fn add_operation(&mut self, document: &Value, route: &str, operation: &Value) {
        self.offers.insert(route.to_owned());
        self.offers.insert(format!("{route} as {}", operation["operationId"]));
        for parameter in items(&operation["parameters"]) {
            let parameter = resolved(document, parameter);
            let name = format!("{} in {}", parameter["name"], parameter["in"]);
            self.offers.insert(format!("{route} with {name}"));
            if parameter["required"] == true {
                self.demands.insert((route.to_owned(), name));
            }
        }
        for (media_type, content) in entries(&operation["requestBody"]["content"]) {
            let place = format!("{route} takes {media_type} ");
            self.add_schema(document, &place, &content["schema"], true);
        }
        for (status, response) in entries(&operation["responses"]) {
            if !status.starts_with('2') {
                continue;
            }
            self.offers.insert(format!("{route} gives {status}"));
            for (media_type, content) in entries(&resolved(document, response)["content"]) {
                let place = format!("{route} gives {status} {media_type} ");
                self.add_schema(document, &place, &content["schema"], false);
            }
        }
    }

    fn add_schema(&mut self, document: &Value, place: &str, schema: &Value, in_request: bool) {
        let schema = resolved(document, schema);
        self.offers.insert(place.to_owned());
        let types = schema["type"].as_str().into_iter();
        for name in types.chain(items(&schema["type"]).filter_map(Value::as_str)) {
            // An answer that is no longer ever null breaks no client.
            if in_request || name != "null" {
                self.offers.insert(format!("{place} as {name}"));
            }
        }
        for name in items(&schema["required"]).filter(|_| in_request) {
            self.demands.insert((place.to_owned(), name.to_string()));
        }
        for (name, property) in entries(&schema["properties"]) {
            self.add_schema(document, &format!("{place}.{name}"), property, in_request);
        }
        if schema["items"].is_object() {
            self.add_schema(document, &format!("{place}[]"), &schema["items"], in_request);
        }
        for choice in ["allOf", "anyOf", "oneOf"].iter().flat_map(|word| items(&schema[word])) {
            self.add_schema(document, place, choice, in_request);
        }
    }
}

#[tokio::test]
async fn every_route_and_field_is_still_offered_and_nothing_more_is_required() {
    let mut then = Contract::of(&serde_json::from_str(&recorded_text("openapi.json")).unwrap());
    assert!(then.offers.contains("post /pay_user takes application/json .amount"));
    assert!(then.offers.remove(NEVER_WORKED));
    let stack = crate::stack(&[]).await;
    let now = Contract::of(&stack.anonymous().get("/openapi.json").await.expect(200));

    let mut differences: Vec<_> =
        then.offers.difference(&now.offers).map(|offer| format!("{offer} is gone")).collect();
    for (place, name) in now.demands.difference(&then.demands) {
        if then.offers.contains(place) {
            differences.push(format!("{place} now requires {name}"));
        }
    }
    assert_no_differences(&differences);
}
