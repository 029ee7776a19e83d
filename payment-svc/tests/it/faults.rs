//! Dying replicas, and databases that drop, hang or refuse.

use std::sync::{
    Arc,
    atomic::{AtomicBool, AtomicUsize, Ordering::Relaxed},
};

use futures::future::join_all;
use platform::{grpc::Upstream, identity::Role};
use proto::payment::{Transaction, TransferRequest, ledger_client::LedgerClient};
use testkit::{ServiceProcess, eventually};
use tokio::{
    net::{TcpListener, TcpStream},
    sync::Notify,
};
use tonic::Code;

use crate::support::*;

const TWO_USERS: [(&str, &str, &str); 2] = [("a", "SGD", "10000"), ("b", "SGD", "0")];

/// Sends the request to each replica in turn until one books it.
async fn insist(replicas: &[Upstream], start: usize, request: TransferRequest) -> Transaction {
    let mut turn = start;
    eventually("a transfer to be booked", async || {
        turn += 1;
        let mut ledger = LedgerClient::new(replicas[turn % replicas.len()].clone());
        ledger.transfer(request.clone()).await.ok()?.into_inner().transaction
    })
    .await
}

#[tokio::test]
async fn kill_9_under_load_loses_and_doubles_nothing() {
    let mut bank = Bank::with(2, &TWO_USERS).await;
    let channels: Vec<_> = bank.replicas.iter().map(|one| one.as_caller(Role::User, "a")).collect();
    let (count, done) = (AtomicUsize::new(0), AtomicBool::new(false));
    let client = async |n| {
        let mut acknowledged = Vec::new();
        while !done.load(Relaxed) {
            acknowledged.push(insist(&channels, n, transfer(&fresh(), "a", "b", "0.01")).await);
            count.fetch_add(1, Relaxed);
        }
        acknowledged
    };
    let killer = async {
        for round in 0..6 {
            let enough = count.load(Relaxed) + 50;
            eventually("progress", async || (count.load(Relaxed) > enough).then_some(())).await;
            bank.replicas[round % 2].restart().await;
        }
        done.store(true, Relaxed);
    };
    let (acknowledged, ()) = tokio::join!(join_all((0..16).map(client)), killer);

    let sorted_ids = |lines: Vec<Transaction>| {
        let mut ids: Vec<_> = lines.into_iter().map(|l| (l.request_id, l.created_at)).collect();
        ids.sort();
        ids
    };
    assert_eq!(sorted_ids(bank.history("b").await), sorted_ids(acknowledged.concat()));
    bank.assert_sound().await;
}

#[tokio::test]
async fn a_connection_that_died_while_idle_costs_no_request() {
    let bank = Bank::with(1, &TWO_USERS).await;
    bank.sql(
        "select pg_terminate_backend(pid, 5000) from pg_stat_activity
         where datname = current_database() and application_name = 'remit ledger writer'",
    )
    .await;
    assert!(!bank.send(transfer("r", "a", "b", "1")).await.unwrap().replayed);
}

/// Passes connections on to `target`. Those open when `freeze` is notified stay open, and silent.
async fn proxy(listener: TcpListener, target: String, freeze: Arc<Notify>) {
    while let Ok((mut near, _)) = listener.accept().await {
        let (mut far, freeze) = (TcpStream::connect(&target).await.unwrap(), freeze.clone());
        tokio::spawn(async move {
            tokio::select! {
                _ = tokio::io::copy_bidirectional(&mut near, &mut far) => {}
                () = freeze.notified() => std::future::pending().await,
            }
        });
    }
}

#[tokio::test]
async fn a_hung_connection_is_given_up() {
    let bank = Bank::with(1, &TWO_USERS).await;
    let options = bank.database.pool.connect_options();
    let target = format!("{}:{}", options.get_host(), options.get_port());
    let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
    let url = bank.database.url.replace(&target, &listener.local_addr().unwrap().to_string());
    let freeze = Arc::new(Notify::new());
    tokio::spawn(proxy(listener, target, freeze.clone()));
    let (program, env) = ([env!("CARGO_BIN_EXE_payment-svc")], [("REMIT_DATABASE_URL", &*url)]);
    let replica = ServiceProcess::start(&program, &bank.database, &env).await;
    let channel = replica.as_caller(Role::User, "a");
    let mut ledger = LedgerClient::new(channel.clone());

    ledger.transfer(transfer("before", "a", "b", "1")).await.unwrap();
    freeze.notify_waiters();
    assert_eq!(refused(ledger.transfer(transfer("r", "a", "b", "1")).await), "503 unavailable");
    insist(&[channel], 0, transfer("r", "a", "b", "1")).await;
    assert_eq!(bank.balance("b").await, "2.00");
}

#[tokio::test]
async fn a_full_queue_refuses_at_once_and_postings_do_not_wait_in_it() {
    let bank = Bank::start(1, &[("REMIT_LEDGER_QUEUE", "1000")]).await;
    bank.open_all(&TWO_USERS).await;
    let mut holder = bank.database.pool.begin().await.unwrap();
    let hold = sqlx::query("select from accounts where id = 'a' for update");
    hold.execute(&mut *holder).await.unwrap();

    let filling = bank.batch((0..1000).map(|_| transfer(&fresh(), "a", "b", "1")).collect());
    let meanwhile = async {
        bank.until_a_lock_is_awaited().await;
        assert_eq!(refused(bank.send(transfer("r", "a", "b", "1")).await), "503 overloaded");
        assert_eq!(bank.post(vec![posting("p", &[])]).await, [""; 0]);
        holder.rollback().await.unwrap();
    };
    let (results, ()) = tokio::join!(filling, meanwhile);
    assert!(results.unwrap().iter().all(|result| code_of(result) == "ok"));
    booked(bank.send(transfer("r", "a", "b", "1")).await);
}

#[tokio::test]
async fn a_row_that_the_database_refuses_fails_alone() {
    let bank = Bank::with(1, &TWO_USERS).await;
    bank.sql("alter table transactions add check (request_id <> 'poison')").await;
    let transfers = ["1", "poison", "2"].map(|id| transfer(id, "a", "b", "1"));
    let results = bank.batch(transfers.into()).await.unwrap();
    assert_eq!(results.iter().map(code_of).collect::<Vec<_>>(), ["ok", "internal", "ok"]);
    assert_eq!(results[1].refusal.as_ref().unwrap().grpc_code, Code::Internal as i32);
    assert_eq!(bank.balance("b").await, "2.00");
    bank.assert_sound().await;
}
