//! Contracts and adjustments by file, and taking a file back.

use serde_json::json;

use super::{
    assert_books_agree,
    cases::{case_file, stack_with_shops},
    fields, import, import_with, outcome, problems, run_through, void,
};

const ORDERS: &str = "id,merchant_reference,amount,created_at\n\
    V-1,other,10.00,2026-05-01\nV-2,other,20.00,2026-05-01\n";
const REFUNDS: &str = "id,order_id,amount,created_at\nR-1,A-1,5.00,2026-04-16\n";
const ADJUSTMENTS: &str = "id;merchant_reference;kind;amount;reason;date;order_id\n\
    J-1;shop;Chargeback;-13,00;Card was stolen;16.04.2026;A-2\n\
    J-2;shop;Opening balance;1.200,50;From the old system;16.04.2026;\n\
    J-3;shop;goodwill;-1,00;Wrong sign;16.04.2026;\n";

#[tokio::test]
async fn a_file_sets_the_terms_of_a_contract_and_makes_adjustments() {
    let stack = stack_with_shops().await;
    let terms = "Reference;Disbursement frequency;Payout day;Reserve rate;Reserve days;VAT rate;Ends on\n\
        other;monthly;31;10 %;90;0,21;30.04.2026\nshop;weekly;8;;;;\n";
    let sent = import_with(&stack, "merchants", "update=true", terms).await;
    assert_eq!(fields(&problems(&stack, &sent).await, &["line", "code"]), ["3 invalid_payout_day"]);
    let merchant = stack.admin.get("/v1/merchants/other").await.expect(200);
    let names = ["payout_day", "reserve_rate", "reserve_days", "vat_rate", "ends_on"];
    assert_eq!(fields(&[merchant], &names), ["31 0.1 90 0.21 2026-04-30"]);
    let late = problems(&stack, &import(&stack, "orders", ORDERS).await).await;
    assert_eq!(fields(&late, &["code"]), ["merchant_ended"; 2]);

    let sent = import(&stack, "adjustments", ADJUSTMENTS).await;
    assert_eq!(outcome(&sent), [2, 0, 1, 0]);
    let totals = sent["totals"].as_array().unwrap();
    assert_eq!(fields(totals, &["chargebacks", "adjustments"]), ["13.00 1200.50"]);
    assert_eq!(outcome(&import(&stack, "adjustments", ADJUSTMENTS).await), [0, 2, 1, 0]);
    assert_eq!(stack.admin.list("/v1/events?type=adjustment.created").await.len(), 2);

    run_through(&stack, "2026-04-17").await;
    let paid = stack.admin.list("/v1/disbursements?from=2026-04-17").await;
    assert_eq!(fields(&paid, &["adjustments"]), ["1187.50"]);
    assert_eq!(void(&stack, &sent, "confirm=true").await.expect(409)["code"], "corrections_paid");
    assert_books_agree(&stack).await;
}

#[tokio::test]
async fn a_void_needs_confirm_while_a_later_import_relies_on_its_rows() {
    let stack = stack_with_shops().await;
    let without_ids = "merchant_reference,amount,created_at\nother,3.00,2026-05-02\n";
    for (kind, file) in [
        ("orders", ORDERS),
        ("refunds", REFUNDS),
        ("adjustments", ADJUSTMENTS),
        ("orders", without_ids),
    ] {
        let first = import(&stack, kind, file).await;
        import_with(&stack, kind, "dry_run=true", file).await;
        void(&stack, &first, "").await.expect(200);

        let first = import(&stack, kind, file).await;
        let later = import(&stack, kind, file).await;
        let refusal = void(&stack, &first, "").await.expect(409);
        assert_eq!(refusal["code"], "confirmation_needed", "{kind}");
        assert!(refusal["detail"].as_str().unwrap().contains(later["id"].as_str().unwrap()));
        void(&stack, &later, "").await.expect(200);
        void(&stack, &first, "").await.expect(200);

        let first = import(&stack, kind, file).await;
        assert_eq!(first["duplicates"], 0, "{kind}");
        import(&stack, kind, file).await;
        void(&stack, &first, "confirm=true").await.expect(200);
    }
    for (list, stored) in [("orders", 2), ("refunds", 0), ("adjustments", 0)] {
        assert_eq!(stack.admin.list(&format!("/v1/{list}")).await.len(), stored, "{list}");
    }
    assert_books_agree(&stack).await;
}

