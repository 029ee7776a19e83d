//! The OpenAPI 3.1 document, made from the operations and the endpoints that publish them.

mod fields;
mod schemas;

use std::collections::BTreeSet;

use http::StatusCode;
use serde_json::{Map, Value, json};

use self::schemas::Catalogue;
use super::{
    GROUPS, Operation,
    answer::{Content, shape},
    call::MAX_IDEMPOTENCY_KEY_CHARS,
    input::REQUEST_ID,
    operation::{IdempotencyKey, Source, Switch},
};
use crate::{
    endpoints::{ByteSize, Endpoint, Endpoints, path_shape},
    problem,
    shapes::ProblemDocument,
};

pub fn document(endpoints: &Endpoints) -> Value {
    let (mut catalogue, mut paths) = (Catalogue::default(), json!({}));
    for (index, endpoint) in endpoints.iter().enumerate() {
        let (path, parameter) = template(endpoint, endpoints);
        let mut operation = describe(endpoint, &parameter, &mut catalogue);
        // An operation may be published more than once, and its id must still be unique.
        let name = endpoint.operation.name;
        let earlier = endpoints.iter().take(index).filter(|it| it.operation.name == name).count();
        if earlier > 0 {
            operation["operationId"] = json!(format!("{name}_{}", earlier + 1));
        }
        paths[path][endpoint.method.as_str().to_lowercase()] = operation;
    }
    let tags = GROUPS
        .iter()
        .filter(|(name, ..)| endpoints.iter().any(|it| it.operation.group == *name))
        .map(|(name, description, _)| json!({"name": name, "description": description}));
    json!({
        "openapi": "3.1.0",
        "info": {
            "title": "Remit",
            "version": env!("CARGO_PKG_VERSION"),
            "description": include_str!("openapi/introduction.md"),
            "license": {"name": "Apache-2.0", "identifier": "Apache-2.0"},
        },
        "tags": tags.collect::<Value>(),
        "paths": paths,
        "components": {
            "schemas": catalogue.into_components(),
            "securitySchemes": {"bearer": {
                "type": "http",
                "scheme": "bearer",
                "description": "An API key or a token. A key may also be sent without `Bearer`, \
                                with its subject in `X-User-Id`.",
            }},
        },
    })
}

/// An endpoint's path and the name of its parameter. OpenAPI takes paths that differ only in that
/// name for one path, so `{kind}` and `{id}` become `{kind_or_id}`.
fn template(endpoint: &Endpoint, endpoints: &Endpoints) -> (String, String) {
    let (shape, mut names) = (path_shape(&endpoint.path), Vec::new());
    let alike = endpoints.iter().filter(|other| path_shape(&other.path) == shape);
    for parameter in alike.filter_map(|other| other.operation.path_parameter) {
        if !names.contains(&parameter.name) {
            names.push(parameter.name);
        }
    }
    let name = names.join("_or_");
    (shape.replace("{}", &format!("{{{name}}}")), name)
}

fn describe(endpoint: &Endpoint, path_parameter: &str, catalogue: &mut Catalogue) -> Value {
    let operation = endpoint.operation;
    let roles: Vec<_> = endpoint.roles.iter().map(|role| role.as_str()).collect();
    let (access, security) = match operation.is_open() {
        true => ("Needs no key.".to_owned(), json!([])),
        false => (format!("Roles: {}.", roles.join(", ")), json!([{"bearer": []}])),
    };
    let mut described = json!({
        "operationId": operation.name,
        "tags": [operation.group],
        "summary": operation.summary,
        "description": format!("{}\n\n{access}", operation.description).trim_start(),
        "security": security,
        "x-roles": roles,
    });
    if let Some(input) = operation.input {
        let mut input = schemas::input(input, operation.source);
        described["parameters"] = parameters(operation, path_parameter, &mut input).into();
        if let Some(body) = request_body(endpoint, input) {
            described["requestBody"] = body;
        }
    }
    described["responses"] = responses(endpoint, catalogue);
    described
}

/// Takes the fields that are not sent in the body out of `input`.
fn parameters(operation: &Operation, path_parameter: &str, input: &mut Value) -> Vec<Value> {
    let mut parameters = Vec::new();
    if let Some(parameter) = operation.path_parameter {
        let schema = schemas::take_field(input, parameter.field);
        parameters.push(fields::in_path(path_parameter, parameter.name, schema));
    }
    if operation.idempotency_key != IdempotencyKey::Unused {
        schemas::take_field(input, REQUEST_ID);
        parameters.push(json!({
            "name": "Idempotency-Key",
            "in": "header",
            "required": operation.idempotency_key == IdempotencyKey::Required,
            "description": "Your own id for this request. Sending it again never acts twice.",
            "schema": {"type": "string", "minLength": 1, "maxLength": MAX_IDEMPOTENCY_KEY_CHARS},
            "example": "0f8fad5b-d9cb-469f-a165-70867728950e",
        }));
    }
    if matches!(operation.source, Source::Query | Source::File) {
        let properties = input["properties"].as_object().into_iter().flatten();
        parameters.extend(properties.map(|(name, schema)| fields::in_query(name, schema.clone())));
    }
    parameters.extend(operation.switch.map(|switch| {
        let schema = match switch {
            Switch::Format => json!({
                "type": "string",
                "enum": ["json", "csv"],
                "description": "CSV holds every page, unless `limit` is given.",
            }),
            Switch::Wait => {
                json!({"type": "boolean", "description": "Answers only once the import has ended."})
            }
        };
        fields::in_query(switch.name(), schema)
    }));
    parameters
}

