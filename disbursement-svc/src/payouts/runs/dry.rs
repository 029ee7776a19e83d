//! Dry runs, which settle the merchants as a run would, over one snapshot, and write nothing.

use jiff::Timestamp;
use platform::{Result, copy::column, db::turns};
use proto::disbursement as wire;
use sqlx::PgConnection;
use uuid::Uuid;

use super::{
    Request, Runner,
    settle::{Settled, Totals, settle},
    store::{idle, tasks::BACKFILLED_AT_ONCE},
    summary::{self, Sums},
};
use crate::{
    database,
    merchants::{self, Merchant},
    payouts::positions::Cutoff,
};

pub async fn dry(runner: &Runner, request: &Request, now: Timestamp) -> Result<wire::Run> {
    let mut run = wire::Run {
        id: Uuid::now_v7().to_string(),
        through: request.through.to_string(),
        trigger: "manual".to_owned(),
        backfill: request.backfill,
        dry_run: true,
        merchant_reference: request.merchant.as_ref().map(|one| one.terms.reference.clone()),
        ..wire::Run::default()
    };
    let _turn = turns::long_work().await?;
    let mut snapshot = database::begin_snapshot(&runner.pool).await?;
    let to_run = idle::merchants_to_run(&mut snapshot, request).await?;
    let mut sums = Sums::default();
    for batch in to_run.chunks(BACKFILLED_AT_ONCE as usize) {
        let merchants =
            merchants::store::by_ids(&mut snapshot, &column(batch, |one| one.0)).await?;
        rehearse(&mut snapshot, request, merchants, &mut run, &mut sums).await?;
    }
    sums.show_in(&mut run);
    run.status = if run.failures.is_empty() { "completed" } else { "failed" }.to_owned();
    summary::set_times(&mut run, now, Some(Timestamp::now().max(now)));
    Ok(run)
}

async fn rehearse(
    snapshot: &mut PgConnection,
    request: &Request,
    merchants: Vec<Merchant>,
    run: &mut wire::Run,
    sums: &mut Sums,
) -> Result<()> {
    let mut due = Vec::new();
    for merchant in merchants {
        match request.skip_reason(merchant.covered()) {
            Some(reason) => note(&mut run.skipped, &merchant, reason),
            None => due.push(merchant),
        }
    }
    for settled in settle(snapshot, due, Cutoff::through(request.through)).await? {
        let Settled { merchant, settlement, failure } = settled;
        sums.add(merchant.terms.currency, Totals::of(&settlement)?);
        if let Some(failure) = failure {
            note(&mut run.failures, &merchant, failure.to_string());
        }
    }
    Ok(())
}

fn note(notes: &mut Vec<wire::MerchantNote>, merchant: &Merchant, reason: String) {
    if notes.len() < summary::MAX_NOTES {
        let merchant_reference = merchant.terms.reference.clone();
        notes.push(wire::MerchantNote { merchant_reference, reason });
    }
}
