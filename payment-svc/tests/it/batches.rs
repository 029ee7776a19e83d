//! Atomic batches.

use futures::future::join_all;
use proto::payment::TransferRequest;
use testkit::{eventually, refusal};

use crate::support::*;

const THREE_USERS: [(&str, &str, &str); 3] =
    [("a", "SGD", "100"), ("b", "SGD", "0"), ("c", "SGD", "0")];

/// `b` passes on what `a` has just sent it.
fn chain(id: &str, onward: &str) -> Vec<TransferRequest> {
    vec![transfer(id, "a", "b", "10"), transfer(id, "b", "c", onward)]
}

async fn balances(bank: &Bank) -> Vec<String> {
    join_all(["a", "b", "c"].map(|id| bank.balance(id))).await
}

#[tokio::test]
async fn a_failed_atomic_batch_leaves_no_leg_and_uses_up_no_id() {
    let bank = Bank::with(1, &THREE_USERS).await;
    let with =
        |last: TransferRequest| [chain("r", "10"), vec![hold("h", "a", "c", "5"), last]].concat();
    let cases = [
        (transfer("last", "c", "a", "10.01"), "insufficient_funds"),
        (transfer("last", "a", "c", "85.01"), "insufficient_funds"),
        (transfer("last", "c", "nobody", "1"), "unknown_account"),
        (transfer("last", "c", "a", "0.001"), "invalid_amount"),
        (transfer("h", "a", "c", "1"), "idempotency_conflict"),
    ];
    for (last, code) in cases {
        let named = format!("transfers[3] (request_id {:?})", last.request_id);
        let answer = bank.atomic(with(last)).await;
        assert!(refusal(answer.clone()).detail.contains(&named));
        assert_eq!(refused(answer), format!("422 {code}"));
        assert_eq!(bank.funds("a").await, ["100.00", "100.00"]);
        assert_eq!(bank.history("b").await, []);
    }

    let good = || with(transfer("last", "c", "a", "4"));
    let first = bank.atomic(good()).await.unwrap();
    let again = bank.atomic(good()).await.unwrap();
    for (first, again) in first.iter().zip(&again) {
        assert_eq!((first.replayed, again.replayed), (false, true));
        assert_eq!(first.transaction, again.transaction);
    }
    assert_eq!(balances(&bank).await, ["94.00", "0.00", "6.00"]);
    bank.assert_sound().await;
}

#[tokio::test]
async fn a_failed_atomic_batch_costs_its_neighbours_nothing() {
    let bank = Bank::with(2, &THREE_USERS).await;
    let batches =
        (0..40).map(|n| bank.atomic(chain(&fresh(), if n % 2 == 0 { "10" } else { "11" })));
    let booked = join_all(batches).await.into_iter().filter(Result::is_ok).count();
    assert_eq!(booked, 10);
    assert_eq!(balances(&bank).await, ["0.00", "0.00", "100.00"]);
    bank.assert_sound().await;
}

#[tokio::test]
async fn a_row_that_the_database_refuses_fails_its_whole_atomic_batch() {
    let bank = Bank::with(1, &THREE_USERS).await;
    bank.sql("alter table transactions add check (recipient_id <> 'c')").await;
    assert_eq!(refused(bank.atomic(chain("r", "10")).await), "500 internal");
    assert_eq!(balances(&bank).await, ["100.00", "0.00", "0.00"]);
}

#[tokio::test]
async fn an_atomic_batch_sent_again_after_kill_9_is_booked_once() {
    let mut bank = Bank::with(1, &THREE_USERS).await;
    // The batch stops at its last table, with its balances and transactions written.
    let mut holder = bank.database.pool.begin().await.unwrap();
    sqlx::query("lock table entries").execute(&mut *holder).await.unwrap();
    let request =
        proto::payment::TransferBatchRequest { transfers: chain("r", "10"), atomic: Some(true) };
    let mut ledger = bank.ledger();
    let cut_off = tokio::spawn(async move { ledger.transfer_batch(request).await });
    bank.until_a_lock_is_awaited().await;
    bank.replicas[0].restart().await;
    holder.rollback().await.unwrap();
    // The channel may itself have sent it again.
    drop(cut_off.await.unwrap());

    eventually("the batch to be booked", async || bank.atomic(chain("r", "10")).await.ok()).await;
    assert_eq!(balances(&bank).await, ["90.00", "0.00", "10.00"]);
    assert_eq!(bank.history("b").await.len(), 2);
    bank.assert_sound().await;
}
