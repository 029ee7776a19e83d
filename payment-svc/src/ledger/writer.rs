//! Group commit: whatever queued up during one commit goes into the next, with no timer.

use std::{
    sync::{Arc, LazyLock},
    time::{Duration, Instant},
};

use platform::{error::Refusal, service::Service, telemetry::metrics};
use prometheus::Histogram;
use tokio::sync::{OwnedSemaphorePermit, Semaphore, mpsc, oneshot};
use tonic::Code;
use tracing::{Instrument, Span};

use super::{
    Instruction, Transaction,
    commit::Committer,
    rules::{Booked, Decision, Job, Mode},
};
use crate::rejection::Rejection;

/// A group takes no further call once it has this many instructions.
const FULL_GROUP: usize = 4000;
/// A call that has waited this long for its turn is told to try again.
const MAX_WAIT: Duration = Duration::from_secs(10);

static GROUP_SIZE: LazyLock<Histogram> = LazyLock::new(|| {
    let sizes = [1.0, 2.0, 4.0, 8.0, 16.0, 32.0, 64.0, 128.0, 256.0, 1024.0, 4096.0];
    metrics::histogram("remit_ledger_batch_size", "Requests decided in one commit", &sizes)
});

pub struct Receipt {
    pub transaction: Transaction,
    pub replayed: bool,
}

type Outcome = Result<Booked, Refusal>;
type Answer = Result<Vec<Result<Receipt, Refusal>>, Refusal>;

struct Call {
    instructions: Vec<Instruction>,
    mode: Mode,
    queued_at: Instant,
    span: Span,
    reply: oneshot::Sender<Answer>,
    _room: OwnedSemaphorePermit,
}

#[derive(Clone)]
pub struct Writer {
    /// Bounded by `room`, which counts instructions rather than calls.
    queue: mpsc::UnboundedSender<Call>,
    room: Arc<Semaphore>,
}

impl Writer {
    pub fn start(service: &Service, capacity: u32) -> Self {
        LazyLock::force(&GROUP_SIZE);
        let (queue, calls) = mpsc::unbounded_channel();
        service.spawn(serve(calls, Committer::new(service.pool.clone())));
        Self { queue, room: Arc::new(Semaphore::new(capacity as usize)) }
    }

    pub async fn book(&self, instruction: Instruction) -> Result<Receipt, Refusal> {
        let mut outcomes = self.book_all(vec![instruction], Mode::Separate).await?;
        outcomes.pop().ok_or(Rejection::Unfinished)?
    }

    /// Decides them in order, and returns once the commit is durable.
    pub async fn book_all(&self, instructions: Vec<Instruction>, mode: Mode) -> Answer {
        if instructions.is_empty() {
            return Ok(Vec::new());
        }
        let count = instructions.len().try_into().unwrap_or(u32::MAX);
        let room = self.room.clone().try_acquire_many_owned(count);
        let (reply, answer) = oneshot::channel();
        let call = Call {
            instructions,
            mode,
            queued_at: Instant::now(),
            span: Span::current(),
            reply,
            _room: room.map_err(|_| Rejection::Overloaded)?,
        };
        self.queue.send(call).map_err(|_| Rejection::Unfinished)?;
        answer.await.map_err(|_| Rejection::Unfinished)?
    }

    /// Books the items that passed their checks, and gives an outcome for every item, in order.
    pub async fn book_valid(&self, items: Vec<Result<Instruction, Refusal>>) -> Answer {
        let mut valid = Vec::with_capacity(items.len());
        let checks: Vec<Result<(), Refusal>> =
            items.into_iter().map(|item| item.map(|checked| valid.push(checked))).collect();
        let mut booked = self.book_all(valid, Mode::Separate).await?.into_iter();
        let outcome = |check: Result<(), Refusal>| {
            check?;
            booked.next().ok_or(Rejection::Unfinished)?
        };
        Ok(checks.into_iter().map(outcome).collect())
    }
}

impl Call {
    fn job(&self) -> Job<'_> {
        Job { instructions: &self.instructions, mode: self.mode }
    }

    /// `outcomes` gives one for each instruction, and may have more after those.
    fn answer(self, outcomes: impl Iterator<Item = Outcome>) {
        let receipt = |(instruction, outcome): (Instruction, Outcome)| {
            let Booked { at, replayed } = outcome?;
            let Instruction { id, movement, .. } = instruction;
            Ok(Receipt { transaction: Transaction { id, movement, created_at: at }, replayed })
        };
        let receipts = self.instructions.into_iter().zip(outcomes).map(receipt).collect();
        // A caller that has gone learns the outcome when it sends the request id again.
        let _ = self.reply.send(Ok(receipts));
    }

    fn refuse(self, refusal: Refusal) {
        let _ = self.reply.send(Err(refusal));
    }
}

async fn serve(mut queue: mpsc::UnboundedReceiver<Call>, mut committer: Committer) {
    while let Some(first) = queue.recv().await {
        let calls = gather(first, &mut queue);
        if calls.is_empty() {
            continue;
        }
        let jobs: Vec<Job> = calls.iter().map(Call::job).collect();
        GROUP_SIZE.observe(jobs.iter().map(|job| job.instructions.len()).sum::<usize>() as f64);
        match committer.commit(&jobs).await {
            Ok(decisions) => {
                let mut outcomes = outcomes(decisions);
                calls.into_iter().for_each(|call| call.answer(&mut outcomes));
            }
            Err(refusal) if refusal.kind == Code::Internal => {
                for call in calls {
                    let span = call.span.clone();
                    commit_one_by_one(&mut committer, call).instrument(span).await;
                }
            }
            Err(refusal) => calls.into_iter().for_each(|call| call.refuse(refusal.clone())),
        }
    }
}

/// The calls that are waiting now, less those that nobody waits for or that have waited too long.
fn gather(first: Call, queue: &mut mpsc::UnboundedReceiver<Call>) -> Vec<Call> {
    let mut calls = Vec::new();
    let mut size = 0;
    let now = Instant::now();
    for call in std::iter::once(first).chain(std::iter::from_fn(|| queue.try_recv().ok())) {
        if call.reply.is_closed() || now.duration_since(call.queued_at) > MAX_WAIT {
            call.refuse(Rejection::Overloaded.into());
            continue;
        }
        size += call.instructions.len();
        calls.push(call);
        if size >= FULL_GROUP {
            break;
        }
    }
    calls
}

/// For a group in which the database would not take some row: only that request may fail. An atomic
/// batch stays whole.
async fn commit_one_by_one(committer: &mut Committer, call: Call) {
    let together = match call.mode {
        Mode::Atomic => call.instructions.len(),
        Mode::Separate => 1,
    };
    let mut all = Vec::new();
    for instructions in call.instructions.chunks(together) {
        match committer.commit(&[Job { instructions, mode: call.mode }]).await {
            Ok(decisions) => all.extend(outcomes(decisions)),
            Err(refusal) if refusal.kind == Code::Internal => {
                all.extend(vec![Err(refusal); instructions.len()]);
            }
            Err(refusal) => return call.refuse(refusal),
        }
    }
    call.answer(all.into_iter());
}

fn outcomes(decisions: Vec<Decision>) -> impl Iterator<Item = Outcome> {
    decisions.into_iter().map(|decision| decision.map_err(Refusal::from))
}
