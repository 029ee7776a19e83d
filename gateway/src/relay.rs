//! Carries single transfers to payment-svc together. A gRPC call costs more than the ledger's own
//! work on a transfer, so those that arrive while others are on their way share one call. Each
//! keeps its own caller's pass, trace and outcome.

use std::{sync::Arc, time::Duration};

use http::HeaderValue;
use platform::{error::Refusal, grpc::Upstream, telemetry::trace};
use prost::Message;
use proto::payment::{
    Receipt, RelayedTransfer, RelayedTransfers, TransferRequest, TransferResult,
    ledger_client::LedgerClient,
};
use tokio::sync::{Semaphore, mpsc, oneshot};
use tracing::{Instrument, Span};

use crate::{
    Problem,
    problem::{DEADLINE, within},
    session::Identity,
};

/// One call is being committed and one waits behind it, so the ledger is never idle.
const CALLS_AT_ONCE: usize = 2;
/// After this long a call goes out anyway, so a stalled replica holds up only its own.
const MAX_WAIT: Duration = Duration::from_millis(10);
const MAX_TRANSFERS: usize = 256;
const MAX_CALL_BYTES: usize = 1 << 20;
/// Far more than a valid transfer. It keeps one request from making a call too large for the others.
const MAX_TRANSFER_BYTES: usize = 64 << 10;

struct Waiting {
    transfer: RelayedTransfer,
    authorization: HeaderValue,
    span: Span,
    reply: oneshot::Sender<Result<Receipt, Problem>>,
}

pub(crate) struct Relay {
    /// Bounded by the limit on requests in flight, and emptied at least every `MAX_WAIT`.
    queue: mpsc::UnboundedSender<Waiting>,
}

impl Relay {
    pub fn start(payment: Upstream) -> Self {
        let (queue, waiting) = mpsc::unbounded_channel();
        tokio::spawn(gather(waiting, payment));
        Self { queue }
    }

    pub async fn transfer(
        &self,
        caller: &Identity,
        transfer: TransferRequest,
    ) -> Result<Receipt, Problem> {
        if transfer.encoded_len() > MAX_TRANSFER_BYTES {
            let detail = "a field is far too long: ids hold 36 characters, and message 128";
            return Err(Problem::invalid("too_long", detail));
        }
        let authorization = caller.authorization.clone();
        let pass = authorization.to_str().map_err(Problem::internal)?.trim_start_matches("Bearer ");
        let transfer = RelayedTransfer {
            pass: pass.to_owned(),
            traceparent: trace::traceparent(),
            transfer: Some(transfer),
        };
        let (reply, outcome) = oneshot::channel();
        let waiting = Waiting { transfer, authorization, span: Span::current(), reply };
        self.queue.send(waiting).map_err(Problem::internal)?;
        outcome.await.map_err(Problem::internal)?
    }
}

async fn gather(mut queue: mpsc::UnboundedReceiver<Waiting>, payment: Upstream) {
    let turns = Arc::new(Semaphore::new(CALLS_AT_ONCE));
    while let Some(first) = queue.recv().await {
        let patience = if queue.len() < MAX_TRANSFERS { MAX_WAIT } else { Duration::ZERO };
        let turn = tokio::time::timeout(patience, turns.clone().acquire_owned()).await;
        // Lets the requests that have already arrived reach the queue.
        tokio::task::yield_now().await;
        // The call itself goes out under its first transfer's identity and trace.
        let channel = payment.forwarding(first.authorization.clone());
        let span = first.span.clone();
        let mut group = vec![first];
        let mut bytes = 0;
        while group.len() < MAX_TRANSFERS
            && bytes < MAX_CALL_BYTES
            && let Ok(next) = queue.try_recv()
        {
            bytes += next.transfer.encoded_len();
            group.push(next);
        }
        let call = async move {
            let _turn = turn;
            send(channel, group).await;
        };
        tokio::spawn(call.instrument(span));
    }
}

async fn send(channel: Upstream, group: Vec<Waiting>) {
    let (transfers, replies): (_, Vec<_>) =
        group.into_iter().map(|waiting| (waiting.transfer, waiting.reply)).unzip();
    let mut ledger = LedgerClient::new(channel);
    let answer = within(DEADLINE, ledger.relay_transfers(RelayedTransfers { transfers })).await;
    let mut results = answer.map(|answer| answer.into_inner().results.into_iter());
    for reply in replies {
        let result = results.as_mut().map(Iterator::next).map_err(|problem| problem.clone());
        // A client that has gone learns the outcome when it sends the request id again.
        let _ = reply.send(result.and_then(|result| outcome(result.unwrap_or_default())));
    }
}

/// What a transfer that was sent with others would have been answered on its own.
pub(crate) fn outcome(result: TransferResult) -> Result<Receipt, Problem> {
    match result.refusal {
        Some(proto::payment::Refusal { grpc_code, code, detail, replayed }) => {
            let (kind, code) = (grpc_code.into(), code.into());
            Err(Refusal { kind, code, detail, replayed, approval_id: None }.into())
        }
        None => result.receipt.ok_or_else(|| Problem::internal("a transfer got no answer")),
    }
}
