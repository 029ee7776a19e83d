use gateway::{api::openapi::document, endpoints::Endpoints};
use serde_json::{Value, json};

fn operations(document: &Value) -> impl Iterator<Item = &Value> {
    let paths = document["paths"].as_object().unwrap().values();
    paths.flat_map(|methods| methods.as_object().unwrap().values())
}

#[test]
fn every_endpoint_is_described_and_every_reference_resolves() {
    let endpoints = Endpoints::built_in().unwrap();
    let document = document(&endpoints);
    assert_eq!(operations(&document).count(), endpoints.iter().count());
    for operation in operations(&document) {
        let (name, responses) = (&operation["operationId"], &operation["responses"]);
        assert_ne!(operation["summary"], "", "{name}");
        assert!(responses.as_object().unwrap().keys().any(|it| it.starts_with('2')), "{name}");
    }
    for rest in document.to_string().split(r##""$ref":"#"##).skip(1) {
        let target = rest.split('"').next().unwrap();
        assert!(document.pointer(target).is_some(), "{target}");
    }
}

#[test]
fn every_body_has_an_example_that_fits_it() {
    let document = document(&Endpoints::built_in().unwrap());
    let bodies = operations(&document).filter_map(|it| {
        Some((&it["operationId"], it["requestBody"]["content"].get("application/json")?))
    });
    for (name, body) in bodies {
        let example = body["example"].as_object().unwrap_or_else(|| panic!("{name} has none"));
        let schema = &body["schema"];
        assert!(
            example.keys().all(|field| schema["properties"][field].get("type").is_some()),
            "{name}"
        );
        let mut required = schema["required"].as_array().into_iter().flatten();
        assert!(required.all(|field| example.contains_key(field.as_str().unwrap())), "{name}");
    }
}

#[test]
fn the_document_follows_the_endpoints_file() {
    let file = r#"endpoints = [
        { method = "PUT", path = "/in/{id}", operation = "deposit", roles = ["admin"] },
    ]"#;
    let document = document(&Endpoints::parse(file).unwrap());
    assert_eq!(operations(&document).count(), 1);
    let deposit = &document["paths"]["/in/{id}"]["put"];
    let parameters = deposit["parameters"].as_array().unwrap();
    assert_eq!(Vec::from_iter(parameters.iter().map(|it| &it["name"])), ["id", "Idempotency-Key"]);
    let body = &deposit["requestBody"]["content"]["application/json"]["schema"];
    assert_eq!(body["required"], json!(["amount"]));
    assert_eq!(body["properties"]["amount"]["type"], json!(["string", "number"]));
}
