//! Paying accounts, other currencies, and payments made without a file.

use serde_json::json;

use super::{Office, codes, elements, simple_bank::Bank, text};

#[tokio::test]
async fn pounds_and_yen_are_paid_by_file_and_reconciled() {
    let office = Office::with_two_shops(&[]).await;
    for (currency, amount, parts) in
        [("GBP", "200.00", vec!["198.00"]), ("JPY", "30000", vec!["20000", "9700"])]
    {
        let tiers = json!([{"from": "0", "rate": "0.01"}]);
        let plan = json!({"currency": currency, "effective_from": "2024-01-01", "tiers": tiers});
        office.admin.post("/v1/plans", plan).await.expect(201);
        let details = json!({"currency": currency, "iban": null, "account_number": "31926819", "bank_code": "60-16-13"});
        office.shop(currency, details).await;
        office.order(currency, currency, amount, "2024-03-04").await;
        office.run("2024-03-05").await;

        let mut bank = Bank::new(&format!("BANK/{currency}"), currency);
        let account = json!({
            "currency": currency, "scheme": "domestic", "iban": null, "account_number": "12345678",
            "bank_code": "200000", "statement_account": bank.account, "maximum_payment": "20000",
        });
        let account = office.paying_account(account).await;
        let file = office.file_from(&account, json!({"execution_date": "2027-03-26"})).await;
        assert_eq!([&file["currency"], &file["execution_date"]], [currency, "2027-03-26"]);
        assert_eq!(codes(&file["skipped"]), ["other_currency"; 2]);
        let xml = office.download(&file).await.text();
        assert_eq!(elements(&xml, "InstdAmt"), parts);
        let csv =
            office.admin.get(&format!("/v1/bank-files/{}/csv", text(&file["id"]))).await.text();
        assert!(csv.contains(&format!("31926819,601613,,{},{currency}", parts[0])), "{csv}");

        for transfer in bank.read(&xml).transfers {
            assert_eq!(office.disbursement(currency).await["status"], "sent");
            office.hear(&bank.debit(&transfer)).await;
        }
        office.hear(&bank.statement()).await;
        assert_eq!(office.disbursement(currency).await["status"], "paid");
        let reconciliation = office.reconciliation(&account).await;
        assert_eq!(reconciliation["difference"], reconciliation["items"][0]["amount"]);
    }
    office.expect_owed(["19.99", "99.05"]).await;
}

#[tokio::test]
async fn what_was_paid_another_way_goes_in_no_file_until_it_is_reversed() {
    let office = Office::with_two_shops(&[]).await;
    let account = office.paying_account(json!({})).await;
    let pay = async |key: &str, changes| {
        let request = json!({"method": "processor", "paid_on": "2024-03-06", "note": "history"});
        office.admin.post_once("/v1/external-payments", key, super::merged(request, changes)).await
    };
    let march = json!({"from": "2024-03-01", "to": "2024-03-31"});
    pay("k", json!({})).await.expect(400);
    pay("k", json!({"references": ["NOSUCH"]})).await.expect(404);
    let history = pay("k", march.clone()).await.expect(201);
    assert_eq!((&history["count"], &history["totals"][0]["amount"]), (&json!(2), &json!("119.04")));
    assert_eq!(pay("k", march.clone()).await.expect(201), history);
    assert_eq!(pay("other", march).await.expect(422)["code"], "nothing_to_pay");
    assert_eq!(office.disbursement("ada").await["paid_on"], "2024-03-06");
    office.expect_owed(["0.00", "0.00"]).await;
    assert_eq!(office.balance("system:clearing?currency=EUR").await, "-1.15");

    let reversal = format!("/v1/external-payments/{}/reverse", text(&history["id"]));
    for _ in 0..2 {
        office.admin.post(&reversal, json!({})).await.expect(200);
    }
    office.expect_owed(["19.99", "99.05"]).await;

    let reference = office.disbursement("ada").await["reference"].clone();
    let by_hand = json!({"method": "bank", "references": [reference]});
    let by_hand = pay("by hand", by_hand).await.expect(201);
    let mut bank = Bank::new(super::IBAN, "EUR");
    bank.book_other(-1999, &format!("Payout {}", text(&reference)));
    office.hear(&bank.statement()).await;
    assert_eq!(office.reconciliation(&account).await["difference"], "1000.00");
    let reversal = format!("/v1/external-payments/{}/reverse", text(&by_hand["id"]));
    office.admin.post(&reversal, json!({})).await.expect(409);
    assert_eq!(office.file("rest").await["total"], "99.05");
    office.expect_owed(["0.00", "0.00"]).await;
}

#[tokio::test]
async fn a_debt_holds_payouts_back_until_it_is_offset_or_repaid() {
    let office = Office::with_two_shops(&[]).await;
    let account = office.paying_account(json!({})).await;
    for (order, amount) in [("a1", "10.00"), ("b1", "30.00")] {
        let refund =
            json!({"id": order, "order_id": order, "amount": amount, "created_at": "2024-03-06"});
        office.admin.post("/v1/refunds", refund).await.expect(201);
    }
    office.run("2024-03-07").await;
    assert_eq!(codes(&office.preview(json!({})).await["skipped"]), ["owes_debt"; 2]);

    let offset = json!({
        "method": "offset", "paid_on": "2024-03-07", "note": "kept",
        "references": [office.disbursement("bo").await["reference"]],
    });
    office.admin.post_once("/v1/external-payments", "k", offset).await.expect(201);
    office.run("2024-03-08").await;
    office.expect_owed(["19.99", "69.05"]).await;

    let mut bank = Bank::new(super::IBAN, "EUR");
    bank.book_other(1000, "what we owe");
    office.hear(&bank.statement()).await;
    let entry = office.admin.list("/v1/bank-entries").await.remove(0);
    let path = format!("/v1/bank-entries/{}/explain", text(&entry["id"]));
    let repayment = json!({"kind": "repayment", "merchant_reference": "ada"});
    office.admin.post(&path, repayment).await.expect(200);
    assert_eq!(office.reconciliation(&account).await["unexplained"], "0.00");
    assert_eq!(office.file("k").await["total"], "89.04");
    office.expect_owed(["0.00", "0.00"]).await;
}
