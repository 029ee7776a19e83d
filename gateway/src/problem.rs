//! Every answer of no, as an RFC 9457 problem document.

use std::{borrow::Cow, time::Duration};

use axum::response::{IntoResponse, Response};
use http::{
    HeaderValue, StatusCode,
    header::{CONTENT_TYPE, LOCATION, RETRY_AFTER, WWW_AUTHENTICATE},
};
use platform::{error::Refusal, telemetry::trace};
use proto::{common::AwaitingApproval, disbursement::OpenItem};
use tonic::{Code, Status};
use uuid::Uuid;

use crate::{api::reply::mark_replay, shapes::ProblemDocument};

pub const MEDIA_TYPE: &str = "application/problem+json";
/// How long a call that should be quick may take.
pub const DEADLINE: Duration = Duration::from_secs(30);
/// For runs, verify and other work that grows with the data.
pub const LONG_DEADLINE: Duration = Duration::from_secs(4 * 3600);

#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
#[error("{detail}")]
pub struct Problem {
    pub status: StatusCode,
    pub code: Cow<'static, str>,
    pub detail: String,
    /// The import that was refused, which stays on record.
    pub import_id: Option<String>,
    /// What stops a month from being closed.
    pub open: Vec<OpenItem>,
    /// It is the stored answer to an earlier request with the same id.
    pub replayed: bool,
    /// The answer is "not yet": the request waits for a second person. It is sent as a 202.
    pub approval_id: Option<Uuid>,
}

impl Problem {
    pub fn new(
        status: StatusCode,
        code: impl Into<Cow<'static, str>>,
        detail: impl Into<String>,
    ) -> Self {
        Self {
            status,
            code: code.into(),
            detail: detail.into(),
            import_id: None,
            open: Vec::new(),
            replayed: false,
            approval_id: None,
        }
    }

    pub fn invalid(code: &'static str, detail: impl Into<String>) -> Self {
        Self::new(StatusCode::BAD_REQUEST, code, detail)
    }

    pub fn unauthenticated(detail: impl Into<String>) -> Self {
        Self::new(StatusCode::UNAUTHORIZED, "unauthenticated", detail)
    }

    pub fn too_large(detail: impl Into<String>) -> Self {
        Self::new(StatusCode::PAYLOAD_TOO_LARGE, "too_large", detail)
    }

    pub fn unavailable(code: &'static str, detail: impl Into<String>) -> Self {
        Self::new(StatusCode::SERVICE_UNAVAILABLE, code, detail)
    }

    /// Our own fault. The cause is logged, and not passed on.
    pub fn internal(cause: impl ToString) -> Self {
        platform::Error::internal(cause).into_refusal().into()
    }

    pub fn is_bad_input_or_unknown(&self) -> bool {
        matches!(self.status, StatusCode::BAD_REQUEST | StatusCode::NOT_FOUND)
    }

    /// Whether the same request may succeed in a moment.
    pub fn is_transient(&self) -> bool {
        is_transient(self.status)
    }
}

pub(crate) fn is_transient(status: StatusCode) -> bool {
    matches!(status, StatusCode::TOO_MANY_REQUESTS | StatusCode::SERVICE_UNAVAILABLE)
}

/// Gives up on `work` with a 503 after `deadline`.
pub async fn within<T, E: Into<Problem>>(
    deadline: Duration,
    work: impl Future<Output = Result<T, E>>,
) -> Result<T, Problem> {
    let Ok(outcome) = tokio::time::timeout(deadline, work).await else {
        let seconds = deadline.as_secs();
        let detail = format!("there was no answer in {seconds} s; the work may still be done");
        return Err(Problem::unavailable("timeout", detail));
    };
    outcome.map_err(Into::into)
}

fn http_status(code: Code) -> StatusCode {
    match code {
        Code::InvalidArgument => StatusCode::BAD_REQUEST,
        Code::Unauthenticated => StatusCode::UNAUTHORIZED,
        Code::PermissionDenied => StatusCode::FORBIDDEN,
        Code::NotFound => StatusCode::NOT_FOUND,
        Code::AlreadyExists => StatusCode::CONFLICT,
        Code::OutOfRange => StatusCode::PAYLOAD_TOO_LARGE,
        Code::FailedPrecondition => StatusCode::UNPROCESSABLE_ENTITY,
        Code::ResourceExhausted => StatusCode::TOO_MANY_REQUESTS,
        Code::Unavailable => StatusCode::SERVICE_UNAVAILABLE,
        _ => StatusCode::INTERNAL_SERVER_ERROR,
    }
}

impl From<Refusal> for Problem {
    fn from(refusal: Refusal) -> Self {
        let Refusal { kind, code, detail, replayed, approval_id } = refusal;
        Self { replayed, approval_id, ..Self::new(http_status(kind), code, detail) }
    }
}

impl From<Status> for Problem {
    fn from(status: Status) -> Self {
        match Refusal::from_status(&status) {
            Some(refusal) => refusal.into(),
            // tonic's own answer to a message over its size limit.
            None if status.code() == Code::OutOfRange => Self::too_large(status.message()),
            None => platform::Error::Remote(status).into_refusal().into(),
        }
    }
}

/// The answer to a request that waits for a second person.
pub(crate) fn awaiting_approval(approval_id: &str, body: impl serde::Serialize) -> Response {
    let location = [(LOCATION, format!("/v1/approvals/{approval_id}"))];
    (StatusCode::ACCEPTED, location, axum::Json(body)).into_response()
}

impl IntoResponse for Problem {
    fn into_response(self) -> Response {
        if let Some(id) = self.approval_id {
            let (approval_id, status) = (id.to_string(), "pending".to_owned());
            let body = AwaitingApproval { approval_id, status, detail: self.detail };
            return mark_replay(awaiting_approval(&body.approval_id, &body), self.replayed);
        }
        let status = self.status;
        let document = ProblemDocument {
            r#type: "about:blank".to_owned(),
            title: status.canonical_reason().unwrap_or_default().to_owned(),
            status: status.as_u16(),
            code: self.code.into_owned(),
            detail: self.detail,
            trace_id: trace::id(),
            import_id: self.import_id,
            open: self.open,
        };
        let mut response = (status, axum::Json(document)).into_response();
        let headers = response.headers_mut();
        headers.insert(CONTENT_TYPE, HeaderValue::from_static(MEDIA_TYPE));
        if is_transient(status) {
            // Every rate limit is at least one a second.
            headers.insert(RETRY_AFTER, HeaderValue::from_static("1"));
        }
        if status == StatusCode::UNAUTHORIZED {
            headers.insert(WWW_AUTHENTICATE, HeaderValue::from_static("Bearer"));
        }
        mark_replay(response, self.replayed)
    }
}
