use futures::TryStreamExt;
use proto::{
    common::Empty,
    payment::{Posting, PostingKeys},
};
use testkit::Database;

use crate::support::*;

const SHOP: &str = "merchant:O'Neil & Söhne/Café";

fn payout() -> Posting {
    posting("payout", &[(SHOP, 9900), ("system:clearing", -10000), ("system:revenue", 100)])
}

async fn streamed(bank: &Bank) -> Vec<Posting> {
    let stream = bank.postings().stream_postings(Empty {}).await.unwrap().into_inner();
    stream.map_ok(|page| page.postings).try_concat().await.unwrap()
}

#[tokio::test]
async fn a_posting_is_booked_once_and_shows_in_its_accounts() {
    let bank = Bank::start(1, &[]).await;
    let mut reworded = Posting { message: "other words".into(), ..payout() };
    reworded.legs.reverse();
    let other = posting("payout", &[("system:clearing", -1), (SHOP, 1)]);
    let sent = posting("sent", &[(SHOP, -900), ("system:bank", 900)]);
    assert_eq!(bank.post(vec![payout(), reworded, sent]).await, [""; 0]);
    assert_eq!(bank.post(vec![other, payout()]).await, ["payout idempotency_conflict"]);

    let shouted = "merchant:O'NEIL & SÖHNE/CAFÉ";
    let account = bank.account(shouted, None).await.unwrap();
    assert_eq!([&account.id, &account.balance], [SHOP, "90.00"]);
    let history = bank.history(shouted).await;
    let lines: Vec<_> = (history.iter())
        .map(|line| [&*line.sender_id, &line.recipient_id, &line.amount, line.balance_after()])
        .collect();
    let expected =
        [["system:clearing", SHOP, "99.00", "99.00"], [SHOP, "system:bank", "9.00", "90.00"]];
    assert_eq!(lines, expected);
    assert_eq!(bank.history("system:revenue").await[0].amount, "1.00");
    assert_eq!(refused(bank.reverse("r", &history[0].transaction_id).await), "422 not_reversible");
    bank.assert_sound().await;
}

#[tokio::test]
async fn a_bad_posting_is_refused_alone() {
    let bank = Bank::with(1, &[("user", "EUR", "5")]).await;
    let overdrawn = || posting("overdrawn", &[(SHOP, -1), ("system:bank", 1)]);
    let postings = vec![
        overdrawn(),
        posting("lopsided", &[("system:bank", 1)]),
        posting("zero", &[("system:bank", 0)]),
        posting("twice", &[("system:bank", 1), ("system:bank", -1)]),
        Posting { effective_date: "2023-02-29".into(), ..posting("undated", &[]) },
        posting("user", &[("user", -1), ("system:bank", 1)]),
        posting("huge", &[("system:a", i64::MIN), ("system:b", i64::MAX), ("system:c", 1)]),
        posting("largest", &[("system:a", -i64::MAX), ("system:b", i64::MAX)]),
        posting("overflow", &[("system:a", -1), ("system:b", 1)]),
        payout(),
    ];
    let expected = [
        "overdrawn insufficient_funds",
        "lopsided invalid_posting",
        "zero invalid_posting",
        "twice invalid_posting",
        "undated invalid_date",
        "user invalid_account",
        "huge invalid_posting",
        "overflow balance_overflow",
    ];
    assert_eq!(bank.post(postings).await, expected);
    assert_eq!(bank.post(vec![overdrawn()]).await, [""; 0]);
    assert_eq!(bank.balance(SHOP).await, "98.99");
    bank.assert_sound().await;
}

#[tokio::test]
async fn postings_are_read_back_from_their_legs_in_byte_order() {
    let bank = Bank::start(1, &[]).await;
    let longest = format!("merchant:{}", "é".repeat(100));
    let numbered = |n: i64| posting(&format!("K{n}"), &[(&longest, n), ("system:debt", -n)]);
    let mut all: Vec<_> = (1..=900).map(numbered).collect();
    let yen = Posting {
        currency: "JPY".into(),
        ..posting("é", &[("system:bank", 5), ("system:debt", -5)])
    };
    all.extend([payout(), posting("empty", &[]), yen]);
    assert_eq!(bank.post(all.clone()).await, [""; 0]);
    all.sort_by(|a, b| a.key.cmp(&b.key));
    assert_eq!(streamed(&bank).await, all);
    assert_eq!(bank.account("system:debt", Some("JPY")).await.unwrap().balance, "-5");
    bank.assert_sound().await;

    bank.sql("update internal_legs set change = 9901 where change = 9900").await;
    let mut altered = payout();
    altered.legs[0].change = 9901;
    let keys = ["payout", "unknown", "\0", "empty"].map(String::from).into();
    let found = bank.postings().find_postings(PostingKeys { keys }).await.unwrap().into_inner();
    assert_eq!(found.postings, [posting("empty", &[]), altered.clone()]);
    assert!(streamed(&bank).await.contains(&altered));
}

#[tokio::test]
async fn an_account_may_have_a_leg_for_each_category() {
    let bank = Bank::start(1, &[]).await;
    let legs = [
        (SHOP, 700),
        ("system:clearing", -1000),
        ("system:expenses#bad_debt", 25),
        ("system:expenses#goodwill", -25),
        ("system:reserve", 100),
        ("system:revenue#commission", 250),
        ("system:revenue#minimum_fee", -80),
        ("system:vat", 30),
    ];
    let undated = Posting { effective_date: String::new(), ..posting("undated", &[]) };
    assert_eq!(bank.post(vec![posting("split", &legs), undated]).await, [""; 0]);

    let stored = streamed(&bank).await;
    assert_eq!(stored[0], posting("split", &legs));
    assert!(stored[1].effective_date.as_str() > "2025");
    assert_eq!(bank.history("system:revenue").await[0].change(), "1.70");
    assert_eq!(bank.history("system:expenses").await, []);
    bank.assert_sound().await;
}

#[tokio::test]
async fn postings_stored_without_dates_are_dated_and_take_categories_once() {
    let database = Database::new().await;
    let mut connection = database.pool.acquire().await.unwrap();
    payment_svc::MIGRATIONS.run_direct(Some(2), &mut *connection, false).await.unwrap();
    sqlx::raw_sql(include_str!("undated.sql")).execute(&mut *connection).await.unwrap();
    drop(connection);
    let bank = Bank::on(database, 1, &[]).await;
    let before = streamed(&bank).await;
    assert_eq!(
        [&before[0].effective_date, &before[1].effective_date],
        ["2024-06-04", "2023-01-31"]
    );
    bank.assert_sound().await;

    let split = |commission, minimum_fee| {
        let legs = [
            ("merchant:shop", 9000),
            ("system:clearing", -10000),
            ("system:revenue#commission", commission),
            ("system:revenue#minimum_fee", minimum_fee),
        ];
        posting(&before[1].key, &legs)
    };
    let mut reordered = split(100, 900);
    reordered.legs.reverse();
    let history = bank.history("system:revenue").await;
    assert_eq!(bank.post(vec![reordered.clone(), reordered]).await, [""; 0]);
    assert_eq!(bank.post(vec![split(500, 500)]).await, [""; 0]);

    let described = Posting {
        effective_date: "2023-01-31".into(),
        message: "Disbursement".into(),
        ..split(100, 900)
    };
    assert_eq!(streamed(&bank).await, [before[0].clone(), described]);
    assert_eq!(bank.history("system:revenue").await, history);
    bank.assert_sound().await;
}
