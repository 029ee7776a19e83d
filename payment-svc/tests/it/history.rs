use futures::TryStreamExt;
use proto::{
    common::RecordId,
    payment::{ListHistoryRequest, Transaction},
};

use crate::support::*;

fn request_ids(lines: &[Transaction]) -> Vec<&str> {
    lines.iter().map(|line| line.request_id.as_str()).collect()
}

async fn payments(bank: &Bank, id: &str) -> Answer<Vec<Transaction>> {
    let stream = bank.ledger().stream_payments(RecordId { id: id.into() }).await?.into_inner();
    stream.map_ok(|page| page.data).try_concat().await
}

#[tokio::test]
async fn pages_neither_skip_nor_repeat_while_others_write() {
    let bank = Bank::with(2, &[("a", "SGD", "1000"), ("b", "SGD", "0")]).await;
    let write = async || {
        for _ in 0..30 {
            booked(bank.send(transfer(&fresh(), "a", "b", "1")).await);
        }
    };
    let in_sevens = ListHistoryRequest { limit: Some(7), ..history_of("b") };
    let read = async {
        let mut seen = Vec::new();
        while seen.last().is_none_or(|lines: &Vec<_>| lines.len() < 90) {
            seen.push(bank.pages(in_sevens.clone()).await);
        }
        seen
    };
    let (seen, ..) = tokio::join!(read, write(), write(), write());

    let mut all = bank.history("b").await;
    assert!(seen.iter().all(|lines| all.starts_with(lines)));
    assert!(all.is_sorted_by_key(|line| &line.created_at));
    assert!(all.iter().zip(1..).all(|(line, n)| line.balance_after() == format!("{n}.00")));
    all.reverse();
    assert_eq!(bank.pages(ListHistoryRequest { newest_first: Some(true), ..in_sevens }).await, all);
}

#[tokio::test]
async fn from_and_to_take_whole_days() {
    let bank = Bank::with(1, &[("a", "SGD", "0")]).await;
    let times = ["01 23:59:59.999999", "02 00:00:00", "03 23:59:59.999999", "04 00:00:00"];
    for (n, time) in times.iter().enumerate() {
        let id = booked(bank.deposit(&n.to_string(), "a", "1").await).transaction_id;
        bank.sql(&format!(
            "update entries set at = '2024-05-{time}' where transaction_id = '{id}'"
        ))
        .await;
    }
    let between = |from: &str, to: &str| ListHistoryRequest {
        from: Some(from.into()),
        to: Some(to.into()),
        limit: Some(1),
        ..history_of("a")
    };
    let lines = bank.pages(between("2024-05-02", "2024-05-03")).await;
    assert_eq!(request_ids(&lines), ["1", "2"]);
    assert_eq!(lines[0].balance_after(), "2.00");
    assert_eq!(bank.pages(between("0001-01-01", "9999-12-31")).await.len(), 4);

    let cases = [
        (between("2024-05-03", "2024-05-02"), "400 invalid_range"),
        (between("2024-02-30", "2024-05-02"), "400 invalid_date"),
        (ListHistoryRequest { cursor: Some("x".into()), ..history_of("a") }, "400 invalid_cursor"),
        (history_of("nobody"), "404 unknown_account"),
    ];
    for (request, expected) in cases {
        assert_eq!(refused(bank.ledger().list_history(request).await), expected);
    }
}

#[tokio::test]
async fn history_stays_in_commit_order_when_a_clock_is_behind() {
    let bank = Bank::with(1, &[("a", "SGD", "0")]).await;
    booked(bank.deposit("ahead", "a", "1").await);
    bank.sql(
        "update accounts set last_entry_at = last_entry_at + interval '1 hour';
         update entries set at = at + interval '1 hour';
         update transactions set created_at = created_at + interval '1 hour',
             effective_date = created_at + interval '1 hour';
         update internal_legs set effective_date = (select effective_date from transactions)",
    )
    .await;
    booked(bank.deposit("behind", "a", "1").await);
    assert_eq!(request_ids(&bank.history("a").await), ["ahead", "behind"]);
    bank.assert_sound().await;
}

#[tokio::test]
async fn the_stream_has_every_payment_and_no_deposit() {
    let bank = Bank::with(1, &[("a", "SGD", "5000"), ("b", "SGD", "1"), ("c", "SGD", "1")]).await;
    let transfers: Vec<_> = (0..999).map(|n| transfer(&n.to_string(), "a", "b", "1")).collect();
    let results = bank.batch(transfers).await.unwrap();
    let mut expected: Vec<_> =
        results.into_iter().map(|r| booked(Ok(r.receipt.unwrap()))).collect();
    let withdrawal = booked(bank.withdraw("w", "b", "1").await);
    booked(bank.reverse("undo-w", &withdrawal.transaction_id).await);
    expected.push(booked(bank.reverse("undo-0", &expected[0].transaction_id).await));

    assert_eq!(payments(&bank, "a").await.unwrap(), expected);
    assert_eq!(payments(&bank, "b").await.unwrap(), expected);
    assert_eq!(payments(&bank, "c").await.unwrap(), []);
    assert_eq!(refused(payments(&bank, "nobody").await), "404 unknown_account");
    assert_eq!(refused(payments(&bank, &"x".repeat(37)).await), "400 too_long");
}
