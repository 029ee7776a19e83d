//! The one error that use cases return, and its form on the wire.

use std::{borrow::Cow, collections::HashMap};

use tonic::{Code, Status, metadata::MetadataValue};
use tonic_types::{ErrorDetails, StatusExt};
use uuid::Uuid;

pub type Result<T, E = Error> = std::result::Result<T, E>;

const REPLAYED: &str = "replayed";
const BUSY: &str = "busy";
/// Marks the answer to a call that gave way and changed nothing, which `Upstream` sends again.
pub(crate) const BUSY_HEADER: &str = "remit-busy";
const APPROVAL_ID: &str = "approval_id";

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error(transparent)]
    Refused(#[from] Refusal),
    #[cfg(feature = "service")]
    #[error("database: {0}")]
    Database(#[from] sqlx::Error),
    /// A call to another service, or a stream from a caller, failed.
    #[error("gRPC: {}: {}", .0.code(), .0.message())]
    Remote(#[from] Status),
    #[error("file: {0}")]
    Io(#[from] std::io::Error),
    #[error("task: {0}")]
    Task(#[from] tokio::task::JoinError),
    #[error("{0}")]
    Internal(String),
}

/// An answer of no, with a stable `code` for programs and a `detail` that names the cause.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
#[error("{detail}")]
pub struct Refusal {
    pub kind: Code,
    pub code: Cow<'static, str>,
    pub detail: String,
    /// It is the stored answer to an earlier request with the same id.
    pub replayed: bool,
    /// The answer is "not yet": the request is stored under this id, and waits for a second person.
    pub approval_id: Option<Uuid>,
}

macro_rules! refusals {
    ($($(#[$doc:meta])* $name:ident => $kind:ident,)*) => {
        impl Refusal {
            $($(#[$doc])*
            pub fn $name(code: &'static str, detail: impl Into<String>) -> Self {
                let (code, detail) = (code.into(), detail.into());
                Self { kind: Code::$kind, code, detail, replayed: false, approval_id: None }
            })*
        }
    };
}

refusals! {
    /// HTTP 400.
    invalid => InvalidArgument,
    /// HTTP 401.
    unauthenticated => Unauthenticated,
    /// HTTP 403.
    forbidden => PermissionDenied,
    /// HTTP 404.
    not_found => NotFound,
    /// HTTP 409: at odds with what is stored.
    conflict => AlreadyExists,
    /// HTTP 413.
    too_large => OutOfRange,
    /// HTTP 422: well formed, but a rule forbids it.
    by_rule => FailedPrecondition,
    /// HTTP 429.
    too_fast => ResourceExhausted,
    /// HTTP 503: worth trying again.
    unavailable => Unavailable,
    /// HTTP 500. `Error::into_refusal` makes it, and logs the cause.
    internal => Internal,
}

impl Refusal {
    /// For a call that has changed nothing, and gives way to long work.
    pub fn busy() -> Self {
        let detail = "a file or other long work has the records that this needs; try again shortly";
        Self::unavailable(BUSY, detail)
    }

    /// The refusal that a status carries. None where the transport, not a service, made the status.
    pub fn from_status(status: &Status) -> Option<Self> {
        let (info, detail) = (status.get_details_error_info()?, status.message().to_owned());
        let replayed = info.metadata.contains_key(REPLAYED);
        let approval_id = info.metadata.get(APPROVAL_ID).and_then(|id| id.parse().ok());
        Some(Self { kind: status.code(), code: info.reason.into(), detail, replayed, approval_id })
    }
}

impl From<Refusal> for Status {
    fn from(refusal: Refusal) -> Self {
        let is_busy = refusal.code == BUSY;
        let mark = refusal.replayed.then(|| (REPLAYED.to_owned(), "true".to_owned()));
        let approval = refusal.approval_id.map(|id| (APPROVAL_ID.to_owned(), id.to_string()));
        let metadata: HashMap<_, _> = mark.into_iter().chain(approval).collect();
        let details = ErrorDetails::with_error_info(refusal.code, "remit", metadata);
        let mut status = Self::with_error_details(refusal.kind, refusal.detail, details);
        if is_busy {
            status.metadata_mut().insert(BUSY_HEADER, MetadataValue::from_static("true"));
        }
        status
    }
}

impl Error {
    pub fn internal(cause: impl ToString) -> Self {
        Self::Internal(cause.to_string())
    }

    /// What the caller is told. The cause of a failure is logged here, and not passed on.
    pub fn into_refusal(self) -> Refusal {
        let down = match self {
            Self::Refused(refusal) => return refusal,
            #[cfg(feature = "service")]
            Self::Database(ref error) if is_lock_timeout(error) => return Refusal::busy(),
            #[cfg(feature = "service")]
            Self::Database(ref error) if is_transient(error) => "the database",
            Self::Remote(_) => "a service that this one needs",
            _ => {
                tracing::error!(error = %self, "request failed");
                let detail = "something went wrong; the log has the cause under this trace id";
                return Refusal::internal("internal", detail);
            }
        };
        tracing::warn!(error = %self, "request failed");
        Refusal::unavailable("unavailable", format!("{down} is not answering; try again shortly"))
    }
}

impl From<Error> for Status {
    fn from(error: Error) -> Self {
        error.into_refusal().into()
    }
}

#[cfg(feature = "service")]
fn is_lock_timeout(error: &sqlx::Error) -> bool {
    error.as_database_error().and_then(|error| error.code()).is_some_and(|code| code == "55P03")
}

/// Whether the same work may succeed later. The classes are in Postgres's appendix A.
#[cfg(feature = "service")]
fn is_transient(error: &sqlx::Error) -> bool {
    use sqlx::Error::{Database, Io, PoolClosed, PoolTimedOut, Protocol, Tls, WorkerCrashed};
    const STATES: [&str; 6] = ["08", "25006", "25P03", "40", "53", "57"];
    match error {
        Io(_) | Tls(_) | Protocol(_) | PoolTimedOut | PoolClosed | WorkerCrashed => true,
        Database(error) => {
            error.code().is_some_and(|code| STATES.iter().any(|state| code.starts_with(state)))
        }
        _ => false,
    }
}
