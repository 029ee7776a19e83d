//! Passes a file on to import-svc as it arrives, and waits for its import.

use std::{
    fmt::Display,
    pin::pin,
    time::{Duration, Instant},
};

use bytes::Bytes;
use futures::{Stream, StreamExt};
use http::StatusCode;
use proto::{
    common::{Empty, RecordId},
    imports::{Import, ImportOptions, UploadRequest, upload_request::Part},
    rpc::imports,
};
use tokio::sync::mpsc;
use tokio_stream::wrappers::ReceiverStream;

use crate::{
    Problem, Session,
    endpoints::ByteSize,
    problem::{DEADLINE, within},
};

const MAX_CHUNK_BYTES: usize = 1 << 20;
const QUEUED_CHUNKS: usize = 2;
/// An import outlives a restart of import-svc, so its caller waits through one.
const LONGEST_OUTAGE: Duration = Duration::from_secs(120);
const RETRY_EVERY: Duration = Duration::from_millis(250);

/// Answers once the file is stored. One that breaks off, or passes `limit` bytes, is not kept.
pub async fn send<E: Display>(
    session: &Session,
    options: ImportOptions,
    file: impl Stream<Item = Result<Bytes, E>>,
    limit: u64,
) -> Result<Import, Problem> {
    let (parts, queue) = mpsc::channel(QUEUED_CHUNKS);
    let store = session.upload(imports::UPLOAD, ReceiverStream::new(queue));
    let feed = async move {
        // A send fails only once the call has ended, and then `store` says why.
        let send = async |part| drop(parts.send(UploadRequest { part: Some(part) }).await);
        send(Part::Options(options)).await;
        let mut file = pin!(file.map(|piece| piece.map_err(broken_off)));
        let mut size = 0;
        while let Some(piece) = file.next().await {
            let mut piece = piece?;
            size += piece.len() as u64;
            check_size(size, limit)?;
            while !piece.is_empty() {
                send(Part::Data(piece.split_to(piece.len().min(MAX_CHUNK_BYTES)))).await;
            }
        }
        send(Part::End(Empty {})).await;
        Ok::<_, Problem>(())
    };
    tokio::try_join!(store, feed).map(|(import, ())| import)
}

/// The import once it has completed or failed.
pub async fn finished(session: &Session, mut import: Import) -> Result<Import, Problem> {
    let mut last_heard = Instant::now();
    while import.status == "running" {
        let id = RecordId { id: import.id.clone() };
        let ask = async { session.renewed().await?.call(imports::AWAIT_IMPORT, id).await };
        match within(DEADLINE, ask).await {
            Ok(latest) => {
                import = latest;
                last_heard = Instant::now();
            }
            Err(problem) if problem.is_transient() && last_heard.elapsed() < LONGEST_OUTAGE => {
                tokio::time::sleep(RETRY_EVERY).await;
            }
            Err(problem) => return Err(Problem { import_id: Some(import.id), ..problem }),
        }
    }
    Ok(import)
}

/// A file that was refused whole, as a problem.
pub fn unless_failed(import: Import) -> Result<Import, Problem> {
    if import.status != "failed" {
        return Ok(import);
    }
    let code = import.error_code.unwrap_or_else(|| "import_failed".to_owned());
    let status = match code.as_str() {
        "too_large" => StatusCode::PAYLOAD_TOO_LARGE,
        _ => StatusCode::UNPROCESSABLE_ENTITY,
    };
    let problem = Problem::new(status, code, import.error.unwrap_or_default());
    Err(Problem { import_id: Some(import.id), ..problem })
}

pub(crate) fn check_size(size: u64, limit: u64) -> Result<(), Problem> {
    if size > limit {
        return Err(Problem::too_large(format!("the body is larger than {}", ByteSize(limit))));
    }
    Ok(())
}

pub(crate) fn broken_off(cause: impl Display) -> Problem {
    Problem::invalid("incomplete_body", format!("the body did not arrive whole: {cause}"))
}
