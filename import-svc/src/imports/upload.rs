//! Receives a file. It goes to a temporary file first, so a slow sender holds no database
//! connection, and then into the database in one commit with its import.

use std::{sync::Arc, time::Duration};

use platform::{
    Result,
    error::Refusal,
    identity::Caller,
    shares::{AtMost, Shares},
};
use proto::imports::{UploadRequest, upload_request::Part};
use tokio::{io::AsyncWriteExt, sync::Semaphore, task::spawn_blocking, time::timeout};
use tonic::Streaming;
use tracing::Instrument;
use uuid::Uuid;

use super::{
    Import,
    inspect::{Layout, Reading},
    original, store,
};
use crate::{
    access,
    file::{self, Source},
    job::Jobs,
    kind::Kind,
    scratch::Scratch,
};

/// Of which one key may have 256.
const MAX_RECEIVING: usize = 320;
/// Each takes a connection, and a core while it is unpacked.
const MAX_STORING: usize = 2;
const MAX_SILENCE: Duration = Duration::from_secs(120);
/// Enough to tell the format.
const START_BYTES: usize = 4;

#[derive(Clone)]
pub struct Uploads {
    jobs: Arc<Jobs>,
    /// By key.
    receiving: Shares<String>,
    storing: Arc<Semaphore>,
}

impl Uploads {
    pub fn new(jobs: Arc<Jobs>) -> Self {
        let receiving = Shares::new(MAX_RECEIVING, AtMost::FourFifths);
        Self { jobs, receiving, storing: Arc::new(Semaphore::new(MAX_STORING)) }
    }

    pub async fn take(
        &self,
        caller: Arc<Caller>,
        mut parts: Streaming<UploadRequest>,
    ) -> Result<Import> {
        let place = self.receiving.try_take(caller.key_id.clone()).ok_or_else(|| {
            let detail = "too many files are being uploaded at once; try again shortly";
            Refusal::too_fast("too_many_uploads", detail)
        })?;
        let Part::Options(given) = next(&mut parts).await? else {
            return Err(broken("it must start with the options").into());
        };
        access::check_kind(&caller, given.kind.parse()?)?;
        let reading = Reading::new(&self.jobs.pool, given).await?;
        let file = receive(&mut parts).await?;
        // A task of its own, so that a caller who leaves now does not cut a COPY short.
        let uploads = self.clone();
        let keep = async move {
            let _place = place;
            uploads.keep(&caller, reading, file).await
        };
        tokio::spawn(keep.in_current_span()).await?
    }

    async fn keep(&self, actor: &Caller, mut reading: Reading, file: Scratch) -> Result<Import> {
        let _turn = self.storing.acquire().await;
        let kind = reading.options()?.kind;
        let (mut source, mut layout) = (None, Layout::default());
        if Kind::TABLES.contains(&kind) {
            let sent = file.clone();
            let table = source.insert(spawn_blocking(|| Source::unpack(sent)).await??);
            layout = reading.inspect(&self.jobs.pool, table).await?;
        }

        let (id, bytes) = (Uuid::now_v7(), file.size() as i64);
        let mut transaction = self.jobs.pool.begin().await?;
        original::store(&mut transaction, id, file).await?;
        let new = store::New {
            id,
            options: &reading.given,
            profile: &reading.profile,
            layout: &layout,
            confirms: None,
            bytes,
            actor,
        };
        let import = super::queue(&mut transaction, new, actor).await?;
        transaction.commit().await?;
        self.jobs.signals.queued(kind, source.map(|source| (id, source)));
        Ok(import)
    }
}

async fn receive(parts: &mut Streaming<UploadRequest>) -> Result<Scratch> {
    let file = tokio::fs::File::from(tempfile::tempfile()?);
    let mut file = tokio::io::BufWriter::with_capacity(256 << 10, file);
    let (mut start, mut size) = (Vec::new(), 0);
    loop {
        match next(parts).await? {
            Part::Data(data) => {
                start.extend(data.iter().take(START_BYTES - start.len()));
                size += data.len() as u64;
                file::check_size(&start, size)?;
                file.write_all(&data).await?;
            }
            Part::End(_) => break,
            Part::Options(_) => return Err(broken("it has options twice").into()),
        }
    }
    file.flush().await?;
    Ok(Scratch::new(file.into_inner().into_std().await)?)
}

async fn next(parts: &mut Streaming<UploadRequest>) -> Result<Part, Refusal> {
    match timeout(MAX_SILENCE, parts.message()).await {
        Ok(Ok(Some(UploadRequest { part: Some(part) }))) => Ok(part),
        Ok(_) => Err(broken("it broke off before its end")),
        Err(_) => Err(broken(&format!("nothing came for {} seconds", MAX_SILENCE.as_secs()))),
    }
}

fn broken(cause: &str) -> Refusal {
    Refusal::invalid("incomplete_upload", format!("the upload was not kept: {cause}"))
}
