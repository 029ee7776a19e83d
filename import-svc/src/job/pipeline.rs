//! One attempt at an import, the same for every kind: a thread reads the file into batches while
//! their owner stores them.

use std::time::Duration;

use platform::{Error, Result};
use proto::disbursement::IntakeHeader;
use sqlx::PgConnection;
use tokio::{
    sync::{mpsc, watch},
    task::spawn_blocking,
};

use super::{
    Jobs, Lane, Taken, bank_file, intake,
    pass::{Batches, Findings, Pass, Progress},
};
use crate::{
    cell::survey::Survey,
    collections,
    file::Source,
    imports::{
        Import, original,
        store::{self, Report, Summary},
    },
    kind::{
        Batch, Kind, adjustments::Adjustments, merchants::Merchants, orders::Orders,
        refunds::Refunds,
    },
    options::Options,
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
    let options = Options::new(&import.options, &import.profile)?;
    let header = IntakeHeader {
        import_id: import.id.to_string(),
        kind: import.kind.clone(),
        dry_run: options.dry_run,
        update: options.update,
        append: options.append,
        actor_role: import.actor_role.clone(),
        actor: import.actor.clone(),
        actor_key_id: import.actor_key_id.clone(),
        actor_also: import.actor_also.clone(),
        default_currency: options.currency.unwrap_or(jobs.default_currency).to_string(),
        ids_per_merchant: options.ids_per_merchant,
    };
    if options.kind == Kind::BankStatements {
        let is_named = !import.options.encoding().is_empty();
        let encoding = is_named.then(|| options.encoding.name().to_owned());
        return bank_file::hand_over(jobs, transaction, import, header, encoding).await;
    }
    let source = match jobs.signals.take_file(Lane::of(options.kind), import.id) {
        Some(source) => source,
        None => {
            let file = original::fetch(&jobs.pool, import.file_id()).await?;
            spawn_blocking(|| Source::unpack(file)).await??
        }
    };
    let (kind, dry_run) = (options.kind, options.dry_run);
    let pass = Pass::new(import.sequence, Survey::new(source, options), progress);
    let (size, peer) = (jobs.batch_size, jobs.disbursement.clone());
    let (mut pass, taken) = match kind {
        Kind::Merchants => feed(pass, size, |b| intake::send::<Merchants>(peer, header, b)).await,
        Kind::Orders => feed(pass, size, |b| intake::send::<Orders>(peer, header, b)).await,
        Kind::Refunds => feed(pass, size, |b| intake::send::<Refunds>(peer, header, b)).await,
        Kind::Adjustments => {
            feed(pass, size, |b| intake::send::<Adjustments>(peer, header, b)).await
        }
        Kind::Collections => {
            feed(pass, size, |b| collections::take(transaction, import.sequence, dry_run, b)).await
        }
        Kind::BankStatements => Err(Error::internal("a statement has no rows to read")),
    }?;
    if let Some(notes) = taken.notes.read().await? {
        pass = spawn_blocking(|| pass.attach(notes)).await??;
    }
    let Findings { rows, header, problems, skipped, preview } = pass.findings;
    let summary = Summary {
        rows,
        accepted: taken.counts.accepted,
        duplicates: taken.counts.duplicates,
        rejected: problems.rejected,
        skipped: skipped.count,
        warnings: problems.warnings,
        header,
        report: Report { totals: taken.totals, preview },
    };
    problems.store(transaction).await?;
    skipped.store(transaction).await?;
    Ok(summary)
}

async fn feed<B: Batch, Stored: Future<Output = Result<Taken>>>(
    pass: Pass,
    batch_size: usize,
    owner: impl FnOnce(Batches<B>) -> Stored,
) -> Result<(Pass, Taken)> {
    let (sender, batches) = mpsc::channel((BYTES_AHEAD / B::MAX_BYTES).max(1));
    // The channel stays open until the reader's outcome is seen. So where the file breaks off, the
    // error is the reader's, and not the owner's complaint about that.
    let reader = async {
        let own = sender.clone();
        spawn_blocking(move || pass.send_rows(batch_size, &own)).await?
    };
    tokio::try_join!(reader, owner(batches))
}
