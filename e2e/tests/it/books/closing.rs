//! What a close books, what stops it, and reopening.

use serde_json::{Value, json};
use testkit::{Signal, Stack, eventually};

use super::{Books, IBAN, fields, minor, statement_with_a_fee, text};

const BOOKINGS: &str = "accrued_sales accrued_commission accrued_minimum_fees in_transit receivable_fees receivable_vat";

fn bookings(change: &Value) -> String {
    fields(&change["bookings"][0], BOOKINGS).join(" ")
}

fn open_codes(answer: &Value) -> Vec<&str> {
    answer["open"].as_array().unwrap().iter().map(|item| text(&item["code"])).collect()
}

/// `billed` has a recorded minimum fee and VAT, and `leaver` a fee that no payout takes.
async fn two_months() -> Books {
    let books = Books::new().await;
    books
        .shop("billed", "2024-03-01", json!({"minimum_monthly_fee": 30, "vat_rate": "0.21"}))
        .await;
    let leaver =
        json!({"minimum_monthly_fee": 10, "minimum_fee_mode": "deduct", "ends_on": "2024-03-20"});
    books.shop("leaver", "2024-03-01", leaver).await;
    books.order("billed", "50.00", "2024-03-04").await;
    books.order("billed", "200.00", "2024-03-31").await;
    books.order("billed", "52.63", "2024-04-10").await;
    let refund = json!({"id": "r", "order_id": "billed-2024-03-04", "amount": 5, "created_at": "2024-03-31"});
    books.admin.post("/v1/refunds", refund).await.expect(201);
    books
}

#[tokio::test]
async fn decembers_revenue_and_accrual_are_the_commission_on_its_orders() {
    let books = Books::new().await;
    let mut commission = 0;
    // By 20 January the first has been paid for all of December, and the second has not.
    for (shop, payout_day) in [("early", 15), ("late", 28)] {
        let terms = json!({
            "disbursement_frequency": "MONTHLY", "payout_day": payout_day, "payout_delay_days": 5,
        });
        books.shop(shop, "2024-11-01", terms).await;
        for (amount, day) in [
            ("100.00", "2024-11-25"),
            ("200.00", "2024-12-03"),
            ("40.00", "2024-12-12"),
            ("1000.00", "2024-12-31"),
            ("70.00", "2025-01-02"),
        ] {
            books.order(shop, amount, day).await;
        }
        commission += 190 + 40 + 850;
    }
    books.run("2025-01-20").await;
    assert_eq!(books.close("2024-12").await["months"], 2);

    let december = books.rows("/v1/journal?from=2024-12-01&to=2024-12-31").await;
    let earned = |account: &str| -> i64 {
        let legs = december.iter().filter(|leg| leg["account"] == account);
        legs.map(|leg| minor(&leg["credit"]) - minor(&leg["debit"])).sum()
    };
    assert_eq!(earned("system:revenue"), 95 + 190 + 95 + 190 + 40);
    assert_eq!(earned("system:revenue") + earned("system:accrued"), commission);
    assert_eq!(books.balance("upcoming", "2024-12-31").await, 204_000 - 1740);
    for account in ["accrued", "upcoming"] {
        assert_eq!(books.balance(account, "2025-01-01").await, 0);
    }
    let revenue = books.rows("/v1/reports/revenue?year=2024").await;
    let revenue = revenue.iter().find(|row| row["month"] == "2024-12").unwrap();
    assert_eq!(fields(revenue, "by_payout_date by_order_date"), ["6.10", "21.60"]);
    books.expect_verified().await;
}

