//! Answers that are sent as they are fetched, so that memory does not grow with them.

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
use tracing::Span;

use crate::Problem;

const MAX_FILENAME_CHARS: usize = 100;

pub type Pieces<T> = BoxStream<'static, Result<T, Problem>>;

/// Waits for the first piece, so that a refusal still gets its status. A failure after that
/// breaks the connection, so that a part is never taken for the whole.
pub async fn respond(
    media_type: &'static str,
    mut pieces: Pieces<Bytes>,
) -> Result<Response, Problem> {
    let first = pieces.try_next().await?;
    let span = Span::current();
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
    chunks: Pieces<Chunk>,
) -> Result<Response, Problem> {
    let pieces = chunks.map_ok(|chunk| chunk.data);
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
    let mut pending = opening;
    let mut is_first = true;
    let rows = pages.map(move |page| {
        let mut piece = std::mem::take(&mut pending);
        for row in page? {
            if !is_first {
                piece.push(b',');
            }
            is_first = false;
            serde_json::to_writer(&mut piece, &row).map_err(Problem::internal)?;
        }
        Ok(piece.into())
    });
    rows.chain(stream::iter([Ok(closing.into())])).boxed()
}
