//! Simultaneous calls, spread over two replicas.

use futures::future::join_all;

use crate::support::*;

/// Checks that all but one of the answers are this refusal.
#[track_caller]
fn assert_one_wins(answers: Vec<Answer>, others: &str) {
    let (won, lost): (Vec<_>, Vec<_>) = answers.into_iter().partition(Result::is_ok);
    assert_eq!(won.len(), 1);
    lost.into_iter().for_each(|answer| assert_eq!(refused(answer), others));
}

#[tokio::test]
async fn one_balance_sent_to_fifty_recipients_reaches_one() {
    let bank = Bank::with(2, &[("a", "SGD", "100")]).await;
    let recipients: Vec<String> = (0..50).map(|n| format!("to-{n}")).collect();
    join_all(recipients.iter().map(async |id| bank.create(id, "SGD").await.unwrap())).await;
    let sends = recipients.iter().map(|id| bank.send(transfer(id, "a", id, "100")));
    assert_one_wins(join_all(sends).await, "422 insufficient_funds");
    assert_eq!(bank.balance("a").await, "0.00");
    bank.assert_sound().await;
}

#[tokio::test]
async fn opposite_transfers_never_deadlock() {
    let bank = Bank::with(2, &[("a", "SGD", "500"), ("b", "SGD", "500")]).await;
    let send_many = async |[from, to]: [&str; 2]| {
        for _ in 0..25 {
            booked(bank.send(transfer(&fresh(), from, to, "1")).await);
        }
    };
    join_all([["a", "b"], ["b", "a"]].repeat(8).into_iter().map(send_many)).await;
    assert_eq!([bank.balance("a").await, bank.balance("b").await], ["500.00", "500.00"]);
    // A deadlock would be tried again, and so show only here.
    assert!(bank.replicas.iter().all(|replica| !replica.log().contains("deadlock")));
}

#[tokio::test]
async fn the_same_request_fifty_times_moves_money_once() {
    let bank = Bank::with(2, &[("a", "SGD", "100"), ("b", "SGD", "0")]).await;
    for round in ["1", "2", "3", "4", "5"] {
        let answers = join_all((0..50).map(|_| bank.send(transfer(round, "a", "b", "20")))).await;
        let receipts: Vec<_> = answers.into_iter().map(Result::unwrap).collect();
        assert_eq!(receipts.iter().filter(|receipt| !receipt.replayed).count(), 1);
        assert!(receipts.iter().all(|receipt| receipt.transaction == receipts[0].transaction));
    }
    assert_eq!(bank.balance("b").await, "100.00");
    assert_eq!(bank.history("b").await.len(), 5);
}

#[tokio::test]
async fn one_of_twenty_reversals_succeeds() {
    let bank = Bank::with(2, &[("a", "SGD", "100"), ("b", "SGD", "1000")]).await;
    let id = booked(bank.send(transfer("r", "a", "b", "10")).await).transaction_id;
    let answers = join_all((0..20).map(async |_| bank.reverse(&fresh(), &id).await)).await;
    assert_one_wins(answers, "409 already_reversed");
    assert_eq!(bank.balance("a").await, "100.00");
}

#[tokio::test]
async fn one_request_id_reverses_one_of_twenty_unrelated_transfers() {
    let (bank, mut ids) = (Bank::start(2, &[]).await, Vec::new());
    for n in 0..20 {
        let (from, to) = (format!("from-{n}"), format!("to-{n}"));
        bank.open_all(&[(&from, "SGD", "1"), (&to, "SGD", "0")]).await;
        ids.push(booked(bank.send(transfer("r", &from, &to, "1")).await).transaction_id);
    }
    let answers = join_all(ids.iter().map(|id| bank.reverse("shared", id))).await;
    assert_one_wins(answers, "422 idempotency_conflict");
}

#[tokio::test]
async fn one_of_twenty_payments_of_a_quote_succeeds() {
    let bank = Bank::with(2, &[("a", "EUR", "1000"), ("b", "JPY", "0")]).await;
    bank.put_rates("EUR", &[("JPY", "186.75")], None).await.unwrap();
    let quote = bank.quote("a", "b", "10").await.unwrap();
    let answers = join_all((0..20).map(async |_| bank.pay(&fresh(), &quote.id).await)).await;
    assert_one_wins(answers, "409 quote_used");
    assert_eq!([bank.balance("a").await, bank.balance("b").await], ["990.00", "1867"]);
    bank.assert_sound().await;
}

#[tokio::test]
async fn the_same_postings_from_two_sides_are_booked_once() {
    let bank = Bank::start(2, &[]).await;
    let payout = |n: i64| {
        let merchant = format!("merchant:shop-{}", n % 40);
        posting(&format!("p{n}"), &[("system:clearing", -100), (&merchant, 100)])
    };
    let rising = || bank.post((0..1000).map(payout).collect());
    let falling = || bank.post((0..1000).rev().map(payout).collect());
    let refused = join_all([rising(), falling(), falling(), rising()]).await;
    assert_eq!(refused.concat(), [""; 0]);
    assert_eq!(bank.balance("system:clearing").await, "-1000.00");
    bank.assert_sound().await;
}
