//! Stores collections with their merchants, payers and totals, and forecasts from the totals.

mod accepted;
pub mod forecast;
mod rules;
mod store;
mod totals;

use std::sync::Arc;

use platform::{Error, Result};
use proto::disbursement::IntakeTotals;
use sqlx::{Connection, PgConnection};
use tokio::task::spawn_blocking;

use self::{
    accepted::Accepted,
    rules::{Decision, Known},
    totals::Totals,
};
use crate::{
    job::{Taken, notes::Notes, pass::Batches},
    kind::collections::Collections,
};

/// The caller holds the lane's lock, so nobody else writes these tables between a look-up and the
/// write that relies on it. A dry run does the same work, and takes it back.
pub async fn take(
    transaction: &mut PgConnection,
    import: i64,
    dry_run: bool,
    mut batches: Batches<Collections>,
) -> Result<Taken> {
    let mut work = transaction.begin().await?;
    store::plan_each_query(&mut work).await?;
    let (mut counts, mut notes) = (IntakeTotals::default(), Notes::default());
    let mut accepted = Accepted::default();
    let mut writer = Writer { import, expects_repeats: false, totals: Totals::default() };
    while let Some(batch) = batches.recv().await.ok_or(Error::internal("the file broke off"))? {
        let batch = Arc::new(batch);
        let decision = writer.write(&mut work, batch.clone()).await?;
        decision.accepted.iter().for_each(|at| accepted.add(&batch.rows[*at]));
        counts.accepted += decision.accepted.len() as u64;
        counts.duplicates += decision.duplicates;
        counts.rejected += decision.notes.iter().filter(|note| note.rejected).count() as u64;
        notes.add(&decision.notes).await?;
    }
    writer.totals.store(&mut work).await?;
    if dry_run {
        work.rollback().await?
    } else {
        work.commit().await?
    }
    Ok(Taken { counts, totals: accepted.totals(), notes })
}

struct Writer {
    import: i64,
    /// Most files hold only new collections, and looking up a hash costs as much as storing it. So
    /// hashes are looked up only once the primary key has refused one.
    expects_repeats: bool,
    totals: Totals,
}

impl Writer {
    async fn write(
        &mut self,
        work: &mut PgConnection,
        batch: Arc<Collections>,
    ) -> Result<Arc<Decision>> {
        let mut known = Known {
            merchants: store::merchants(work, &batch).await?,
            payers: store::payers(work, &batch).await?,
            collections: Vec::new(),
        };
        loop {
            if self.expects_repeats {
                known.collections = store::collections(work, &batch).await?;
            }
            let (rows, import) = (batch.clone(), self.import);
            let prepared = spawn_blocking(move || {
                let decision = rules::decide(&rows, &known);
                let writes = store::Writes::new(&rows, &decision, import);
                let totals = Totals::of(&rows, &decision.accepted);
                (known, Arc::new(decision), writes, totals)
            });
            let (decision, writes, totals);
            (known, decision, writes, totals) = prepared.await?;
            // These are worked out while Postgres takes the rows.
            let (rows, decided) = (batch.clone(), decision.clone());
            let hashes = spawn_blocking(move || store::Hashes::new(&rows, &decided, import));
            let mut attempt = work.begin().await?;
            match writes.apply(&mut attempt).await {
                Ok(()) => {
                    attempt.commit().await?;
                    hashes.await??.record(work).await?;
                    self.totals.add(work, totals).await?;
                    return Ok(decision);
                }
                Err(error) if is_repeat(&error) && !self.expects_repeats => {
                    attempt.rollback().await?;
                    self.expects_repeats = true;
                }
                Err(error) => return Err(error),
            }
        }
    }
}

fn is_repeat(error: &Error) -> bool {
    matches!(error, Error::Database(sqlx::Error::Database(error)) if error.is_unique_violation())
}
