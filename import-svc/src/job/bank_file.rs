//! A bank's statements are no table. They go to disbursement-svc as they are, and it reads them.

use futures::{StreamExt, stream};
use platform::Result;
use proto::{
    common::Empty,
    disbursement::{
        BankIntakeHeader, BankIntakeRequest, BankIntakeResponse, IntakeHeader,
        bank_intake_client::BankIntakeClient, bank_intake_request::Part,
    },
};
use sqlx::PgConnection;
use tokio::task::spawn_blocking;

use super::{Jobs, remote_error};
use crate::{
    file,
    imports::{
        Import, original,
        store::{Report, Summary},
    },
    problems::Problems,
    scratch::Scratch,
};

const CHUNK_BYTES: usize = 512 << 10;

pub async fn hand_over(
    jobs: &Jobs,
    transaction: &mut PgConnection,
    import: &Import,
    header: IntakeHeader,
    encoding: Option<String>,
) -> Result<Summary> {
    let sent = original::fetch(&jobs.pool, import.file_id()).await?;
    let unpack = || {
        let file = file::gunzip(sent)?;
        file::check_zip(file.clone()).map(|()| file)
    };
    let file = spawn_blocking(unpack).await??;
    let header = Part::Header(BankIntakeHeader { import: Some(header), encoding });
    let parts = stream::iter([header]).chain(stream::unfold(Some(file), next_part));
    let requests = parts.map(|part| BankIntakeRequest { part: Some(part) });
    let answer = BankIntakeClient::new(jobs.disbursement.clone()).take_bank_file(requests).await;
    let BankIntakeResponse { accepted, duplicates, warnings } =
        answer.map_err(remote_error)?.into_inner();

    let mut problems = Problems::new(import.sequence);
    for note in &warnings {
        problems.warn_with_code(note.line, "", &note.code, &note.detail)?;
    }
    problems.store(transaction).await?;
    Ok(Summary {
        rows: accepted + duplicates,
        accepted,
        duplicates,
        rejected: 0,
        skipped: 0,
        warnings: warnings.len() as u64,
        header: String::new(),
        report: Report::default(),
    })
}

/// A file that cannot be read to its end gets no `end`, so nothing of it is stored.
async fn next_part(file: Option<Scratch>) -> Option<(Part, Option<Scratch>)> {
    let mut file = file?;
    let (chunk, file) = spawn_blocking(move || (file.next_chunk(CHUNK_BYTES), file)).await.ok()?;
    let chunk = chunk.inspect_err(|error| tracing::warn!(%error, "a file broke off")).ok()?;
    Some(if chunk.is_empty() {
        (Part::End(Empty {}), None)
    } else {
        (Part::Data(chunk.into()), Some(file))
    })
}
