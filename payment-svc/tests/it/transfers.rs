use proto::{common::PageRequest, payment::TransferRequest};

use crate::support::*;

const TWO_USERS: [(&str, &str, &str); 2] = [("a", "SGD", "100"), ("b", "SGD", "0")];

#[tokio::test]
async fn ten_tenths_make_exactly_one() {
    let bank = Bank::with(2, &[("a", "SGD", "1"), ("b", "SGD", "0")]).await;
    for _ in 0..10 {
        assert_eq!(booked(bank.send(transfer(&fresh(), "a", "b", "0.1")).await).amount, "0.10");
    }
    assert_eq!([bank.balance("a").await, bank.balance("b").await], ["0.00", "1.00"]);
    let one_more = bank.send(transfer(&fresh(), "a", "b", "0.01")).await;
    assert_eq!(refused(one_more), "422 insufficient_funds");
}

#[tokio::test]
async fn bad_transfers_move_nothing_and_leave_the_request_id_free() {
    let bank = Bank::with(2, &TWO_USERS).await;
    bank.create("euros", "EUR").await.unwrap();
    let (good, long) = (|| transfer("r", "a", "b", "1"), "x".repeat(37));
    let amount = |amount| transfer("r", "a", "b", amount);
    let cases = [
        (transfer("r", "a", "a", "1"), "400 self_payment"),
        (amount("0"), "400 invalid_amount"),
        (amount("-1"), "400 invalid_amount"),
        (amount("0.001"), "400 invalid_amount"),
        (amount("1.0000000000000001"), "400 invalid_amount"),
        (amount("10000000000000.01"), "400 invalid_amount"),
        (amount("1e2"), "400 invalid_amount"),
        (TransferRequest { currency: "EUR".into(), ..good() }, "422 currency_mismatch"),
        (TransferRequest { currency: "XXX".into(), ..good() }, "400 unknown_currency"),
        (transfer("r", "a", "euros", "1000"), "422 currency_mismatch"),
        (TransferRequest { message: Some("a\0b".into()), ..good() }, "400 invalid_text"),
        (TransferRequest { message: Some("é".repeat(129)), ..good() }, "400 too_long"),
        (transfer("r", &long, "b", "1"), "400 too_long"),
        (transfer("r", "a", &long, "1"), "400 too_long"),
        (transfer(&"r".repeat(256), "a", "b", "1"), "400 too_long"),
        (transfer("", "a", "b", "1"), "400 missing_value"),
        (transfer("r", "a", "nobody", "1000"), "404 unknown_account"),
        (transfer("r", "nobody", "b", "1"), "404 unknown_account"),
        (transfer("r", "system:funding", "b", "1"), "422 reserved_account"),
        (transfer("r", "a", "merchant:shop", "1"), "422 reserved_account"),
    ];
    for (request, expected) in cases {
        assert_eq!(refused(bank.send(request.clone()).await), expected, "{request:?}");
    }
    assert_eq!([bank.balance("a").await, bank.balance("b").await], ["100.00", "0.00"]);
    let longest = TransferRequest { message: Some("é".repeat(128)), ..good() };
    assert!(!bank.send(longest).await.unwrap().replayed);
}

#[tokio::test]
async fn a_request_id_gives_its_first_answer_for_equal_content_only() {
    let bank = Bank::with(2, &TWO_USERS).await;
    let first = booked(bank.send(transfer("r", "a", "b", "5")).await);
    let respelled = TransferRequest {
        message: Some(String::new()),
        currency: "sgd".into(),
        ..transfer("r", "a", "b", "5.000")
    };
    let again = bank.send(respelled).await.unwrap();
    assert_eq!((again.replayed, again.transaction), (true, Some(first)));

    let with_message =
        TransferRequest { message: Some("hi".into()), ..transfer("r", "a", "b", "5") };
    for other in [transfer("r", "a", "b", "6"), transfer("r", "a", "nobody", "5"), with_message] {
        assert_eq!(refused(bank.send(other).await), "422 idempotency_conflict");
    }
    assert_eq!(bank.balance("a").await, "95.00");
}

