//! What becomes of a service's answer: how it is sent, and how that is documented.

use axum::{
    Json,
    response::{IntoResponse, Response},
};
use futures::StreamExt;
use http::{HeaderName, HeaderValue, StatusCode};
use proto::{
    rpc::Method,
    schema::{Described, Message},
};
use serde_json::Value;

use super::{Call, rows::List};
use crate::{Problem, grpc, streaming, wire};

const REPLAYED: HeaderName = HeaderName::from_static("idempotent-replayed");

#[derive(Clone, Copy)]
pub(crate) enum Reply {
    /// 200 with the answer.
    Record,
    /// 201 with the answer.
    Created,
    /// The answer is a record and `replayed`, for a request under an idempotency key. It is 201.
    Replayable,
    /// The answer is a record and `repeated`, where its own id makes a repeat harmless. It is 201,
    /// or 200 for a repeat.
    Stored,
    NoContent,
    /// A list or a report, as JSON or as CSV.
    Rows,
    /// As `Rows`, with no CSV column for these fields, which the report leaves empty.
    RowsWithout(&'static [&'static str]),
    /// As `Rows`, but without `limit` the JSON holds every page too.
    AllRows,
    /// Both of the above.
    AllRowsWithout(&'static [&'static str]),
    /// The answer is a stream of chunks. `{}` in the name stands for the path's parameter.
    File {
        name: &'static str,
        media_type: &'static str,
    },
}

impl Reply {
    pub(super) async fn send(self, method: Method, call: Call) -> Result<Response, Problem> {
        let answer = async |call: Call| {
            let answer = call.session.call_encoded(method, call.input.message).await?;
            wire::to_json(present(method.output)?, &answer)
        };
        match self {
            Self::Record => Ok(Json(answer(call).await?).into_response()),
            Self::Created => Ok((StatusCode::CREATED, Json(answer(call).await?)).into_response()),
            Self::Replayable => {
                let receipt = answer(call).await?;
                let response = (StatusCode::CREATED, Json(record_in(&receipt)?)).into_response();
                Ok(mark_replay(response, receipt["replayed"] == true))
            }
            Self::Stored => {
                let receipt = answer(call).await?;
                let is_repeat = receipt["repeated"] == true;
                let status = if is_repeat { StatusCode::OK } else { StatusCode::CREATED };
                Ok((status, Json(record_in(&receipt)?)).into_response())
            }
            Self::NoContent => answer(call).await.map(|_| StatusCode::NO_CONTENT.into_response()),
            Self::Rows => List::of(method)?.answer(call).await,
            Self::RowsWithout(fields) => List::of(method)?.without(fields).answer(call).await,
            Self::AllRows => List::of(method)?.answer_whole(call).await,
            Self::AllRowsWithout(fields) => {
                List::of(method)?.without(fields).answer_whole(call).await
            }
            Self::File { name, media_type } => {
                let name = name.replace("{}", call.path_parameter().unwrap_or_default());
                let chunks = call.session.download_encoded(method, call.input.message).await?;
                let chunks = chunks.map(|chunk| grpc::decode(chunk?)).boxed();
                streaming::file(&name, media_type, chunks).await
            }
        }
    }

    pub(super) fn offers_csv(self) -> bool {
        matches!(self, Self::Rows | Self::RowsWithout(_) | Self::AllRows | Self::AllRowsWithout(_))
    }

    pub(super) fn successes(self, answer: Option<&'static Message>) -> Vec<Success> {
        let record = answer.and_then(|receipt| receipt.fields.first()?.message());
        let json = |status, meaning, message: Option<&'static Message>| Success {
            status,
            meaning,
            content: message.map_or(Content::Nothing, Content::Message),
        };
        match self {
            Self::Record => vec![json(StatusCode::OK, "Done.", answer)],
            Self::Created => vec![json(StatusCode::CREATED, "Created.", answer)],
            Self::Replayable => vec![json(StatusCode::CREATED, CREATED_ONCE, record)],
            Self::Stored => vec![
                json(StatusCode::CREATED, "Created.", record),
                json(StatusCode::OK, "The same record was stored before.", record),
            ],
            Self::NoContent => vec![json(StatusCode::NO_CONTENT, "Done.", None)],
            Self::Rows | Self::RowsWithout(_) | Self::AllRows | Self::AllRowsWithout(_) => {
                vec![json(StatusCode::OK, "The rows.", answer), Success::file("text/csv")]
            }
            Self::File { media_type, .. } => vec![Success::file(media_type)],
        }
    }
}

pub(super) const CREATED_ONCE: &str =
    "Created. A repeat gets the same answer, with `Idempotent-Replayed: true`.";

pub(super) struct Success {
    pub status: StatusCode,
    pub meaning: &'static str,
    pub content: Content,
}

pub(super) enum Content {
    Nothing,
    Message(&'static Message),
    /// By its name in openapi/shapes.json.
    Shape(&'static str),
    ArrayOfShape(&'static str),
    File(&'static str),
}

impl Success {
    pub fn json<T: Described>(status: StatusCode, meaning: &'static str) -> Self {
        Self { status, meaning, content: Content::Message(T::schema()) }
    }

    pub fn ok(meaning: &'static str, content: Content) -> Self {
        Self { status: StatusCode::OK, meaning, content }
    }

    pub fn file(media_type: &'static str) -> Self {
        Self::ok("The file.", Content::File(media_type))
    }
}

pub(crate) fn mark_replay(mut response: Response, replayed: bool) -> Response {
    if replayed {
        response.headers_mut().insert(REPLAYED, HeaderValue::from_static("true"));
    }
    response
}

/// A receipt's first field is its record.
fn record_in(receipt: &Value) -> Result<&Value, Problem> {
    let first = receipt.as_object().and_then(|fields| fields.values().next());
    present(first.filter(|record| record.is_object()))
}

/// A part of a service's answer that is always there, though protobuf cannot say so.
pub(super) fn present<T>(part: Option<T>) -> Result<T, Problem> {
    part.ok_or_else(|| Problem::internal("a service's answer lacks its record"))
}
