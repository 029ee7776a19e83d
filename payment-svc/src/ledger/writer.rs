//! Group commit: whatever queued up during one commit goes into the next, with no timer.

use std::{
    collections::BTreeSet,
    sync::{Arc, LazyLock},
    time::{Duration, Instant},
};

use platform::{Error, Result, error::Refusal, service::Service, telemetry::metrics};
use prometheus::Histogram;
use sqlx::{Executor, PgConnection, PgPool};
use tokio::sync::{OwnedSemaphorePermit, Semaphore, mpsc, oneshot};
use tonic::Code;
use tracing::{Instrument, Span};

use super::{Instruction, Leg, Transaction, now, rules::Booked, store};
use crate::{account, rejection::Rejection};

/// A group takes no further call once it has this many instructions.
const FULL_GROUP: usize = 4000;
/// A call that has waited this long for its turn is told to try again.
const MAX_WAIT: Duration = Duration::from_secs(10);
/// After this long the connection is taken for hung, and replaced.
const COMMIT_TIMEOUT: Duration = Duration::from_secs(10);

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
        let pool = service.pool.clone();
        service.spawn(Session { queue: calls, pool, connection: None }.serve());
        Self { queue, room: Arc::new(Semaphore::new(capacity as usize)) }
    }

    pub async fn book(&self, instruction: Instruction) -> Result<Receipt, Refusal> {
        self.book_all(vec![instruction]).await?.pop().ok_or(Rejection::Unfinished)?
    }

    /// Decides each on its own, in order, and returns once the commit is durable.
    pub async fn book_all(&self, instructions: Vec<Instruction>) -> Answer {
        if instructions.is_empty() {
            return Ok(Vec::new());
        }
        let count = instructions.len().try_into().unwrap_or(u32::MAX);
        let room = self.room.clone().try_acquire_many_owned(count);
        let _room = room.map_err(|_| Rejection::Overloaded)?;
        let (reply, answer) = oneshot::channel();
        let (queued_at, span) = (Instant::now(), Span::current());
        let call = Call { instructions, queued_at, span, reply, _room };
        self.queue.send(call).map_err(|_| Rejection::Unfinished)?;
        answer.await.map_err(|_| Rejection::Unfinished)?
    }
}

impl Call {
    /// `outcomes` gives one for each instruction, and may have more after those.
    fn answer(self, outcomes: Result<impl Iterator<Item = Outcome>, Refusal>) {
        let receipt = |(instruction, outcome): (Instruction, Outcome)| {
            let (Instruction { id, movement, .. }, booked) = (instruction, outcome?);
            let transaction = Transaction { id, movement, created_at: booked.at };
            Ok(Receipt { transaction, replayed: booked.replayed })
        };
        let receipts = outcomes.map(|all| self.instructions.into_iter().zip(all).map(receipt));
        // A caller that has gone learns the outcome when it sends the request id again.
        let _ = self.reply.send(receipts.map(Iterator::collect));
    }

    fn refuse(self, refusal: Refusal) {
        self.answer(Err::<std::iter::Empty<_>, _>(refusal));
    }
}

struct Session {
    queue: mpsc::UnboundedReceiver<Call>,
    pool: PgPool,
    /// With whether the next transaction is begun on it already.
    connection: Option<(PgConnection, bool)>,
}

impl Session {
    async fn serve(mut self) {
        while let Some(first) = self.queue.recv().await {
            let calls = gather(first, &mut self.queue);
            let group: Vec<&Instruction> = calls.iter().flat_map(instructions_of).collect();
            if group.is_empty() {
                continue;
            }
            GROUP_SIZE.observe(group.len() as f64);
            match self.commit(&group).await {
                Ok(outcomes) => {
                    let mut outcomes = outcomes.into_iter();
                    calls.into_iter().for_each(|call| call.answer(Ok(&mut outcomes)));
                }
                Err(refusal) if refusal.kind == Code::Internal => {
                    for call in calls {
                        let span = call.span.clone();
                        self.commit_one_by_one(call).instrument(span).await;
                    }
                }
                Err(refusal) => calls.into_iter().for_each(|call| call.refuse(refusal.clone())),
            }
        }
    }

    /// For a group in which the database would not take some row: only that request may fail.
    async fn commit_one_by_one(&mut self, call: Call) {
        let mut outcomes = Vec::new();
        for instruction in &call.instructions {
            match self.commit(&[instruction]).await {
                Ok(outcome) => outcomes.extend(outcome),
                Err(refusal) if refusal.kind == Code::Internal => outcomes.push(Err(refusal)),
                Err(refusal) => return call.refuse(refusal),
            }
        }
        call.answer(Ok(outcomes.into_iter()));
    }

    async fn commit(&mut self, group: &[&Instruction]) -> Result<Vec<Outcome>, Refusal> {
        let attempts = async {
            // The kept connection may have died while idle. Request ids make a second try safe.
            let kept = self.connection.is_some();
            match self.attempt(group).await {
                Err(error) if kept => {
                    tracing::warn!(%error, "trying the commit again on a new connection");
                    self.attempt(group).await
                }
                outcomes => outcomes,
            }
        };
        let Ok(outcomes) = tokio::time::timeout(COMMIT_TIMEOUT, attempts).await else {
            tracing::warn!("a commit took too long, so its connection is closed");
            return Err(Rejection::Unfinished.into());
        };
        outcomes.map_err(Error::into_refusal)
    }

    /// The connection is kept only after a success. Closing it rolls back whatever was begun.
    async fn attempt(&mut self, group: &[&Instruction]) -> Result<Vec<Outcome>> {
        let (mut connection, begun) = match self.connection.take() {
            Some(kept) => kept,
            None => (store::connect(&self.pool).await?, false),
        };
        if !begun {
            connection.execute("begin").await?;
        }
        let outcomes = book(&mut connection, group).await?;
        // Chaining spares the next group a round trip. An idle transaction would be timed out.
        let chain = !self.queue.is_empty();
        connection.execute(if chain { "commit and chain" } else { "commit" }).await?;
        self.connection = Some((connection, chain));
        Ok(outcomes)
    }
}

fn instructions_of(call: &Call) -> &[Instruction] {
    &call.instructions
}

/// The calls that are waiting now, less those that nobody waits for or that have waited too long.
fn gather(first: Call, queue: &mut mpsc::UnboundedReceiver<Call>) -> Vec<Call> {
    let (mut calls, mut size, now) = (Vec::new(), 0, Instant::now());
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

/// Lock, load, decide, write, in the transaction that is open.
async fn book(connection: &mut PgConnection, group: &[&Instruction]) -> Result<Vec<Outcome>> {
    let legs: Vec<Leg> = group.iter().flat_map(|instruction| instruction.legs()).collect();
    loop {
        let accounts = legs.iter().map(|leg| leg.account.as_str()).collect();
        let mut books = store::lock_and_load(connection, group, accounts).await?;

        let unopened: BTreeSet<_> = (legs.iter())
            .filter(|leg| leg.account.is_internal() && !books.has_account_for(leg))
            .map(|leg| (leg.account, leg.currency))
            .collect();
        if !unopened.is_empty() {
            // Starting over, which happens once, keeps the locks in their order.
            connection.execute("rollback").await?;
            account::store::open_internal(connection, &unopened).await?;
            connection.execute("begin").await?;
            continue;
        }

        let now = now();
        let outcomes = group.iter().map(|each| Ok(books.decide(each, now)?)).collect();
        store::write(connection, &books).await?;
        return Ok(outcomes);
    }
}
