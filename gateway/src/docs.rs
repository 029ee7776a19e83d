//! `/openapi.json`, and `/docs` to browse it. Swagger UI is built in, and stays offline.

use std::sync::{Arc, OnceLock};

use axum::{
    Router,
    extract::{Path, rejection::PathRejection},
    response::{Html, IntoResponse, Response},
    routing::get,
};
use bytes::Bytes;
use http::{
    StatusCode,
    header::{CONTENT_SECURITY_POLICY, CONTENT_TYPE},
};
use utoipa_swagger_ui::Config;

use crate::{Gateway, Problem, api::openapi};

const DOCUMENT_PATH: &str = "/openapi.json";
const PAGE: &str = include_str!("docs.html");
const POLICY: &str = "default-src 'self'; img-src 'self' data:; style-src 'self' 'unsafe-inline'; \
                      frame-ancestors 'none'";

pub(crate) fn router(gateway: Arc<Gateway>) -> Router {
    // Built when it is first asked for: most gateways never are.
    let built = Arc::new(OnceLock::<Bytes>::new());
    let document = async move || {
        let json = built.get_or_init(|| openapi::document(&gateway.endpoints).to_string().into());
        ([(CONTENT_TYPE, "application/json")], json.clone())
    };
    let page = async || ([(CONTENT_SECURITY_POLICY, POLICY)], Html(PAGE));
    Router::new()
        .route(DOCUMENT_PATH, get(document))
        .route("/docs", get(page))
        .route("/docs/", get(page))
        .route("/docs/{file}", get(asset))
}

async fn asset(name: Result<Path<String>, PathRejection>) -> Result<Response, Problem> {
    let config = Config::new([DOCUMENT_PATH])
        .validator_url("none")
        .use_base_layout()
        .default_models_expand_depth(0)
        .display_request_duration(true);
    let unknown = || Problem::new(StatusCode::NOT_FOUND, "not_found", "the docs have no such file");
    let file = utoipa_swagger_ui::serve(&name.map_err(|_| unknown())?, Arc::new(config));
    let file = file.map_err(Problem::internal)?.ok_or_else(unknown)?;
    Ok(([(CONTENT_TYPE, file.content_type)], file.bytes).into_response())
}
