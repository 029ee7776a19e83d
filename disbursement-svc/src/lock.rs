//! Advisory locks, held until the transaction ends. Take them in the order they are listed.

use platform::Result;
use sqlx::PgConnection;

#[derive(Debug, Clone, Copy)]
pub enum Lock {
    /// Held by whatever takes or voids a file, and by whatever changes what a file is checked
    /// against: a new plan, or a merchant's currency. It can be held for long.
    Files = 1,
    /// Shared by single orders and new merchants, which therefore do not wait for a file. Only a
    /// holder of `Files` takes it alone, so no one queues for it behind a long import.
    Terms,
    /// Shared by single refunds, and taken alone by a file of them.
    Refunds,
    /// Held by whatever changes a bank file or a payment.
    Bank,
    /// Held by the replica that is delivering postings.
    Delivery,
}

pub async fn exclusive(transaction: &mut PgConnection, lock: Lock) -> Result<()> {
    let query = sqlx::query("select pg_advisory_xact_lock($1)");
    query.bind(lock as i64).execute(transaction).await?;
    Ok(())
}

pub async fn shared(transaction: &mut PgConnection, lock: Lock) -> Result<()> {
    let query = sqlx::query("select pg_advisory_xact_lock_shared($1)");
    query.bind(lock as i64).execute(transaction).await?;
    Ok(())
}

pub async fn try_exclusive(transaction: &mut PgConnection, lock: Lock) -> Result<bool> {
    let query = sqlx::query_scalar("select pg_try_advisory_xact_lock($1)");
    Ok(query.bind(lock as i64).fetch_one(transaction).await?)
}

/// Waits until no order is being stored, and keeps new ones out.
pub async fn stop_orders(transaction: &mut PgConnection) -> Result<()> {
    exclusive(transaction, Lock::Files).await?;
    exclusive(transaction, Lock::Terms).await
}
