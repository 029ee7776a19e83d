//! Hands rows to disbursement-svc, which takes a whole file in one commit, once.

use futures::{StreamExt, stream};
use platform::{Error, Result, error::Refusal, grpc::Upstream};
use proto::{
    common::Empty,
    disbursement::{
        IntakeHeader, IntakeRequest, IntakeTotals, intake_client::IntakeClient,
        intake_request::Part,
    },
};
use tonic::{Code, Status};

use super::{notes::Notes, pass::Batches};
use crate::kind::Batch;

pub async fn send<B: Batch + Into<Part>>(
    disbursement: Upstream,
    header: IntakeHeader,
    batches: Batches<B>,
) -> Result<(IntakeTotals, Notes)> {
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
    let (mut answer, mut notes) = (answer.map_err(remote_error)?.into_inner(), Notes::default());
    while let Some(message) = answer.message().await.map_err(remote_error)? {
        notes.add(&message.notes).await?;
        if let Some(totals) = message.totals {
            return Ok((totals, notes));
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
