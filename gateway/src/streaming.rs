//! Answers that are sent as they are fetched, so that memory does not grow with them.

use std::sync::Arc;

use axum::{
    body::Body,
    response::{IntoResponse, Response},
};
use bytes::Bytes;
use futures::{
    StreamExt, TryStreamExt,
    stream::{self, BoxStream},
};
use http::{
    HeaderValue,
    header::{CONTENT_DISPOSITION, CONTENT_TYPE, X_CONTENT_TYPE_OPTIONS},
};
use proto::common::Chunk;
use serde::Serialize;
use tonic::Streaming;
use tracing::{Instrument, Span};

use crate::{
    Problem, Session,
    problem::{DEADLINE, within},
};

const MAX_FILENAME_CHARS: usize = 100;

pub type Pieces<T> = BoxStream<'static, Result<T, Problem>>;

/// Every page of a list. `fetch` is given the cursor, which is None at first, and answers with the
/// rows and the next cursor.
pub fn pages<Row: Send + 'static, Page>(
    session: Session,
    fetch: impl Fn(Session, Option<String>) -> Page + Send + Sync + 'static,
) -> Pieces<Vec<Row>>
where
    Page: Future<Output = Result<(Vec<Row>, Option<String>), Problem>> + Send + 'static,
{
    let (fetch, span) = (Arc::new(fetch), Span::current());
    // The state is the cursor to fetch with, until no page is left.
    let next = move |left: Option<Option<String>>| {
        let (session, fetch) = (session.clone(), fetch.clone());
        let page = async move {
            let Some(cursor) = left else { return Ok(None) };
            let (rows, next) = within(DEADLINE, fetch(session.renewed().await?, cursor)).await?;
            Ok(Some((rows, next.map(Some))))
        };
        page.instrument(span.clone())
    };
    stream::try_unfold(Some(None), next).boxed()
}

/// Waits for the first piece, so that a refusal still gets its status. A failure after that
/// breaks the connection, so that a part is never taken for the whole.
pub async fn respond(
    media_type: &'static str,
    mut pieces: Pieces<Bytes>,
) -> Result<Response, Problem> {
    let (first, span) = (pieces.try_next().await?, Span::current());
    let rest = pieces.inspect_err(move |problem| {
        span.in_scope(|| tracing::warn!(%problem, "an answer broke off"));
    });
    let body = match first {
        Some(first) => Body::from_stream(stream::iter([Ok(first)]).chain(rest)),
        None => Body::empty(),
    };
    Ok(([(CONTENT_TYPE, media_type)], body).into_response())
}

/// A file that a service sends in chunks.
pub async fn file(
    name: &str,
    media_type: &'static str,
    chunks: tonic::Response<Streaming<Chunk>>,
) -> Result<Response, Problem> {
    let pieces = chunks.into_inner().map_ok(|chunk| chunk.data).err_into();
    Ok(attachment(name, respond(media_type, pieces.boxed()).await?))
}

/// Makes a browser save the answer as `name`.
pub fn attachment(name: &str, mut response: Response) -> Response {
    let plain = |c: char| if c.is_ascii_alphanumeric() || "-_.".contains(c) { c } else { '_' };
    let name: String = name.chars().take(MAX_FILENAME_CHARS).map(plain).collect();
    let headers = response.headers_mut();
    if let Ok(disposition) = format!("attachment; filename=\"{name}\"").try_into() {
        headers.insert(CONTENT_DISPOSITION, disposition);
    }
    headers.insert(X_CONTENT_TYPE_OPTIONS, HeaderValue::from_static("nosniff"));
    response
}

/// The rows of all `pages` with commas between, after `opening` and before `closing`.
pub(crate) fn json_rows<Row: Serialize + 'static>(
    opening: Vec<u8>,
    pages: Pieces<Vec<Row>>,
    closing: &'static str,
) -> Pieces<Bytes> {
    let (mut pending, mut first) = (opening, true);
    let rows = pages.map(move |page| {
        let mut piece = std::mem::take(&mut pending);
        for row in page? {
            if !std::mem::take(&mut first) {
                piece.push(b',');
            }
            serde_json::to_writer(&mut piece, &row).map_err(Problem::internal)?;
        }
        Ok(piece.into())
    });
    rows.chain(stream::iter([Ok(closing.into())])).boxed()
}
