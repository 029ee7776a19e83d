//! Advisory locks, held until the transaction ends. Take them in the order they are listed, and
//! then the rows: run tasks, orders by key, merchants by id, and disbursements.
//!
//! A call that would wait behind too many others is refused as busy, and is then sent again whole.
//! So it must take its locks before it commits anything that a second try would repeat.

use platform::{Result, db::turns};
use sqlx::PgConnection;

#[derive(Debug, Clone, Copy)]
pub enum Lock {
    /// Held by whatever takes or voids a file, and by whatever changes what a file is checked
    /// against: a new plan, or a merchant's currency. It can be held for long.
    Files = 1,
    /// Keeps merchants' currencies and plans as they are. It is shared by single orders, adjustments
    /// and new merchants, which therefore do not wait for a file. Only a holder of `Files` takes it
    /// alone, so no one queues for it behind a long import.
    Contracts = 2,
    /// Shared by single refunds, adjustments, reversals and cancellations, and taken alone by a
    /// file or a void of them.
    Corrections = 3,
    /// Held by whatever writes off a debt, so that two cannot both count on the same one.
    WriteOffs = 6,
    /// Held by whatever changes a bank file, a payment or a statement. Shared by whatever frees a
    /// merchant's returned payouts.
    Bank = 4,
    /// Held by whatever gives out invoice numbers, or changes the company.
    Invoices = 16,
    /// Held by a close or a reopening. Shared by whatever queues a posting or runs a merchant, so
    /// that each comes wholly before a close or wholly after it. A sharer may take it after its
    /// rows, since a close locks no merchant, disbursement or payment.
    Periods = 17,
    /// Shared by changes to a hold, and taken alone by a new bank file just before its commit. So a
    /// hold comes wholly before a file or wholly after it. It comes after the merchants' rows.
    Holds = 7,
    /// Held by the replica that is delivering postings, and shared to pause that.
    Delivery = 5,
    /// Held while a run of all merchants starts, and shared by whatever settles merchants. Unlike
    /// the others it comes after the merchants' rows, which a start never waits for.
    RunDay = 18,
}

/// A lock on one thing about one merchant. Take it after the others.
#[derive(Debug, Clone, Copy)]
pub enum MerchantLock {
    /// Held by whatever changes the merchant's holds.
    Holds = 1,
    /// Shared by single orders, and taken alone by a large one.
    LargeOrders = 2,
    /// Held by a small order that adds up the unpaid ones, because a large one is among them.
    PayoutRoom = 3,
}

pub async fn exclusive(transaction: &mut PgConnection, lock: Lock) -> Result<()> {
    if !try_exclusive(transaction, lock).await? {
        let query = sqlx::query("select pg_advisory_xact_lock($1)");
        turns::wait_for_lock(query.bind(lock as i64).execute(transaction)).await?;
    }
    Ok(())
}

pub async fn shared(transaction: &mut PgConnection, lock: Lock) -> Result<()> {
    let attempt = sqlx::query_scalar("select pg_try_advisory_xact_lock_shared($1)");
    let is_taken: bool = attempt.bind(lock as i64).fetch_one(&mut *transaction).await?;
    if !is_taken {
        let query = sqlx::query("select pg_advisory_xact_lock_shared($1)");
        turns::wait_for_lock(query.bind(lock as i64).execute(transaction)).await?;
    }
    Ok(())
}

pub async fn try_exclusive(transaction: &mut PgConnection, lock: Lock) -> Result<bool> {
    let query = sqlx::query_scalar("select pg_try_advisory_xact_lock($1)");
    Ok(query.bind(lock as i64).fetch_one(transaction).await?)
}

pub async fn exclusive_on(
    transaction: &mut PgConnection,
    lock: MerchantLock,
    merchant_id: i32,
) -> Result<()> {
    let query = sqlx::query("select pg_advisory_xact_lock($1, $2)");
    query.bind(lock as i32).bind(merchant_id).execute(transaction).await?;
    Ok(())
}

pub async fn shared_on(
    transaction: &mut PgConnection,
    lock: MerchantLock,
    merchant_id: i32,
) -> Result<()> {
    let query = sqlx::query("select pg_advisory_xact_lock_shared($1, $2)");
    query.bind(lock as i32).bind(merchant_id).execute(transaction).await?;
    Ok(())
}

/// For a statement that may meet a file's lock and cannot ask first. Until `wait_again`, the call is
/// refused as busy instead of waiting with its connection.
pub async fn give_way_soon(transaction: &mut PgConnection) -> Result<()> {
    sqlx::query("set local lock_timeout = '50ms'").execute(transaction).await?;
    Ok(())
}

pub async fn wait_again(transaction: &mut PgConnection) -> Result<()> {
    sqlx::query("set local lock_timeout = default").execute(transaction).await?;
    Ok(())
}

/// Waits until no order is being stored, and keeps new ones out.
pub async fn stop_orders(transaction: &mut PgConnection) -> Result<()> {
    exclusive(transaction, Lock::Files).await?;
    exclusive(transaction, Lock::Contracts).await
}