#[tokio::test]
async fn a_void_leaves_cancelled_orders_and_is_refused_for_what_others_corrected() {
    let stack = stack_with_shops().await;
    let reason = json!({"reason": "A mistake"});
    let orders = import(&stack, "orders", ORDERS).await;
    stack.admin.post("/v1/orders/V-1/cancel", reason.clone()).await.expect(200);
    void(&stack, &orders, "").await.expect(200);
    assert_books_agree(&stack).await;
    let orders = import(&stack, "orders", ORDERS).await;
    assert_eq!(outcome(&orders), [1, 1, 0, 0]);
    assert_eq!(stack.admin.get("/v1/orders/V-1").await.expect(200)["cancelled"], true);

    let fee = json!({
        "id": "F-1", "merchant_reference": "other", "kind": "fee", "amount": "-1.00",
        "reason": "Handling", "order_id": "V-2",
    });
    stack.admin.post("/v1/adjustments", fee).await.expect(201);
    assert_eq!(void(&stack, &orders, "confirm=true").await.expect(409)["code"], "orders_refunded");

    let refunds = import(&stack, "refunds", REFUNDS).await;
    stack.admin.post("/v1/refunds/R-1/reversal", reason).await.expect(200);
    assert_eq!(void(&stack, &refunds, "").await.expect(409)["code"], "corrections_reversed");

    // An export's own refunds and chargebacks go with it.
    for profile in ["shopify", "stripe-balance"] {
        let options = format!("profile={profile}&merchant=shop");
        let file = case_file(&format!("{profile}.csv"));
        void(&stack, &import_with(&stack, "orders", &options, file).await, "").await.expect(200);
    }
    assert_eq!(fields(&stack.admin.list("/v1/refunds").await, &["id"]), ["R-1"]);
    run_through(&stack, "2026-05-02").await;
    let paid = stack.admin.list("/v1/disbursements?merchant_reference=other").await;
    assert_eq!(fields(&paid, &["gross"]), ["20.00"]);
    assert_books_agree(&stack).await;
}

#[tokio::test]
async fn large_files_of_corrections_are_stored_whole_and_make_no_event_for_each_row() {
    let stack = stack_with_shops().await;
    let file = |header: &str, row: fn(usize) -> String| {
        (0..2100).fold(format!("{header}\n"), |file, n| file + &row(n) + "\n")
    };
    let order = |n: usize| format!("o{n},shop,10.00,2026-04-15");
    import(&stack, "orders", file("id,merchant_reference,amount,created_at", order)).await;
    // Rows a thousand apart name one order, so each batch must see those before it.
    let refund = |n: usize| format!("r{n},o{},4.00,2026-04-16", n % 1000);
    let sent = import(&stack, "refunds", file("id,order_id,amount,created_at", refund)).await;
    assert_eq!(outcome(&sent), [2000, 0, 100, 0]);

    // The reason has what JSON escapes, since verify makes each checksum again from that.
    let reason_and_rest = |n: usize| {
        format!("a{n},shop,\"\"\"Lost\"\" \\ é/\t😀\n.\",chargeback,-3.00,2026-04-16,o{n}")
    };
    let adjustments =
        file("id,merchant_reference,reason,kind,amount,date,order_id", reason_and_rest);
    assert_eq!(outcome(&import(&stack, "adjustments", adjustments).await), [1100, 0, 1000, 0]);
    assert_eq!(stack.admin.list("/v1/events?type=adjustment.created").await.len(), 0);
    assert_books_agree(&stack).await;
}

#[tokio::test]
async fn the_report_by_merchant_has_every_row_however_many_pages_that_takes() {
    let stack = stack_with_shops().await;
    let header = "reference,email,live_on,disbursement_frequency,minimum_monthly_fee\n".to_owned();
    let row = |n| format!("many{n},,2020-01-01,DAILY,1\n");
    import(&stack, "merchants", (0..1010).fold(header, |file, n| file + &row(n))).await;
    run_through(&stack, "2020-02-01").await;

    let whole = stack.admin.get("/v1/reports/merchants").await.expect(200);
    assert_eq!(whole["data"].as_array().unwrap().len(), 1010);
    let paged = stack.admin.list("/v1/reports/merchants?year=2020").await;
    assert_eq!(whole["data"].as_array().unwrap(), &paged);
    let csv = stack.admin.get("/v1/reports/merchants?format=csv").await.text();
    assert_eq!(csv.lines().count(), 1011);
}
