//! The answer to a file. It is kept, so that a repeated call gets it again.

use futures::{
    StreamExt, TryStreamExt,
    stream::{self, BoxStream},
};
use platform::{Error, Result};
use prost::Message;
use proto::disbursement::{IntakeResponse, IntakeTotals};
use sqlx::{PgConnection, PgPool};
use tonic::Status;

use super::{
    spool::{self, BatchSize},
    store::{self, Intake},
    tally::Verdict,
};

pub type Answer = BoxStream<'static, Result<IntakeResponse, Status>>;

/// All but the last, which has the counts.
fn messages(verdict: &Verdict) -> Result<impl Iterator<Item = Result<IntakeResponse>> + use<>> {
    let mut merge = verdict.notes.read()?;
    let batches =
        std::iter::from_fn(move || spool::next_batch(&mut merge, BatchSize::SMALL).transpose());
    let notes = batches.map(|notes| Ok(IntakeResponse { notes: notes?, ..Default::default() }));
    let totals = IntakeResponse { currency_totals: verdict.totals.to_wire(), ..Default::default() };
    Ok(notes.chain([Ok(totals)]))
}

pub async fn keep(transaction: &mut PgConnection, intake_id: i64, verdict: &Verdict) -> Result<()> {
    store::close(transaction, intake_id, verdict.counts, verdict.refunds_from_totals).await?;
    for (position, message) in (0..).zip(messages(verdict)?) {
        store::add_message(transaction, intake_id, position, message?.encode_to_vec()).await?;
    }
    Ok(())
}

pub fn first(verdict: Verdict) -> Result<Answer> {
    Ok(then_counts(stream::iter(messages(&verdict)?).boxed(), verdict.counts))
}

pub fn again(pool: PgPool, intake: &Intake) -> Answer {
    let id = intake.id;
    let kept = stream::try_unfold((pool, 0), move |(pool, position): (PgPool, i32)| async move {
        let stored = store::message(&pool, id, position).await?;
        let message = stored.map(|bytes| IntakeResponse::decode(bytes.as_slice())).transpose();
        Ok(message.map_err(Error::internal)?.map(|message| (message, (pool, position + 1))))
    });
    then_counts(kept.boxed(), intake.counts())
}

fn then_counts(
    messages: BoxStream<'static, Result<IntakeResponse>>,
    counts: IntakeTotals,
) -> Answer {
    let last = IntakeResponse { totals: Some(counts), ..Default::default() };
    messages.chain(stream::iter([Ok(last)])).map_err(Status::from).boxed()
}