#[tokio::test]
async fn a_request_id_belongs_to_an_account_or_else_to_the_route() {
    let bank =
        Bank::with(1, &[("a", "SGD", "100"), ("b", "SGD", "0"), ("reversal", "SGD", "9")]).await;
    let from_a = booked(bank.send(transfer("r", "a", "b", "5")).await);
    let from_b = booked(bank.send(transfer("r", "b", "a", "1")).await);
    booked(bank.send(transfer("r", "reversal", "a", "1")).await);
    assert_eq!(refused(bank.deposit("r", "a", "5").await), "422 idempotency_conflict");

    booked(bank.deposit("d", "a", "5").await);
    assert!(!bank.deposit("d", "b", "5").await.unwrap().replayed);
    assert!(bank.deposit("d", "b", "5.00").await.unwrap().replayed);
    assert_eq!(refused(bank.withdraw("d", "b", "5").await), "422 idempotency_conflict");

    booked(bank.reverse("r", &from_a.transaction_id).await);
    let other = bank.reverse("r", &from_b.transaction_id).await;
    assert_eq!(refused(other), "422 idempotency_conflict");
}

#[tokio::test]
async fn insufficient_funds_is_final_for_its_request_id() {
    let bank = Bank::with(2, &TWO_USERS).await;
    let first = testkit::refusal(bank.send(transfer("r", "a", "b", "150")).await);
    assert_eq!(first.code, "insufficient_funds");
    assert_eq!(refused(bank.withdraw("w", "a", "150").await), "422 insufficient_funds");
    booked(bank.deposit("top-up", "a", "100").await);

    let again = testkit::refusal(bank.send(transfer("r", "a", "b", "150")).await);
    assert_eq!((first.replayed, again.replayed, again.detail), (false, true, first.detail));
    assert_eq!(refused(bank.withdraw("w", "a", "150").await), "422 insufficient_funds");
    assert_eq!(refused(bank.send(transfer("r", "a", "b", "1")).await), "422 idempotency_conflict");
    booked(bank.send(transfer("new", "a", "b", "150")).await);
    assert_eq!(bank.balance("a").await, "50.00");
}

#[tokio::test]
async fn a_batch_is_decided_item_by_item_in_order() {
    let bank = Bank::with(1, &TWO_USERS).await;
    let (transfers, expected): (Vec<_>, Vec<_>) = [
        (transfer("early", "b", "a", "10"), "insufficient_funds"),
        (transfer("1", "a", "b", "60"), "ok"),
        (transfer("bad", "a", "b", "x"), "invalid_amount"),
        (transfer("1", "a", "b", "60"), "ok"),
        (transfer("1", "a", "b", "61"), "idempotency_conflict"),
        (transfer("early", "b", "a", "10"), "insufficient_funds"),
        (transfer("late", "b", "a", "10"), "ok"),
    ]
    .into_iter()
    .unzip();
    let results = bank.batch(transfers).await.unwrap();
    assert_eq!(results.iter().map(code_of).collect::<Vec<_>>(), expected);
    assert!(results[3].receipt.as_ref().unwrap().replayed);
    assert_eq!(bank.balance("b").await, "50.00");

    let too_many = vec![transfer("x", "a", "b", "1"); 1001];
    assert_eq!(refused(bank.batch(too_many).await), "400 batch_too_large");
    assert_eq!(bank.batch(Vec::new()).await.unwrap(), []);
}

