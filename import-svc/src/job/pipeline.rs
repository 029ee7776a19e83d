//! One attempt at an import, the same for every kind: a thread reads the file into batches while
//! their owner stores them.

use std::time::Duration;

use platform::Result;
use proto::disbursement::{IntakeHeader, IntakeTotals};
use sqlx::PgConnection;
use tokio::{
    sync::{mpsc, watch},
    task::spawn_blocking,
};

use super::{
    Jobs, Lane, intake,
    notes::Notes,
    pass::{Batches, Progress, Reading},
};
use crate::{
    cell::survey::Survey,
    collections,
    file::Source,
    imports::{
        Import, original,
        store::{self, Summary},
    },
    kind::{Batch, Kind, merchants::Merchants, orders::Orders, refunds::Refunds},
    options::Options,
    problems::Problems,
};

const REPORT_EVERY: Duration = Duration::from_millis(500);
/// The share of the progress that reading stands for. The rest is the commit.
const READING_PERCENT: u32 = 90;
/// How much of a file may be read ahead of its owner, and always at least one batch.
const BYTES_AHEAD: usize = 8 << 20;

pub async fn run(jobs: &Jobs, transaction: &mut PgConnection, import: &Import) -> Result<Summary> {
    let (progress, mut watched) = watch::channel(Progress::default());
    let report = async {
        loop {
            tokio::time::sleep(REPORT_EVERY).await;
            let Progress { percent_read, rows } = *watched.borrow_and_update();
            let percent = percent_read * READING_PERCENT / 100;
            if let Err(error) = store::report_progress(&jobs.pool, import.id, percent, rows).await {
                tracing::debug!(%error, "progress was not stored");
            }
        }
    };
    tokio::select! {
        summary = read_and_store(jobs, transaction, import, progress) => summary,
        never = report => never,
    }
}

async fn read_and_store(
    jobs: &Jobs,
    transaction: &mut PgConnection,
    import: &Import,
    progress: watch::Sender<Progress>,
) -> Result<Summary> {
    let options = Options::try_from(&import.options.0)?;
    let source = match jobs.signals.take_file(Lane::of(options.kind), import.id) {
        Some(source) => source,
        None => {
            let file = original::fetch(&jobs.pool, import.file_id()).await?;
            spawn_blocking(|| Source::unpack(file)).await??
        }
    };
    let (survey, problems) = (Survey::new(source, options), Problems::new(import.sequence)?);
    let reading = Reading { survey, problems, progress, rows: 0, header: String::new() };
    let header = IntakeHeader {
        import_id: import.id.to_string(),
        kind: import.kind.clone(),
        dry_run: options.dry_run,
        update: options.update,
        append: options.append,
        actor_role: import.actor_role.clone(),
        actor: import.actor.clone(),
        actor_key_id: import.actor_key_id.clone(),
        default_currency: options.currency.unwrap_or(jobs.default_currency).to_string(),
    };
    let (size, peer) = (jobs.batch_size, jobs.disbursement.clone());
    let (mut reading, totals, notes) = match options.kind {
        Kind::Merchants => {
            feed(reading, size, |b| intake::send::<Merchants>(peer, header, b)).await
        }
        Kind::Orders => feed(reading, size, |b| intake::send::<Orders>(peer, header, b)).await,
        Kind::Refunds => feed(reading, size, |b| intake::send::<Refunds>(peer, header, b)).await,
        Kind::Collections => {
            let (import, dry_run) = (import.sequence, options.dry_run);
            feed(reading, size, |b| collections::take(transaction, import, dry_run, b)).await
        }
    }?;
    if let Some(notes) = notes.read().await? {
        reading = spawn_blocking(|| reading.attach(notes)).await??;
    }
    let Reading { problems, rows, header, .. } = reading;
    let (IntakeTotals { accepted, duplicates, .. }, rejected) = (totals, problems.rejected);
    let summary =
        Summary { rows, accepted, duplicates, rejected, warnings: problems.warnings, header };
    problems.store(transaction).await?;
    Ok(summary)
}

async fn feed<B: Batch, Stored: Future<Output = Result<(IntakeTotals, Notes)>>>(
    reading: Reading,
    batch_size: usize,
    owner: impl FnOnce(Batches<B>) -> Stored,
) -> Result<(Reading, IntakeTotals, Notes)> {
    let (sender, batches) = mpsc::channel((BYTES_AHEAD / B::MAX_BYTES).max(1));
    // The channel stays open until the reader's outcome is seen. So where the file breaks off, the
    // error is the reader's, and not the owner's complaint about that.
    let reader = async {
        let own = sender.clone();
        spawn_blocking(move || reading.send_rows(batch_size, &own)).await?
    };
    let (reading, (totals, notes)) = tokio::try_join!(reader, owner(batches))?;
    Ok((reading, totals, notes))
}
