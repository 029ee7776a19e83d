//! How an operation is declared. Its handler's types are what the API reference shows.

use std::{sync::Arc, time::Duration};

use axum::response::Response;
use futures::{FutureExt, future::BoxFuture};
use http::{HeaderValue, StatusCode, header::CACHE_CONTROL};
use serde::de::DeserializeOwned;
use utoipa::ToSchema;

use super::{
    Call,
    answer::{Answer, Shape, Success, shape},
};
use crate::{
    Gateway, Problem, Session,
    problem::{DEADLINE, LONG_DEADLINE, within},
};

type Work = BoxFuture<'static, Result<Response, Problem>>;

pub(crate) enum Handler {
    Open(Box<dyn Fn(Arc<Gateway>) -> Work + Send + Sync>),
    Guarded(Box<dyn Fn(Call) -> Work + Send + Sync>),
}

/// Where an operation's fields come from, and what becomes of a name that it does not know.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Source {
    /// The query of a read. Unknown names are ignored.
    Query,
    /// A JSON body, or the query. Unknown names are refused: `dryrun` must not start a real run.
    Json,
    /// The JSON body of an original route, whose clients may send more than it reads.
    LenientJson,
    /// The query, beside a body that is a file. Unknown names are refused.
    File,
}

/// A `{name}` in the path, and the field of the input that it fills.
#[derive(Debug, Clone, Copy)]
pub(crate) struct PathParameter {
    pub name: &'static str,
    pub field: &'static str,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum IdempotencyKey {
    Unused,
    Required,
    /// The handler says when it is needed.
    Optional,
}

/// A query parameter that the gateway acts on itself.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Switch {
    Format,
    Wait,
}

impl Switch {
    pub fn name(self) -> &'static str {
        match self {
            Self::Format => "format",
            Self::Wait => "wait",
        }
    }
}

pub struct Operation {
    /// What the endpoints file, the metrics and the OpenAPI document call it.
    pub name: &'static str,
    pub(crate) handler: Handler,
    pub(crate) path_parameter: Option<PathParameter>,
    pub(crate) handles_secrets: bool,
    pub(crate) is_probe: bool,
    pub(super) group: &'static str,
    pub(super) summary: &'static str,
    pub(super) description: &'static str,
    pub(super) source: Source,
    pub(super) input: Option<Shape>,
    pub(super) idempotency_key: IdempotencyKey,
    pub(super) switch: Option<Switch>,
    pub(super) example: Option<&'static str>,
    pub(super) successes: Vec<Success>,
    /// The statuses that it refuses with, beside those that any operation may.
    pub(super) refusals: &'static [StatusCode],
    pub(super) deadline: Duration,
}

/// The fields of a request.
pub(super) trait Input: DeserializeOwned + ToSchema + Send + 'static {}
impl<T: DeserializeOwned + ToSchema + Send + 'static> Input for T {}

/// What a handler comes to.
pub(super) trait Outcome<T>: Future<Output = Result<T, Problem>> + Send + 'static {}
impl<T, F: Future<Output = Result<T, Problem>> + Send + 'static> Outcome<T> for F {}

impl Operation {
    fn new(name: &'static str, source: Source, handler: Handler) -> Self {
        Self {
            name,
            handler,
            path_parameter: None,
            handles_secrets: false,
            is_probe: false,
            group: "",
            summary: "",
            description: "",
            source,
            input: None,
            idempotency_key: IdempotencyKey::Unused,
            switch: None,
            example: None,
            successes: Vec::new(),
            refusals: &[],
            deadline: DEADLINE,
        }
    }

    /// Needs no key, and takes no input.
    pub(super) fn open<A: Answer, F: Outcome<A>>(
        name: &'static str,
        handler: fn(Arc<Gateway>) -> F,
    ) -> Self {
        let run = move |gateway| handler(gateway).map(|answer| Ok(answer?.respond())).boxed();
        let operation = Self::new(name, Source::Query, Handler::Open(Box::new(run)));
        Self { successes: A::successes(), ..operation }
    }

    pub(super) fn read<I: Input, A: Answer, F: Outcome<A>>(
        name: &'static str,
        handler: fn(Session, I) -> F,
    ) -> Self {
        Self { source: Source::Query, ..Self::write(name, handler) }
    }

    pub(super) fn write<I: Input, A: Answer, F: Outcome<A>>(
        name: &'static str,
        handler: fn(Session, I) -> F,
    ) -> Self {
        Self::custom(name, Source::Json, move |call, input| handler(call.session, input))
    }

    /// For a handler that needs more of the request than its fields.
    pub(super) fn custom<I: Input, A: Answer, F: Outcome<A>>(
        name: &'static str,
        source: Source,
        handler: impl Fn(Call, I) -> F + Copy + Send + Sync + 'static,
    ) -> Self {
        let run = move |mut call: Call| {
            async move {
                let json = call.read_json().await?;
                let input = call.input(&json)?;
                drop(json);
                Ok(handler(call, input).await?.respond())
            }
            .boxed()
        };
        let operation = Self::new(name, source, Handler::Guarded(Box::new(run)));
        Self { input: Some(shape::<I>), successes: A::successes(), ..operation }
    }

    pub(super) fn summary(self, summary: &'static str) -> Self {
        Self { summary, ..self }
    }

    pub(super) fn describe(self, description: &'static str) -> Self {
        Self { description, ..self }
    }

    /// Takes the input's `field` from `{name}` in the path.
    pub(super) fn path(self, name: &'static str, field: &'static str) -> Self {
        Self { path_parameter: Some(PathParameter { name, field }), ..self }
    }

    pub(super) fn by_id(self) -> Self {
        self.path("id", "id")
    }

    /// Takes the input's `request_id` from the `Idempotency-Key` header.
    pub(super) fn idempotent(self) -> Self {
        Self { idempotency_key: IdempotencyKey::Required, ..self }
    }

    pub(super) fn with(self, switch: Switch) -> Self {
        Self { switch: Some(switch), ..self }
    }

    /// A request body, as JSON.
    pub(super) fn example(self, example: &'static str) -> Self {
        Self { example: Some(example), ..self }
    }

    /// For a handler that builds its own response.
    pub(super) fn answers(mut self, success: Success) -> Self {
        self.successes.push(success);
        self
    }

    pub(super) fn refuses(self, refusals: &'static [StatusCode]) -> Self {
        Self { refusals, ..self }
    }

    /// Its work grows with the data.
    pub(super) fn slow(self) -> Self {
        Self { deadline: LONG_DEADLINE, ..self }
    }

    /// Its answers are not to be cached, nor its path logged.
    pub(super) fn secret(self) -> Self {
        Self { handles_secrets: true, ..self }
    }

    pub fn is_open(&self) -> bool {
        matches!(self.handler, Handler::Open(_))
    }

    pub fn only_reads(&self) -> bool {
        self.source == Source::Query
    }

    /// Waits for a handler's work, for as long as this operation may take.
    pub(crate) async fn finish(&self, work: Work) -> Result<Response, Problem> {
        let mut response = within(self.deadline, work).await?;
        if self.handles_secrets {
            response.headers_mut().insert(CACHE_CONTROL, HeaderValue::from_static("no-store"));
        }
        Ok(response)
    }
}

/// Statuses for `Operation::refuses`.
pub(super) mod refusals {
    use http::StatusCode;

    pub const UNKNOWN: StatusCode = StatusCode::NOT_FOUND;
    pub const CONFLICT: StatusCode = StatusCode::CONFLICT;
    pub const RULE: StatusCode = StatusCode::UNPROCESSABLE_ENTITY;
}