#[tokio::test]
async fn fees_and_vat_become_receivable_and_a_reopening_undoes_it() {
    let books = two_months().await;
    books.run("2024-03-31").await;
    // The minimum fees are 30.00 - 0.48 - 1.90 and 10.00, whether or not they are assessed yet.
    let march = "195.00 1.90 37.62 0.00 0.00 0.00";
    let preview = books.period("2024-03", "close", json!({"dry_run": true})).await.expect(200);
    assert_eq!((bookings(&preview).as_str(), text(&preview["status"])), (march, "open"));
    assert!(books.rows("/v1/periods").await.is_empty());
    books.run("2024-04-30").await;
    assert_eq!(bookings(&books.close("2024-03").await), march);
    assert_eq!(books.balance("accrued", "2024-03-31").await, 190 + 3762);

    let before = books.trial_balance("2024-05-01").await;
    // April's charges are 1.90 + 0.50 + 27.62. At 21% that is 6.30, of which payouts took 0.50.
    let april = "0.00 0.00 29.50 0.00 37.62 5.80";
    for _repeat in 0..2 {
        assert_eq!(bookings(&books.close("2024-04").await), april);
    }
    assert_eq!(books.balance("receivable", "2024-04-30").await, -(3762 + 580));
    assert_eq!(books.balance("vat", "2024-04-30").await, 10 + 630);
    let closed = books.trial_balance("2024-04-30").await;
    books.expect_verified().await;

    let reopen = async |month| books.period(month, "reopen", json!({})).await;
    assert_eq!(reopen("2024-03").await.expect(409)["code"], "later_month_closed");
    assert_eq!(reopen("2024-06").await.expect(409)["code"], "month_open");
    for _repeat in 0..2 {
        assert_eq!(reopen("2024-04").await.expect(200)["status"], "open");
    }
    assert_eq!(books.trial_balance("2024-04-30").await, before);
    assert_eq!(books.rows("/v1/periods").await.len(), 1);
    assert_eq!(bookings(&books.close("2024-04").await), april);
    assert_eq!(books.trial_balance("2024-04-30").await, closed);

    // The leaver's fee is invoiced, so a last payout does not take it as well.
    books.adjust("leaver", "goodwill", "25.00", "2024-05-02").await;
    books.run("2024-05-03").await;
    let payouts = books.rows("/v1/disbursements?merchant_reference=leaver").await;
    assert_eq!(payouts[0]["amount"], "25.00");
    books.expect_verified().await;
    let log = books.admin.list("/v1/audit/log").await;
    let actions = log.iter().map(|entry| text(&entry["action"]));
    let actions: Vec<_> = actions.filter_map(|action| action.strip_prefix("period.")).collect();
    assert_eq!(actions, ["closed", "closed", "reopened", "closed"]);
    let events = books.admin.list("/v1/events").await;
    let closed = events.iter().filter(|event| event["type"] == "period.closed");
    let months: Vec<_> = closed.map(|event| text(&event["data"]["month"])).collect();
    assert_eq!(months, ["2024-03", "2024-04", "2024-04"]);
}

#[tokio::test]
async fn a_close_lists_what_is_open() {
    let books = two_months().await;
    books.paying_account().await;
    books.admin.import("bank-statements", "", statement_with_a_fee("2024-03-06")).await.expect(200);
    let close = async |month: &str, body| books.period(month, "close", body).await;
    let preview = close("2024-03", json!({"dry_run": true})).await.expect(200);
    assert_eq!(open_codes(&preview), ["merchants_not_run", "unmatched_bank_entries"]);
    let refused = close("2024-03", json!({"confirm": true})).await.expect(409);
    assert_eq!(open_codes(&refused), ["merchants_not_run"]);
    assert!(text(&refused["detail"]).contains("through 2024-03-31 for billed, leaver"));
    close("2024-13", json!({})).await.expect(400);

    books.run("2024-05-31").await;
    assert_eq!(
        open_codes(&close("2024-03", json!({})).await.expect(409)),
        ["unmatched_bank_entries"]
    );
    let closed = close("2024-03", json!({"confirm": true})).await.expect(200);
    assert_eq!(closed["confirmed"][0]["count"], 1);
    assert_eq!(open_codes(&close("2024-05", json!({})).await.expect(409)), ["earlier_month_open"]);
    let this_month = platform::input::today().strftime("%Y-%m").to_string();
    assert!(
        open_codes(&close(&this_month, json!({})).await.expect(409)).contains(&"month_not_ended")
    );

    let database = books.database("disbursement-svc");
    for (change, undo) in [
        (
            "update period_charges set net_taken = net_taken + 1",
            "update period_charges set net_taken = net_taken - 1",
        ),
        (
            "update period_totals set unsent = unsent + 1",
            "update period_totals set unsent = unsent - 1",
        ),
        ("update period_totals set in_transit = 1", "update period_totals set in_transit = 0"),
        (
            "update recorded_fees set amount = amount + 1",
            "update recorded_fees set amount = amount - 1",
        ),
    ] {
        sqlx::query(change).execute(&database).await.unwrap();
        let refused = close("2024-04", json!({})).await.expect(409);
        assert_eq!(open_codes(&refused), ["verify_failed"], "{change}");
        for check in ["closed_months_are_unchanged", "disbursement_records_are_as_sealed"] {
            let is_in_a_closed_month = !change.contains("recorded_fees");
            let check = if is_in_a_closed_month { check } else { "monthly_totals_agree" };
            assert!(text(&refused["detail"]).contains(check), "{change}: {refused}");
        }
        sqlx::query(undo).execute(&database).await.unwrap();
    }
    books.close("2024-04").await;
}

#[tokio::test]
async fn a_waiting_approval_stops_the_close_of_its_month_unless_confirmed() {
    let books = Books(Stack::start(crate::REMIT, &[], &[("REMIT_APPROVALS", "journal")]).await);
    let legs = json!([
        {"account": "system:bank", "debit": "5.00"},
        {"account": "system:opening", "credit": "5.00"},
    ]);
    let entry = json!({"date": "2024-04-02", "currency": "EUR", "reason": "Opening", "legs": legs});
    books.admin.post_once("/v1/journal", "entry", entry).await.expect(202);
    books.close("2024-03").await;
    let refused = books.period("2024-04", "close", json!({})).await.expect(409);
    assert_eq!(open_codes(&refused), ["waiting_approvals"]);
    books.period("2024-04", "close", json!({"confirm": true})).await.expect(200);
}

