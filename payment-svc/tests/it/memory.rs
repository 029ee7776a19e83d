//! Plain transfers are decided on balances that a replica remembers. Whatever has happened behind its
//! back, the answer must be the one that the database would give.

use platform::identity::Role;
use proto::payment::{TransferRequest, ledger_client::LedgerClient};

use crate::support::*;

/// Two replicas, of which the first remembers that `a` has 90 and `b` has 10.
async fn remembering() -> Bank {
    let bank = Bank::with(2, &[("a", "SGD", "100"), ("b", "SGD", "0")]).await;
    booked(send_to(&bank, 0, transfer("first", "a", "b", "10")).await);
    bank
}

async fn send_to(bank: &Bank, replica: usize, request: TransferRequest) -> Answer {
    let mut ledger = LedgerClient::new(bank.replicas[replica].as_caller(Role::Admin, "root"));
    ledger.transfer(request).await.map(tonic::Response::into_inner)
}

#[tokio::test]
async fn a_plain_transfer_is_committed_by_its_one_statement() {
    let bank = remembering().await;
    let last = sqlx::query_scalar(
        "select query from pg_stat_activity
         where datname = current_database() and application_name = 'remit ledger writer'
         order by query_start desc limit 1",
    );
    let last: String = last.fetch_one(&bank.database.pool).await.unwrap();
    assert!(last.starts_with("select write_group"), "{last}");
}

#[tokio::test]
async fn money_that_another_replica_spent_or_set_aside_is_not_spent_again() {
    for elsewhere in [transfer("other", "a", "b", "90"), hold("other", "a", "b", "90")] {
        let bank = remembering().await;
        booked(send_to(&bank, 1, elsewhere).await);
        let answer = send_to(&bank, 0, transfer("r", "a", "b", "1")).await;
        assert_eq!(refused(answer), "422 insufficient_funds");
        bank.assert_sound().await;
    }
}

#[tokio::test]
async fn money_that_came_through_another_replica_can_be_spent() {
    let bank = remembering().await;
    booked(send_to(&bank, 1, transfer("other", "a", "b", "50")).await);
    booked(send_to(&bank, 0, transfer("r", "b", "a", "60")).await);
    bank.assert_sound().await;
}

#[tokio::test]
async fn an_id_that_another_replica_refused_stays_used() {
    let bank = remembering().await;
    let unfunded = send_to(&bank, 1, transfer("r", "a", "b", "1000")).await;
    assert_eq!(refused(unfunded), "422 insufficient_funds");
    let smaller = send_to(&bank, 0, transfer("r", "a", "b", "1")).await;
    assert_eq!(refused(smaller), "422 idempotency_conflict");
    assert_eq!(bank.balance("a").await, "90.00");
}

#[tokio::test]
async fn a_commit_that_fails_is_neither_answered_as_booked_nor_remembered() {
    let bank = remembering().await;
    bank.sql(
        "create function fail() returns trigger language plpgsql as $$ begin raise 'no'; end $$;
         create constraint trigger at_commit after insert on transactions initially deferred
             for each row when (new.request_id = 'doomed') execute function fail()",
    )
    .await;
    assert_eq!(
        refused(send_to(&bank, 0, transfer("doomed", "a", "b", "90")).await),
        "500 internal"
    );
    booked(send_to(&bank, 0, transfer("r", "a", "b", "90")).await);
    bank.assert_sound().await;
}

#[tokio::test]
async fn commits_are_durable_whatever_the_database_is_set_to() {
    let mut bank = Bank::with(1, &[("a", "SGD", "100"), ("b", "SGD", "0")]).await;
    bank.sql(
        "alter role current_user set synchronous_commit = off;
         alter table transactions add check (current_setting('synchronous_commit') = 'on') not valid",
    )
    .await;
    bank.replicas[0].restart().await;
    booked(bank.send(transfer("r", "a", "b", "1")).await);
}