fn request_body(endpoint: &Endpoint, schema: Value) -> Option<Value> {
    let operation = endpoint.operation;
    let (required, content) = match operation.source {
        Source::Query => return None,
        Source::File => (true, json!({"application/octet-stream": {"schema": file()}})),
        Source::Json | Source::LenientJson => {
            schema["properties"].as_object().filter(|fields| !fields.is_empty())?;
            let required = schema["required"].as_array().is_some_and(|names| !names.is_empty());
            let mut json = json!({"schema": schema});
            if let Some(example) = operation.example.and_then(|it| it.parse::<Value>().ok()) {
                for (field, value) in example.as_object().into_iter().flatten() {
                    json["schema"]["properties"][field]["examples"] = json!([value]);
                }
                json["example"] = example;
            }
            (required, json!({"application/json": json}))
        }
    };
    let description = format!("At most {}.", ByteSize(endpoint.body_limit));
    Some(json!({"description": description, "required": required, "content": content}))
}

fn responses(endpoint: &Endpoint, catalogue: &mut Catalogue) -> Value {
    let mut responses = Map::new();
    for success in &endpoint.operation.successes {
        let response = responses
            .entry(success.status.as_str())
            .or_insert_with(|| json!({"description": success.meaning}));
        let (media_type, schema) = match success.content {
            Content::Nothing => continue,
            Content::Json(shape) => ("application/json", catalogue.reference(shape)),
            Content::JsonArray(shape) => {
                ("application/json", json!({"type": "array", "items": catalogue.reference(shape)}))
            }
            Content::File(media_type) => (media_type, file()),
        };
        response["content"][media_type] = json!({"schema": schema});
    }
    let document = catalogue.reference(shape::<ProblemDocument>);
    for status in refusals(endpoint.operation) {
        let content = json!({problem::MEDIA_TYPE: {"schema": document}});
        let mut response = json!({"description": meaning(status), "content": content});
        if problem::is_transient(status) {
            response["headers"] = json!({"Retry-After": {
                "description": "Seconds to wait before trying again.",
                "required": true,
                "schema": {"type": "integer"},
            }});
        }
        responses.insert(status.as_str().to_owned(), response);
    }
    responses.into()
}

fn file() -> Value {
    json!({"type": "string", "format": "binary"})
}

/// Those that the operation declares, and those that follow from how it is called.
fn refusals(operation: &Operation) -> BTreeSet<StatusCode> {
    use StatusCode as S;
    let mut statuses = BTreeSet::from([S::SERVICE_UNAVAILABLE]);
    statuses.extend(operation.refusals);
    if !operation.is_open() {
        statuses.extend([S::BAD_REQUEST, S::UNAUTHORIZED, S::FORBIDDEN, S::TOO_MANY_REQUESTS]);
    }
    let implied = [
        (!operation.only_reads(), S::PAYLOAD_TOO_LARGE),
        (operation.path_parameter.is_some(), S::NOT_FOUND),
        (operation.idempotency_key != IdempotencyKey::Unused, S::UNPROCESSABLE_ENTITY),
    ];
    statuses.extend(implied.into_iter().filter_map(|(applies, status)| applies.then_some(status)));
    statuses
}

fn meaning(status: StatusCode) -> &'static str {
    match status {
        StatusCode::BAD_REQUEST => "The input is not valid.",
        StatusCode::UNAUTHORIZED => "The key or token is missing, wrong, expired or revoked.",
        StatusCode::FORBIDDEN => "The caller may not do this.",
        StatusCode::NOT_FOUND => "There is no such record.",
        StatusCode::CONFLICT => "It is at odds with what is stored.",
        StatusCode::PAYLOAD_TOO_LARGE => "The input is too large.",
        StatusCode::UNPROCESSABLE_ENTITY => "It is well formed, but a rule forbids it.",
        StatusCode::TOO_MANY_REQUESTS => "Requests came too fast.",
        StatusCode::SERVICE_UNAVAILABLE => "A service is down or overloaded.",
        other => other.canonical_reason().unwrap_or_default(),
    }
}