#[tokio::test]
async fn a_payment_that_the_bank_had_not_made_is_in_transit() {
    let books = Books::new().await;
    books.shop("ada", "2024-03-01", json!({})).await;
    books.order("ada", "100.00", "2024-03-04").await;
    books.run("2024-03-31").await;
    let file =
        json!({"from": "2024-03-01", "to": "2024-03-31", "debtor_name": "R", "debtor_iban": IBAN});
    let file = books.admin.post_once("/v1/bank-files", "file", file).await.expect(201);
    let paid = format!("/v1/bank-files/{}/paid", text(&file["id"]));
    books.admin.post(&paid, json!({})).await.expect(200);
    books.expect_verified().await;
    // A file is always made today, so only the databases can say that it was made in March.
    let made_in_march = "update payment_attempts set sent_on = '2024-03-29';
        update postings set effective_date = '2024-03-29', booked_on = '2024-03-29'
        where kind = 'payment_sent'";
    sqlx::raw_sql(made_in_march).execute(&books.database("disbursement-svc")).await.unwrap();
    let booked_in_march = "update transactions set effective_date = '2024-03-29'
        where effective_date > '2024-03-29';
        update internal_legs set effective_date = '2024-03-29' where effective_date > '2024-03-29'";
    sqlx::raw_sql(booked_in_march).execute(&books.database("payment-svc")).await.unwrap();

    for (database, table) in [
        ("disbursement", "payment_attempts"),
        ("disbursement", "postings"),
        ("payment", "transactions"),
        ("payment", "internal_legs"),
    ] {
        let repair = json!({"database": database, "table": table, "reason": "made in March"});
        let reply = books.admin.post("/v1/audit/repairs", repair).await;
        assert!(reply.status < 300, "{}", reply.text());
    }

    assert_eq!(books.close("2024-03").await["bookings"][0]["in_transit"], "99.05");
    for (day, bank, in_transit) in
        [("2024-03-30", 9905, 0), ("2024-03-31", 0, 9905), ("2024-04-01", 9905, 0)]
    {
        assert_eq!(books.balance("bank", day).await, bank, "{day}");
        assert_eq!(books.balance("in_transit", day).await, in_transit, "{day}");
    }
    let legs = books.rows("/v1/journal").await;
    let at_bank = legs.iter().filter(|leg| leg["account"] == "system:bank");
    assert_eq!(at_bank.map(|leg| text(&leg["category"])).collect::<Vec<_>>(), [IBAN; 3]);
}

#[tokio::test]
async fn a_close_that_is_killed_is_not_made_or_else_ends_by_itself() {
    let books = two_months().await;
    books.run("2024-04-30").await;
    for is_committed in [false, true] {
        let gate = books.hold_up_closes().await;
        let close = books.admin.request("POST", "/v1/periods/2024-04/close").try_send();
        let kill = async {
            books.until_a_close_is_held_up().await;
            if is_committed {
                books.signal("payment-svc", Signal::SIGSTOP);
                gate.rollback().await.unwrap();
                let listed = async || books.rows("/v1/periods").await.pop();
                assert_eq!(eventually("the commit", listed).await["status"], "closing");
                books.kill("disbursement-svc").await;
                books.kill("payment-svc").await;
            } else {
                books.kill("disbursement-svc").await;
                gate.rollback().await.unwrap();
            }
        };
        let (answer, ()) = tokio::join!(close, kill);
        assert_eq!(answer.unwrap().status, 503);
        books.until_ready().await;
        assert_eq!(books.rows("/v1/periods").await.len(), if is_committed { 2 } else { 0 });
    }
    let is_closed =
        async || (books.rows("/v1/periods").await[1]["status"] == "closed").then_some(());
    eventually("the close to end", is_closed).await;
    assert_eq!(books.balance("receivable", "2024-04-30").await, -(3762 + 580));
    books.expect_verified().await;
}

impl Books {
    /// Until it ends, a close stops when it has read all its figures and is about to store them.
    pub(super) async fn hold_up_closes(&self) -> sqlx::PgTransaction<'static> {
        let mut gate = self.database("disbursement-svc").begin().await.unwrap();
        sqlx::query("lock table period_totals in share mode").execute(&mut *gate).await.unwrap();
        gate
    }

    pub(super) async fn until_a_close_is_held_up(&self) {
        self.until_locked_out("insert into period_totals%").await;
    }

    /// Until a statement like `pattern` waits for a lock.
    pub(super) async fn until_locked_out(&self, pattern: &str) {
        let database = self.database("disbursement-svc");
        let waiting = "select pid from pg_stat_activity
            where datname = current_database() and wait_event_type = 'Lock' and query like $1";
        let found =
            async || sqlx::query(waiting).bind(pattern).fetch_optional(&database).await.unwrap();
        eventually(pattern, found).await;
    }
}
