//! What is issued, who is skipped, and how an invoice is corrected.

use jiff::ToSpan;
use platform::input::today;
use serde_json::{Value, json};

use super::{Market, cents, code, company, fields, identity, merged, text};

const FIGURES: &str = "number kind merchant_reference net vat total taken due status";

fn rows(list: &[Value], names: &str) -> Vec<String> {
    list.iter().map(|row| fields(row, names)).collect()
}

#[tokio::test]
async fn each_merchant_gets_one_invoice_once_it_has_its_details() {
    let market = Market::with(&[
        ("refunded", json!({"vat_rate": "0.21", "fee": "10.00"})),
        ("nameless", json!({"vat_category": "reverse_charge", "legal_name": null})),
        ("undecided", json!({})),
        ("overcharged", json!({"vat_category": "exempt", "fee": "-250.00"})),
    ])
    .await;
    let april = market.admin.post("/v1/invoices", json!({"month": "2024-04"})).await;
    assert_eq!(code(&april, 409), "month_not_closed");
    market.admin.post("/v1/invoices", json!({"month": "March"})).await.expect(400);

    let dry_run = json!({"month": "2024-03", "dry_run": true});
    let preview = market.admin.post("/v1/invoices", dry_run).await.expect(200);
    assert!(market.admin.list("/v1/invoices").await.is_empty());
    let issued = market.issue().await;
    assert_eq!(issued, merged(preview, json!({"dry_run": false})));
    assert_eq!(issued["issued"], 3);
    assert_eq!(
        rows(issued["skipped"].as_array().unwrap(), "merchant_reference fields"),
        [r#"nameless ["legal_name","vat_id"]"#, r#"undecided ["vat_rate"]"#,]
    );
    let booked_in_march = market.balance("system:vat?as_of=2024-03-31").await;
    assert_eq!(cents(&issued["totals"][0]["vat"]), booked_in_march);

    market.change_shop("nameless", json!({"legal_name": "N", "vat_id": "de 123 456 789"})).await;
    market.change_shop("undecided", json!({"vat_rate": "0.1"})).await;
    let rest = market.issue().await;
    assert_eq!(fields(&rest, "issued already_issued skipped"), "2 3 []");
    assert_eq!(rest["totals"][0]["late_vat"], "0.10");
    assert_eq!(market.issue().await["issued"], 0);
    assert_eq!(
        rows(&market.admin.list("/v1/invoices?month=2024-03").await, FIGURES),
        [
            "INV-000001 invoice ada 30.95 6.50 37.45 1.15 36.30 open",
            "INV-000002 credit_note refunded -9.05 -1.90 -10.95 -10.95 0.00 paid",
            "INV-000003 invoice overcharged 250.95 0.00 250.95 250.95 0.00 paid",
            "INV-000004 invoice nameless 0.95 0.00 0.95 0.95 0.00 paid",
            "INV-000005 invoice undecided 0.95 0.10 1.05 0.95 0.10 open",
        ]
    );
    assert_eq!(market.balance("system:vat?as_of=2024-03-31").await, booked_in_march);
    assert_eq!(market.balance("system:vat").await, booked_in_march + 10);
    assert_eq!(market.admin.list("/v1/events?type=invoice.issued").await.len(), 5);
    assert_eq!(market.admin.list("/v1/invoices?status=open").await.len(), 2);

    market.admin.post("/v1/runs", json!({"through": "2024-04-02"})).await.expect(200);
    let vat = market.admin.list("/v1/reports/vat?year=2024").await;
    assert_eq!(
        rows(&vat, "month vat_category vat_rate vat_id net vat closed"),
        [
            "2024-03 exempt 0 null 250.95 0.00 true",
            "2024-03 standard 0.1 null 0.95 0.10 true",
            "2024-03 standard 0.21 null 21.90 4.60 true",
            "2024-03 reverse_charge 0 DE123456789 0.95 0.00 true",
            "2024-04 standard 0.21 null 29.05 6.10 false",
        ]
    );
    let first = market.admin.get("/v1/reports/vat?from=2024-03&limit=3").await.expect(200);
    let next =
        format!("/v1/reports/vat?from=2024-03&limit=3&cursor={}", text(&first["next_cursor"]));
    assert_eq!(market.admin.get(&next).await.expect(200)["data"], json!(vat[3..]));

    assert_eq!(market.receivable().await, 3640);
    let later = today().saturating_add(50.days());
    let owed = market.admin.list(&format!("/v1/reports/receivables?as_of={later}")).await;
    assert_eq!(
        rows(&owed, "merchant_reference kind number age amount"),
        [
            "ada invoice INV-000001 31_to_60 36.30",
            "undecided invoice INV-000005 31_to_60 0.10",
            "overcharged debt null over_90 250.00",
        ]
    );
    let at_the_close =
        market.admin.list("/v1/reports/receivables?as_of=2024-03-31&summary=true").await;
    assert_eq!(
        rows(&at_the_close, "kind age amount"),
        ["debt 1_to_30 250.00", "invoice not_due 36.30"]
    );
    assert!(market.admin.list("/v1/reports/receivables?as_of=2024-03-05").await.is_empty());
}

#[tokio::test]
async fn an_invoice_is_frozen_and_is_corrected_by_a_credit_note() {
    let market = Market::with(&[("undecided", json!({}))]).await;
    market.change_shop("undecided", json!({"vat_rate": "0.1"})).await;
    market.issue().await;
    let pdf = async || market.admin.get("/v1/invoices/INV-000001/pdf").await.body;
    let as_issued = pdf().await;
    assert!(as_issued.starts_with(b"%PDF"));
    market.change_shop("ada", json!({"legal_name": "Ada S.A.", "vat_rate": "0.04"})).await;
    market.change_shop("undecided", json!({"vat_rate": "0.21"})).await;
    market.set_company(merged(company(), json!({"invoice_prefix": "f24-"}))).await.expect(200);
    market.step("INV-000001", "paid", json!({})).await.expect(200);

    let reason = json!({"reason": "Wrong name"});
    let credit_note = market.step("inv-000001", "cancel", reason.clone()).await.expect(200);
    assert_eq!(
        fields(&credit_note, "number kind total cancels"),
        "F24-000003 credit_note -37.45 INV-000001"
    );
    assert_eq!(market.step("INV-000001", "cancel", reason.clone()).await.expect(200), credit_note);
    assert_eq!(
        code(&market.step("F24-000003", "cancel", reason.clone()).await, 409),
        "is_cancellation"
    );
    assert_eq!(code(&market.step("INV-000001", "paid", json!({})).await, 409), "invoice_cancelled");
    assert_eq!(
        fields(&market.invoice("INV-000001").await, "status cancelled_by"),
        "cancelled F24-000003"
    );
    assert_eq!(pdf().await, as_issued);
    market.step("INV-000002", "cancel", reason).await.expect(200);
    assert_eq!(market.receivable().await, 0);

    assert_eq!(market.issue().await["issued"], 2);
    let again = "legal_name vat outstanding status replaces";
    assert_eq!(
        fields(&market.invoice("F24-000005").await, again),
        "Ada S.A. 6.50 0.00 paid INV-000001"
    );
    assert_eq!(
        fields(&market.invoice("F24-000006").await, again),
        "Shop S.L. 0.20 0.20 open INV-000002"
    );
    let all = market.admin.list("/v1/invoices").await;
    let vat: i64 = all.iter().map(|invoice| cents(&invoice["vat"])).sum();
    assert_eq!((market.balance("system:vat").await, market.receivable().await), (vat, 20));

    let database = market.database("disbursement-svc");
    for (change, undoing, complaint) in [
        ("taken = taken + 1", "taken = taken - 1", "F24-000006 differs from what was booked"),
        ("sequence = 7", "sequence = 6", "F24-000006 follows a gap"),
    ] {
        let update = async |set: &str| {
            let update = format!("update invoices set {set} where number = 'F24-000006'");
            sqlx::query(sqlx::AssertSqlSafe(update)).execute(&database).await.unwrap();
        };
        update(change).await;
        let verification = market.admin.settled_verify().await.to_string();
        assert!(verification.contains(complaint), "{verification}");
        update(undoing).await;
    }
}

#[tokio::test]
async fn the_company_is_checked_and_audited() {
    let market = Market(crate::stack(&[]).await);
    assert_eq!(code(&market.admin.get("/v1/company").await, 404), "no_company");
    for (wrong, expected) in [
        (json!({"vat_id": "B12345674"}), "invalid_vat_id"),
        (json!({"vat_id": null}), "missing_value"),
        (json!({"country": "ZZ"}), "invalid_country"),
        (json!({"invoice_prefix": "2024"}), "invalid_invoice_prefix"),
        (json!({"invoice_prefix": "../"}), "invalid_invoice_prefix"),
        (json!({"name": "a\nb"}), "invalid_text"),
    ] {
        assert_eq!(code(&market.set_company(merged(company(), wrong)).await, 400), expected);
    }
    let stored = market.set_company(company()).await.expect(200);
    assert_eq!(fields(&stored, "payment_days invoice_prefix"), "14 INV-");
    assert_eq!(market.set_company(stored.clone()).await.expect(200), stored);
    assert_eq!(market.admin.get("/v1/company").await.expect(200), stored);
    let entries = market.admin.list("/v1/audit/log?action=company.changed").await;
    assert_eq!((entries.len(), text(&entries[0]["after"]["iban"])), (1, "ES91…1332"));
}

#[tokio::test]
async fn the_checklist_counts_what_is_left_to_invoice_and_a_restore_stops_invoicing() {
    let market = Market(crate::stack(&[]).await);
    market.set_company(company()).await.expect(200);
    let last_day = today().first_of_month().yesterday().unwrap();
    let (first_day, month) = (last_day.first_of_month(), last_day.strftime("%Y-%m").to_string());
    for reference in ["ada", "bo"] {
        let shop = json!({
            "reference": reference, "live_on": first_day, "disbursement_frequency": "DAILY",
            "minimum_monthly_fee": "0", "vat_rate": "0.21",
        });
        market.admin.post("/v1/merchants", merged(shop, identity())).await.expect(201);
        let order = json!({
            "id": reference, "merchant_reference": reference, "amount": "100.00",
            "created_at": first_day,
        });
        market.admin.post("/v1/orders", order).await.expect(201);
    }
    market.admin.post("/v1/runs", json!({"through": last_day})).await.expect(200);
    market.assert_verified().await;
    let close = format!("/v1/periods/{month}/close");
    market.admin.post(&close, json!({"confirm": true})).await.expect(200);

    let missing =
        async || market.admin.get("/v1/checklist").await.expect(200)["missing_invoices"].take();
    assert_eq!(missing().await, 2);
    market.admin.post("/v1/invoices", json!({"month": month})).await.expect(200);
    assert_eq!(missing().await, 0);
    market.step("INV-000001", "cancel", json!({"reason": "Wrong street"})).await.expect(200);
    assert_eq!(missing().await, 1);

    let database = market.database("disbursement-svc");
    sqlx::query("delete from restore_guard").execute(&database).await.unwrap();
    let invoice = async || market.admin.post("/v1/invoices", json!({"month": month})).await;
    assert_eq!(invoice().await.expect(409)["code"], "restored");
    market.admin.post("/v1/audit/confirm-restore", json!({})).await.expect(200);
    assert_eq!(invoice().await.expect(200)["issued"], 1);
}
