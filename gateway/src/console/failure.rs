//! Tells the person what went wrong, in place of a problem document or a bare status.

use askama::Template;
use axum::{
    body::to_bytes,
    response::{IntoResponse, Response},
};
use http::{
    StatusCode,
    header::{CONTENT_LENGTH, CONTENT_TYPE},
};
use platform::telemetry::trace;
use serde::Deserialize;
use uuid::Uuid;

use super::{context::Context, format, render};
use crate::Problem;

const MAX_PROBLEM_BYTES: usize = 64 << 10;

pub struct Failure {
    pub status: StatusCode,
    pub detail: String,
    pub trace_id: String,
    /// It is no failure after all: the form's request waits for a second person.
    pub approval_id: Option<Uuid>,
}

impl Failure {
    fn new(status: StatusCode, detail: &str) -> Self {
        Self { status, detail: format::sentence(detail), trace_id: trace::id(), approval_id: None }
    }

    fn headline(&self) -> &'static str {
        match self.status {
            StatusCode::FORBIDDEN => "Not allowed",
            StatusCode::NOT_FOUND => "Not found",
            StatusCode::TOO_MANY_REQUESTS | StatusCode::SERVICE_UNAVAILABLE => "Try again shortly",
            status if status.is_client_error() => "That could not be done",
            _ => "Something went wrong",
        }
    }
}

impl From<Problem> for Failure {
    fn from(problem: Problem) -> Self {
        Self { approval_id: problem.approval_id, ..Self::new(problem.status, &problem.detail) }
    }
}

#[derive(Template)]
#[template(path = "failed.html")]
struct FailedPage<'a> {
    context: &'a Context,
    headline: &'static str,
}

#[derive(Template)]
#[template(path = "failed_signed_out.html")]
struct SignedOutPage {
    failure: Failure,
}

/// Rewrites an error that is not a page yet: a problem document, or the plain text with which axum
/// refuses a query or a form. Its status and headers stay.
pub async fn as_page(context: Option<&Context>, response: Response) -> Response {
    #[derive(Deserialize)]
    struct Document {
        detail: String,
    }

    let status = response.status();
    let media_type = response.headers().get(CONTENT_TYPE);
    let is_page = media_type.is_some_and(|it| it.as_bytes().starts_with(b"text/html"));
    if is_page || status < StatusCode::BAD_REQUEST {
        return response;
    }
    let (mut head, body) = response.into_parts();
    let body = to_bytes(body, MAX_PROBLEM_BYTES).await.unwrap_or_default();
    let failure = match serde_json::from_slice::<Document>(&body) {
        Ok(document) => Failure::new(status, &document.detail),
        Err(_) => Failure::new(status, &String::from_utf8_lossy(&body)),
    };
    let page = match context {
        Some(context) => {
            let headline = failure.headline();
            render(status, FailedPage { context: &context.failed(failure), headline })
        }
        None => render(status, SignedOutPage { failure }),
    };
    head.headers.remove(CONTENT_TYPE);
    head.headers.remove(CONTENT_LENGTH);
    (head.headers, page).into_response()
}