#[tokio::test]
async fn a_reversal_moves_the_amount_back_once_if_the_recipient_has_it() {
    let bank = Bank::with(1, &TWO_USERS).await;
    let id = booked(bank.send(transfer("r", "a", "b", "30")).await).transaction_id;
    let withdrawal = booked(bank.withdraw("w", "b", "1").await).transaction_id;
    assert_eq!(refused(bank.reverse("1", &id).await), "422 insufficient_funds");
    booked(bank.reverse("2", &withdrawal).await);
    assert_eq!(refused(bank.reverse("1", &id).await), "422 insufficient_funds");

    let back = booked(bank.reverse("3", &id).await);
    assert_eq!([&*back.sender_id, &back.recipient_id, &back.amount], ["b", "a", "30.00"]);
    assert_eq!(back.reverses(), id);
    assert_eq!(booked(bank.reverse("3", &id).await), back);
    assert_eq!(refused(bank.reverse("4", &id).await), "409 already_reversed");
    assert_eq!(refused(bank.reverse("5", &back.transaction_id).await), "422 not_reversible");
    for unknown in [&fresh(), "not-a-uuid", "\0"] {
        assert_eq!(refused(bank.reverse("6", unknown).await), "404 unknown_transaction");
    }
    assert_eq!([bank.balance("a").await, bank.balance("b").await], ["100.00", "0.00"]);
    bank.assert_sound().await;
}

#[tokio::test]
async fn accounts_are_created_once_and_listed() {
    let bank = Bank::with(1, &[("a", "KWD", "1.005"), ("A", "JPY", "7")]).await;
    assert_eq!(refused(bank.create("a", "EUR").await), "409 account_exists");
    for id in ["system:x", "Merchant:x", "", " a", "..", "a\0", &"x".repeat(37)] {
        assert!(refused(bank.create(id, "EUR").await).starts_with("400"), "{id:?}");
    }
    for id in ["nobody", "\0", &"x".repeat(5000)] {
        assert_eq!(refused(bank.account(id, None).await), "404 unknown_account");
        assert_eq!(refused(bank.deposit("d", id, "1").await), "404 unknown_account");
    }
    assert_eq!(refused(bank.deposit("d", "A", "100.5").await), "400 invalid_amount");
    assert_eq!(refused(bank.deposit("d", "system:funding", "1").await), "422 reserved_account");
    assert_eq!(refused(bank.account("system:funding", None).await), "400 currency_needed");

    let (mut listed, mut page) = (Vec::new(), PageRequest { limit: Some(3), cursor: None });
    for _ in 0..2 {
        let list = bank.ledger().list_accounts(page.clone()).await.unwrap().into_inner();
        listed.extend(list.data.iter().map(|one| format!("{} {}", one.id, one.balance)));
        page.cursor = list.next_cursor;
    }
    assert_eq!(listed, ["a 1.005", "system:funding -1.005", "A 7", "system:funding -7"]);
    assert_eq!(page.cursor, None);
}

#[tokio::test]
async fn a_balance_that_would_overflow_is_refused() {
    let bank = Bank::with(1, &TWO_USERS).await;
    bank.sql("update accounts set balance = 9223372036854775800 where id = 'b'").await;
    assert_eq!(refused(bank.send(transfer("r", "a", "b", "1")).await), "422 balance_overflow");
    assert_eq!(bank.balance("a").await, "100.00");
}

#[tokio::test]
async fn the_demo_accounts_are_added_once() {
    let mut bank = Bank::start(2, &[("REMIT_DEMO", "1")]).await;
    booked(bank.send(transfer("r", "1", "2", "500")).await);
    bank.replicas[0].restart().await;
    assert_eq!([bank.balance("1").await, bank.balance("2").await], ["500.00", "500.00"]);
    bank.assert_sound().await;

    let plain = Bank::start(1, &[("REMIT_DEMO", "false"), ("REMIT_RATE_FEED_URL", "")]).await;
    assert_eq!(refused(plain.account("1", None).await), "404 unknown_account");
}

/// Stored ids depend on this. If it changed, a retry across an upgrade would move money again.
#[tokio::test]
async fn ids_and_fingerprints_never_change() {
    let bank = Bank::with(1, &TWO_USERS).await;
    booked(bank.send(transfer("r", "a", "b", "5")).await);
    let select = "select id::text, fingerprint::text from transactions where request_id = 'r'";
    let stored: (String, String) =
        sqlx::query_as(select).fetch_one(&bank.database.pool).await.unwrap();
    assert_eq!(stored.0, "f715fe50-4e0f-811f-9d2b-f5cd9071642d");
    assert_eq!(stored.1, "195cf4cd-d120-850c-9c5e-231cd05a214d");
}
