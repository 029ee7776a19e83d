//! What comes for a month that is closed, or that is being closed.

use platform::identity::{Caller, DISBURSEMENT_SVC};
use proto::payment::{SetLockRequest, closed_months_client::ClosedMonthsClient};
use serde_json::{Value, json};

use super::{Books, fields, statement_with_a_fee, text};

async fn march() -> Books {
    let books = Books::new().await;
    books.paying_account().await;
    books.shop("ada", "2024-03-01", json!({"vat_rate": "0.21", "minimum_monthly_fee": 5})).await;
    books.order("ada", "100.00", "2024-03-04").await;
    books.run("2024-03-31").await;
    books
}

async fn late_order(books: &Books) {
    books.order("ada", "80.00", "2024-03-10").await;
    books.run("2024-04-01").await;
}

async fn backdated_adjustment(books: &Books) {
    books.adjust("ada", "fee", "-3.00", "2024-03-12").await;
    books.run("2024-04-02").await;
}

async fn backfilled_merchant(books: &Books) {
    let terms = json!({"minimum_monthly_fee": 20, "reserve_rate": "0.1", "reserve_days": 3});
    books.shop("bo", "2024-02-01", terms).await;
    books.order("bo", "400.00", "2024-03-15").await;
    books.run("2024-03-31").await;
}

async fn old_statement(books: &Books) {
    books.admin.import("bank-statements", "", statement_with_a_fee("2024-03-06")).await.expect(200);
    let entry = books.rows("/v1/bank-entries").await.remove(0);
    let explain = format!("/v1/bank-entries/{}/explain", text(&entry["id"]));
    books.admin.post(&explain, json!({"kind": "bank_charge"})).await.expect(200);
}

/// The messages of what was moved to 1 April, from their last bracket on.
async fn moved(books: &Books) -> Vec<String> {
    let legs = books.rows("/v1/journal?from=2024-04-01&to=2024-04-01").await;
    let notes = legs.iter().filter_map(|leg| text(&leg["message"]).split_once(" (for "));
    let mut notes: Vec<String> = notes.map(|(_, note)| note.to_owned()).collect();
    notes.sort();
    notes.dedup();
    notes
}

async fn expect_moved_and_april_to_close(books: &Books, march: &[String]) {
    books.expect_verified().await;
    assert_eq!(books.everything_of("2024-03").await, march);
    let days = ["2024-03-06", "2024-03-16", "2024-03-19"];
    assert_eq!(moved(books).await, days.map(|day| format!("{day}, in a closed month)")));

    let report = books.admin.get("/v1/reports/reconciliation?as_of=2024-03-31").await.expect(200);
    assert_eq!(fields(&report, "book_balance unexplained"), ["0.00", "0.00"]);
    assert_eq!(fields(&report["items"][1], "kind amount"), ["closed_month", "-2.00"]);

    books.run("2024-04-30").await;
    // March's minimum fees, and February's of the backfilled merchant.
    assert_eq!(books.close("2024-04").await["bookings"][0]["receivable_fees"], "39.89");
    books.expect_verified().await;
    assert_eq!(books.everything_of("2024-03").await, march);
}

#[tokio::test]
async fn nothing_that_comes_after_a_close_changes_its_month() {
    let books = march().await;
    books.close("2024-03").await;
    let march = books.everything_of("2024-03").await;
    let unchanged = async |by: &str| {
        books.expect_verified().await;
        assert_eq!(books.everything_of("2024-03").await, march, "{by}");
    };
    late_order(&books).await;
    unchanged("a late order").await;
    backdated_adjustment(&books).await;
    unchanged("a backdated adjustment").await;
    backfilled_merchant(&books).await;
    unchanged("a backfilled merchant").await;
    old_statement(&books).await;
    expect_moved_and_april_to_close(&books, &march).await;
}

#[tokio::test]
async fn nothing_that_races_a_close_changes_its_month() {
    let books = march().await;
    let gate = books.hold_up_closes().await;
    let close = async {
        books.close("2024-03").await;
        books.everything_of("2024-03").await
    };
    let latecomers = async {
        books.until_a_close_is_held_up().await;
        let let_go = async {
            books.until_locked_out("%pg_advisory_xact_lock_shared%").await;
            gate.rollback().await.unwrap();
        };
        tokio::join!(
            late_order(&books),
            backdated_adjustment(&books),
            async {
                let shop =
                    json!({"minimum_monthly_fee": 20, "reserve_rate": "0.1", "reserve_days": 3});
                books.shop("bo", "2024-03-01", shop).await;
                books.order("bo", "400.00", "2024-03-15").await;
                books.run("2024-03-31").await;
            },
            old_statement(&books),
            let_go,
        );
    };
    let (march, ()) = tokio::join!(close, latecomers);
    books.run("2024-04-30").await;
    books.expect_verified().await;
    assert_eq!(books.everything_of("2024-03").await, march);
    assert!(!march[0].contains("merchant:bo") && !march[0].contains("system:expenses"));
    assert_eq!(books.balance("expenses", "2024-04-01").await, -200);
    books.close("2024-04").await;
    assert_eq!(books.balance("clearing", "2024-04-30").await, -58_000);
}

#[tokio::test]
async fn the_ledger_itself_moves_an_entry_and_knows_its_retry() {
    let books = march().await;
    let enter = async |key: &str| {
        let legs = json!([
            {"account": "system:bank", "debit": "500.00"},
            {"account": "system:opening", "credit": "500.00"},
        ]);
        let entry = json!({"date": "2024-03-01", "currency": "EUR", "reason": key, "legs": legs});
        let reply = books.admin.post_once("/v1/journal", key, entry).await;
        (reply.expect(201)["message"].take(), reply.header("idempotent-replayed").is_some())
    };
    assert_eq!(enter("before").await, (Value::from("before"), false));
    books.close("2024-03").await;
    let march = books.everything_of("2024-03").await;

    // A reopening that was decided before this close, and only arrives now.
    let channel = books.channel("payment-svc", Caller::service(DISBURSEMENT_SVC));
    let decided_at = "2024-01-01T00:00:00Z".to_owned();
    let stale = SetLockRequest { closed_through: None, is_reopening: true, decided_at };
    let lock = ClosedMonthsClient::new(channel).set_lock(stale).await.unwrap();
    assert_eq!(lock.get_ref().closed_through(), "2024-03-31");

    assert_eq!(enter("before").await, (Value::from("before"), true));
    let note = Value::from("after (for 2024-03-01, in a closed month)");
    assert_eq!(enter("after").await, (note.clone(), false));
    assert_eq!(books.everything_of("2024-03").await, march);
    books.period("2024-03", "reopen", json!({})).await.expect(200);
    assert_eq!(enter("after").await, (note, true));
    assert_eq!(books.balance("opening", "2024-03-31").await, 50_000);
    assert_eq!(books.balance("opening", "2024-04-01").await, 100_000);
    books.expect_verified().await;
}
