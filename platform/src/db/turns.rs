//! Keeps calls that wait, or that work for long, from taking every connection of the pool.

use tokio::sync::{Semaphore, SemaphorePermit};

use super::pool::RELEASE_TIMEOUT;
use crate::{Error, Result, error::Refusal};

/// How many calls may wait for a lock in Postgres. Each holds a connection meanwhile.
pub const MAX_LOCK_WAITS: usize = 3;
/// More at once would finish no sooner.
pub const MAX_LONG_WORK: usize = 2;

static LOCK_WAITS: Semaphore = Semaphore::const_new(MAX_LOCK_WAITS);
static LONG_WORK: Semaphore = Semaphore::const_new(MAX_LONG_WORK);

tokio::task_local! {
    static IN_CALL: ();
}

/// Marks the work of an incoming call, of which there may be any number.
pub(crate) fn as_call<Work: Future>(work: Work) -> impl Future<Output = Work::Output> {
    IN_CALL.scope((), work)
}

/// Runs a statement that waits for a lock. Where too many calls wait already, this one is refused
/// as busy, which frees its connection, and its caller sends it again. Background work is bounded
/// in number, and always waits.
pub async fn wait_for_lock<T>(statement: impl Future<Output = sqlx::Result<T>>) -> Result<T> {
    if IN_CALL.try_with(|_| ()).is_err() {
        return Ok(statement.await?);
    }
    let mut turn = LockWait(Some(LOCK_WAITS.try_acquire().map_err(|_| Refusal::busy())?));
    let outcome = statement.await;
    drop(turn.0.take());
    Ok(outcome?)
}

struct LockWait(Option<SemaphorePermit<'static>>);

/// The connection of a call that was given up goes on waiting, until the pool closes it.
impl Drop for LockWait {
    fn drop(&mut self) {
        if let Some(turn) = self.0.take() {
            tokio::spawn(async move {
                tokio::time::sleep(RELEASE_TIMEOUT).await;
                drop(turn);
            });
        }
    }
}

/// A turn at work that keeps a connection for long. Take it before the connection, and only once.
pub async fn long_work() -> Result<SemaphorePermit<'static>> {
    LONG_WORK.acquire().await.map_err(Error::internal)
}
