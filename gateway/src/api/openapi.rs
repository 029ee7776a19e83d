//! The OpenAPI 3.1 document, made from the operations and the endpoints that publish them.

mod schemas;
mod webhooks;

use std::collections::BTreeSet;

use http::StatusCode;
use proto::schema::Field;
use serde_json::{Map, Value, json};

use self::schemas::Catalogue;
use super::{
    GROUPS, Operation,
    call::MAX_IDEMPOTENCY_KEY_CHARS,
    input::REQUEST_ID,
    operation::{IdempotencyKey, Source, Switch},
    reply::Content,
};
use crate::{
    endpoints::{ByteSize, Endpoint, Endpoints, path_shape},
    problem,
};

pub fn document(endpoints: &Endpoints) -> Value {
    let mut catalogue = Catalogue::new();
    let mut paths = json!({});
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
        "webhooks": webhooks::all(&mut catalogue),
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
    let shape = path_shape(&endpoint.path);
    let mut names = Vec::new();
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
    if !operation.is_open() {
        described["parameters"] = parameters(operation, path_parameter).into();
    }
    if let Some(body) = request_body(endpoint) {
        described["requestBody"] = body;
    }
    described["responses"] = responses(endpoint, catalogue);
    described
}

/// The fields of the request that neither the path nor a header gives.
fn unbound_fields(operation: &Operation) -> Vec<&'static Field> {
    let in_path = operation.path_parameter.map(|parameter| parameter.field);
    let in_header = (operation.idempotency_key != IdempotencyKey::Unused).then_some(REQUEST_ID);
    let fields = operation.input.into_iter().flat_map(|input| input.fields);
    fields.filter(|field| ![in_path, in_header].contains(&Some(field.name))).collect()
}

/// `path_parameter` is the name in the document, which may stand for more than this operation's.
fn parameters(operation: &Operation, path_parameter: &str) -> Vec<Value> {
    let mut parameters = Vec::new();
    if let Some(parameter) = operation.path_parameter {
        let field = operation.input.and_then(|input| input.field(parameter.field));
        let description = field.and_then(schemas::description);
        let mut schema = json!({"type": "string", "minLength": 1});
        if let Some(field) = field.filter(|field| !field.words.is_empty()) {
            schema["enum"] = field.words.into();
        }
        parameters.push(json!({
            "name": path_parameter,
            "in": "path",
            "required": true,
            "description": description.unwrap_or(format!("The {}.", parameter.name)),
            "schema": schema,
        }));
    }
    if operation.idempotency_key != IdempotencyKey::Unused {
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
        for field in unbound_fields(operation) {
            let description = schemas::description(field).unwrap_or_default();
            let mut parameter = in_query(field.name, &description, schemas::parameter(field));
            parameter["required"] = field.required.into();
            parameters.push(parameter);
        }
    }
    parameters.extend(operation.switch.map(|switch| match switch {
        Switch::Format => in_query(
            switch.name(),
            "CSV holds every page, unless `limit` is given.",
            json!({"type": "string", "enum": ["json", "csv"]}),
        ),
        Switch::JournalFormat => in_query(
            switch.name(),
            "`ledger` is plain text that hledger reads. It is always whole.",
            json!({"type": "string", "enum": ["json", "csv", "ledger"]}),
        ),
        Switch::Wait => in_query(
            switch.name(),
            "Answers only once the import has ended.",
            json!({"type": "boolean"}),
        ),
    }));
    parameters
}

fn in_query(name: &str, description: &str, schema: Value) -> Value {
    json!({"name": name, "in": "query", "description": description, "schema": schema})
}

fn request_body(endpoint: &Endpoint) -> Option<Value> {
    let operation = endpoint.operation;
    let fields = unbound_fields(operation);
    let (required, content) = match operation.source {
        Source::Query => return None,
        Source::File => (true, json!({"application/octet-stream": {"schema": file()}})),
        Source::Json | Source::LenientJson if fields.is_empty() => return None,
        Source::Json | Source::LenientJson => {
            let mut json = json!({"schema": schemas::body(operation.input?, &fields, operation)});
            if let Some(example) = operation.example.and_then(|it| it.parse::<Value>().ok()) {
                for (field, value) in example.as_object().into_iter().flatten() {
                    json["schema"]["properties"][field]["examples"] = json!([value]);
                }
                json["example"] = example;
            }
            (fields.iter().any(|field| field.required), json!({"application/json": json}))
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
            Content::Message(message) => ("application/json", catalogue.add(message)),
            Content::Shape(name) => ("application/json", schemas::reference(name)),
            Content::ArrayOfShape(name) => {
                ("application/json", json!({"type": "array", "items": schemas::reference(name)}))
            }
            Content::File(media_type) => (media_type, file()),
        };
        response["content"][media_type] = json!({"schema": schema});
    }
    let document = schemas::reference("Problem");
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
    let mut statuses = BTreeSet::from([StatusCode::SERVICE_UNAVAILABLE]);
    statuses.extend(operation.refusals);
    if !operation.is_open() {
        statuses.extend([
            StatusCode::BAD_REQUEST,
            StatusCode::UNAUTHORIZED,
            StatusCode::FORBIDDEN,
            StatusCode::TOO_MANY_REQUESTS,
        ]);
    }
    if !operation.only_reads() {
        statuses.insert(StatusCode::PAYLOAD_TOO_LARGE);
    }
    if operation.path_parameter.is_some() {
        statuses.insert(StatusCode::NOT_FOUND);
    }
    if operation.idempotency_key != IdempotencyKey::Unused {
        statuses.insert(StatusCode::UNPROCESSABLE_ENTITY);
    }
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
