//! Dry runs, which settle the merchants as a run would, over one snapshot, and write nothing.

use jiff::Timestamp;
use platform::{Result, copy::column, db::turns};
use proto::disbursement as wire;
use sqlx::PgConnection;
use uuid::Uuid;

use super::{
    Request, Runner,
    expected::{self, Expected},
    preview::{Preview, Warning},
    settle::{Totals, settle},
    store::{
        idle,
        tasks::{BACKFILLED_AT_ONCE, MERCHANTS_AT_ONCE},
    },
    summary::{self, Sums},
};
use crate::{
    database,
    merchants::{self, Merchant},
    payouts::positions::Cutoff,
    rejection::Rejection,
};

pub async fn dry(runner: &Runner, request: &Request, now: Timestamp) -> Result<wire::Run> {
    let Rehearsal { sums, preview, expected, skipped, failures } =
        rehearse(runner, request).await?;
    let mut run = wire::Run {
        id: Uuid::now_v7().to_string(),
        through: request.through.to_string(),
        status: if failures.is_empty() { "completed" } else { "failed" }.to_owned(),
        trigger: "manual".to_owned(),
        backfill: request.backfill,
        dry_run: true,
        merchant_reference: request.merchant.as_ref().map(|one| one.terms.reference.clone()),
        skipped,
        failures,
        digest: Some(expected.digest(request)),
        ..wire::Run::default()
    };
    sums.show_in(&mut run);
    preview.show_in(&mut run);
    summary::set_times(&mut run, now, Some(Timestamp::now().max(now)));
    Ok(run)
}

/// What the run's tasks must come to, if it names a preview.
pub async fn expectation(runner: &Runner, request: &Request) -> Result<Option<Expected>> {
    if request.digest.is_none() {
        return Ok(None);
    }
    Ok(Some(rehearse(runner, request).await?.expected))
}

#[derive(Default)]
struct Rehearsal {
    sums: Sums,
    preview: Preview,
    expected: Expected,
    skipped: Vec<wire::MerchantNote>,
    failures: Vec<wire::MerchantNote>,
}

/// Refuses a request with a digest other than its own.
async fn rehearse(runner: &Runner, request: &Request) -> Result<Rehearsal> {
    let _turn = turns::long_work().await?;
    let mut snapshot = database::begin_snapshot_by_index(&runner.pool).await?;
    let to_run = idle::merchants_to_run(&mut snapshot, request).await?;
    let mut rehearsal = Rehearsal::default();
    let at_once = if request.backfill { BACKFILLED_AT_ONCE } else { MERCHANTS_AT_ONCE };
    for batch in to_run.chunks(at_once as usize) {
        let merchants =
            merchants::store::by_ids(&mut snapshot, &column(batch, |one| one.0)).await?;
        rehearsal.add(&mut snapshot, request, merchants).await?;
    }
    if request.digest.as_ref().is_some_and(|given| *given != rehearsal.expected.digest(request)) {
        return Err(Rejection::RunPreviewChanged.into());
    }
    Ok(rehearsal)
}

impl Rehearsal {
    async fn add(
        &mut self,
        snapshot: &mut PgConnection,
        request: &Request,
        merchants: Vec<Merchant>,
    ) -> Result<()> {
        let mut due = Vec::new();
        for merchant in merchants {
            match request.skip_reason(merchant.covered()) {
                Some(reason) => note(&mut self.skipped, &merchant, reason),
                None => due.push(merchant),
            }
        }
        for settled in settle(snapshot, due, Cutoff::through(request.through)).await? {
            if let Some(failure) = &settled.failure {
                note(&mut self.failures, &settled.merchant, failure.to_string());
            }
            let mark = expected::mark(&settled);
            if mark != expected::NOTHING {
                let totals = Totals::of(&settled.settlement)?;
                let warnings = Warning::all_about(&settled, totals);
                self.sums.add(settled.merchant.terms.currency, totals);
                self.preview.add(&settled, totals, &warnings);
                self.expected.add(settled.merchant.id, mark, warnings);
            }
        }
        Ok(())
    }
}

fn note(notes: &mut Vec<wire::MerchantNote>, merchant: &Merchant, reason: String) {
    if notes.len() < summary::MAX_NOTES {
        let merchant_reference = merchant.terms.reference.clone();
        notes.push(wire::MerchantNote { merchant_reference, reason });
    }
}
