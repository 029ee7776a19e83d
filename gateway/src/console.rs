//! The console: pages rendered on the server, behind the API's keys, roles and limits.

mod assets;
pub mod chart;
mod context;
mod failure;
mod figures;
pub mod form;
pub mod format;
pub mod grid;
mod link;
mod notice;
mod pages;
mod routing;
mod sections;
mod sign_in;
mod sign_in_by_link;
mod single_sign_on;
mod upload;

use std::sync::Arc;

use askama::Template;
use axum::{
    Router,
    extract::DefaultBodyLimit,
    middleware::{from_fn_with_state, map_response},
    response::{Html, IntoResponse, Redirect, Response},
};
use http::{
    HeaderValue, Method, StatusCode, Uri,
    header::{CACHE_CONTROL, CONTENT_SECURITY_POLICY, REFERRER_POLICY, X_CONTENT_TYPE_OPTIONS},
};
use tower_http::csrf::CsrfLayer;

use self::sign_in::Sessions;
use crate::{Gateway, Problem};

const POLICY: &str = "default-src 'none'; style-src 'self'; img-src 'self'; form-action 'self'; \
                      base-uri 'none'; frame-ancestors 'none'";
/// Anyone may send this much, without a key.
const MAX_SIGN_IN_BYTES: usize = 16 << 10;

/// A handler's problem reaches the person as a page, through `failure::as_page`.
type Page = Result<Response, Problem>;

/// `tls` says that the gateway itself serves HTTPS.
pub(crate) fn router(gateway: Arc<Gateway>, tls: bool) -> Router {
    let sessions = Sessions { gateway, tls };
    let signed_in =
        pages::routes().layer(from_fn_with_state(sessions.clone(), sign_in::require_session));
    let cross_site = |_| {
        let detail = "this form was sent from another site, so nothing was done";
        Problem::new(StatusCode::FORBIDDEN, "cross_site", detail).into_response()
    };
    sign_in::routes(sessions.clone())
        .merge(sign_in_by_link::routes(sessions.clone()))
        .merge(single_sign_on::routes(sessions))
        .layer(DefaultBodyLimit::max(MAX_SIGN_IN_BYTES))
        .merge(signed_in)
        .method_not_allowed_fallback(leave_form)
        .layer(CsrfLayer::new().with_rejection_response(cross_site))
        .layer(map_response(async |response| failure::as_page(None, response).await))
        .merge(assets::routes())
        .layer(map_response(add_security_headers))
}

/// A form's address stays in the address bar after it is sent. Opening it leads to the form's page.
async fn leave_form(method: Method, uri: Uri) -> Response {
    let query = uri.query().map(|query| format!("?{query}")).unwrap_or_default();
    match uri.path().rsplit_once('/') {
        Some((page, _)) if method == Method::GET => {
            Redirect::to(&format!("{page}{query}")).into_response()
        }
        _ => StatusCode::METHOD_NOT_ALLOWED.into_response(),
    }
}

async fn add_security_headers(mut response: Response) -> Response {
    for (name, value) in [
        (CONTENT_SECURITY_POLICY, POLICY),
        (CACHE_CONTROL, "no-store"),
        (X_CONTENT_TYPE_OPTIONS, "nosniff"),
        // `no-referrer` would also blank the `Origin` that the cross-site check falls back on.
        (REFERRER_POLICY, "same-origin"),
    ] {
        response.headers_mut().entry(name).or_insert(HeaderValue::from_static(value));
    }
    response
}

fn render(status: StatusCode, page: impl Template) -> Page {
    Ok((status, Html(page.render().map_err(Problem::internal)?)).into_response())
}

fn go_to_waiting(approval_id: uuid::Uuid) -> Response {
    let page = link::approval(&approval_id.to_string());
    Redirect::to(&notice::Notice::Waits.at(&page)).into_response()
}

fn unreadable() -> Problem {
    Problem::internal("a service's answer lacks a field, or has an amount that cannot be read")
}
