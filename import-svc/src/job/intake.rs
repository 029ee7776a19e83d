//! Hands rows to disbursement-svc, which takes a whole file in one commit, once.

use futures::{StreamExt, stream};
use platform::{Error, Result, error::Refusal, grpc::Upstream};
use proto::{
    common::Empty,
    disbursement::{
        IntakeHeader, IntakeRequest, IntakeTotals, intake_client::IntakeClient,
        intake_request::Part,
    },
    imports::ImportTotal,
};
use tonic::{Code, Status};

use super::{notes::Notes, pass::Batches};
use crate::kind::Batch;

/// What the owner of a file's rows made of them.
#[derive(Default)]
pub struct Taken {
    pub counts: IntakeTotals,
    pub totals: Vec<ImportTotal>,
    pub notes: Notes,
}

pub async fn send<B: Batch + Into<Part>>(
    disbursement: Upstream,
    header: IntakeHeader,
    batches: Batches<B>,
) -> Result<Taken> {
    let rows = stream::unfold(Some(batches), |batches| async {
        let mut batches = batches?;
        Some(match batches.recv().await? {
            Some(batch) => (batch.into(), Some(batches)),
            None => (Part::End(Empty {}), None),
        })
    });
    let parts = stream::iter([Part::Header(header)]).chain(rows);
    let requests = parts.map(|part| IntakeRequest { part: Some(part) });
    let answer = IntakeClient::new(disbursement).take_rows(requests).await;
    let mut answer = answer.map_err(remote_error)?.into_inner();
    let mut taken = Taken::default();
    while let Some(message) = answer.message().await.map_err(remote_error)? {
        taken.notes.add(&message.notes).await?;
        taken.totals.extend(message.currency_totals);
        if let Some(counts) = message.totals {
            return Ok(Taken { counts, ..taken });
        }
    }
    Err(Status::unavailable("the answer ended before its totals").into())
}

/// A refusal of the request itself is final. Anything else may pass.
pub fn remote_error(status: Status) -> Error {
    use Code::{AlreadyExists, FailedPrecondition, InvalidArgument, NotFound, OutOfRange};
    match Refusal::from_status(&status) {
        Some(
            refusal @ Refusal {
                kind: AlreadyExists | FailedPrecondition | InvalidArgument | NotFound | OutOfRange,
                ..
            },
        ) => refusal.into(),
        _ => status.into(),
    }
}
