//! The kinds of success. Each knows both how it is sent and how it is documented.

use axum::{
    Json,
    response::{IntoResponse, Response},
};
use http::{HeaderName, HeaderValue, StatusCode};
use serde::Serialize;
use utoipa::{
    ToSchema,
    openapi::{RefOr, Schema},
};

use crate::Problem;

const REPLAYED: HeaderName = HeaderName::from_static("idempotent-replayed");

pub(super) type Schemas = Vec<(String, RefOr<Schema>)>;
/// Adds a type's schema and those that it refers to, and gives its name.
pub(super) type Shape = fn(&mut Schemas) -> String;

pub(super) fn shape<T: ToSchema>(schemas: &mut Schemas) -> String {
    T::schemas(schemas);
    schemas.push((T::name().into(), T::schema()));
    T::name().into()
}

pub(super) struct Success {
    pub status: StatusCode,
    pub meaning: &'static str,
    pub content: Content,
}

pub(super) enum Content {
    Nothing,
    Json(Shape),
    JsonArray(Shape),
    File(&'static str),
}

impl Success {
    pub fn json<T: ToSchema>(status: StatusCode, meaning: &'static str) -> Self {
        Self { status, meaning, content: Content::Json(shape::<T>) }
    }

    pub fn file(media_type: &'static str) -> Self {
        Self { status: StatusCode::OK, meaning: "The file.", content: Content::File(media_type) }
    }
}

pub(super) trait Answer: 'static {
    fn successes() -> Vec<Success>;
    fn respond(self) -> Response;
}

pub(super) trait Message: Serialize + ToSchema + Send + 'static {}
impl<T: Serialize + ToSchema + Send + 'static> Message for T {}

/// Declared with `Operation::answers`.
impl Answer for Response {
    fn successes() -> Vec<Success> {
        Vec::new()
    }

    fn respond(self) -> Response {
        self
    }
}

impl<T: Message> Answer for Json<T> {
    fn successes() -> Vec<Success> {
        vec![Success::json::<T>(StatusCode::OK, "Done.")]
    }

    fn respond(self) -> Response {
        self.into_response()
    }
}

/// A service's answer as it is.
impl<T: Message> Answer for tonic::Response<T> {
    fn successes() -> Vec<Success> {
        Json::<T>::successes()
    }

    fn respond(self) -> Response {
        Json(self.into_inner()).into_response()
    }
}

pub(super) struct Created<T>(T);

pub(super) fn created<T>(record: T) -> Result<Created<T>, Problem> {
    Ok(Created(record))
}

impl<T: Message> Answer for Created<T> {
    fn successes() -> Vec<Success> {
        vec![Success::json::<T>(StatusCode::CREATED, "Created.")]
    }

    fn respond(self) -> Response {
        (StatusCode::CREATED, Json(self.0)).into_response()
    }
}

/// What a request under an idempotency key made, now or the first time.
pub(super) struct Replayable<T> {
    pub record: T,
    pub replayed: bool,
}

impl<T: Message> Answer for Replayable<T> {
    fn successes() -> Vec<Success> {
        let meaning = "Created. A repeat gets the same answer, with `Idempotent-Replayed: true`.";
        vec![Success::json::<T>(StatusCode::CREATED, meaning)]
    }

    fn respond(self) -> Response {
        mark_replay((StatusCode::CREATED, Json(self.record)).into_response(), self.replayed)
    }
}

pub(crate) fn mark_replay(mut response: Response, replayed: bool) -> Response {
    if replayed {
        response.headers_mut().insert(REPLAYED, HeaderValue::from_static("true"));
    }
    response
}

/// A record whose own id makes sending it again harmless.
pub(super) struct Stored<T> {
    pub record: T,
    pub repeated: bool,
}

impl<T: Message> Answer for Stored<T> {
    fn successes() -> Vec<Success> {
        vec![
            Success::json::<T>(StatusCode::CREATED, "Created."),
            Success::json::<T>(StatusCode::OK, "The same record was stored before."),
        ]
    }

    fn respond(self) -> Response {
        let status = if self.repeated { StatusCode::OK } else { StatusCode::CREATED };
        (status, Json(self.record)).into_response()
    }
}

pub(super) struct NoContent;

impl Answer for NoContent {
    fn successes() -> Vec<Success> {
        vec![Success {
            status: StatusCode::NO_CONTENT,
            meaning: "Done.",
            content: Content::Nothing,
        }]
    }

    fn respond(self) -> Response {
        StatusCode::NO_CONTENT.into_response()
    }
}

/// A message within a service's answer: always there, though protobuf cannot say so.
pub(super) fn present<T>(record: Option<T>) -> Result<T, Problem> {
    record.ok_or_else(|| Problem::internal("a service's answer lacks its record"))
}
