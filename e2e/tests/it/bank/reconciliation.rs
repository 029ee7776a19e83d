//! Statements of several days, and the reconciliation as of any of them.

use serde_json::{Value, json};

use super::{Office, codes, text};

/// How the bank writes the account.
const ACCOUNT: &str = "37040044/532013000";

/// An MT940 of one day in March 2024. Each booking is a mark, an amount and a text.
fn statement(day: u8, opening: &str, bookings: &[(&str, &str)], closing: &str) -> String {
    let date = format!("2403{day:02}");
    let booking =
        |(amount, text): &(&str, &str)| format!(":61:{date}{amount}NTRFNONREF\n:86:{text}\n");
    let bookings: String = bookings.iter().map(booking).collect();
    format!(
        ":20:S{day}\n:25:{ACCOUNT}\n:60F:C{date}EUR{opening}\n{bookings}:62F:C{date}EUR{closing}\n-\n"
    )
}

async fn warnings(office: &Office, file: &str) -> Value {
    let import = office.hear(file).await;
    json!(office.admin.list(&format!("/v1/imports/{}/warnings", text(&import["id"]))).await)
}

/// Each item's kind and amount.
async fn items(office: &Office, as_of: &str) -> Vec<String> {
    let report = office.admin.get(&format!("/v1/reports/reconciliation?as_of={as_of}")).await;
    let report = report.expect(200);
    assert_eq!(report["unexplained"], "0.00", "{report}");
    let items = report["items"].as_array().unwrap().iter();
    items.map(|item| format!("{} {}", text(&item["kind"]), text(&item["amount"]))).collect()
}

async fn pay_by_hand(office: &Office, shop: &str, paid_on: &str) -> String {
    let reference = text(&office.disbursement(shop).await["reference"]).to_owned();
    let payment =
        json!({"method": "bank", "paid_on": paid_on, "note": "by hand", "references": [reference]});
    office.admin.post_once("/v1/external-payments", shop, payment).await.expect(201);
    reference
}

#[tokio::test]
async fn a_missing_statement_is_a_named_gap_until_it_comes() {
    let office = Office::with_two_shops(&[]).await;
    let account = office.paying_account(json!({})).await;
    pay_by_hand(&office, "ada", "2024-03-05").await;
    let reference = pay_by_hand(&office, "bo", "2024-03-07").await;

    let first = statement(6, "500,", &[("D2,", "Fee")], "498,");
    assert_eq!(codes(&warnings(&office, &first).await), ["foreign_account"]);
    let path = format!("/v1/paying-accounts/{}", text(&account["id"]));
    let known_as = json!({"statement_account": ACCOUNT});
    office.admin.request("PATCH", &path).json(&known_as).send().await.expect(200);
    assert_eq!(office.hear(&first).await["accepted"], 0);

    let third = statement(11, "398,95", &[], "398,95");
    assert_eq!(codes(&warnings(&office, &third).await), ["gap"]);
    let (opening, history) = ("opening_balance 500.00", "opening_balance 19.99");
    let (in_transit, fee) = ("payment_in_transit 99.05", "unmatched_entry -2.00");
    assert_eq!(
        items(&office, "2024-03-11").await,
        [opening, "statement_gap -99.05", history, in_transit, fee]
    );

    let second = statement(8, "498,", &[("D99,05", &reference)], "398,95");
    assert_eq!(warnings(&office, &second).await, json!([]));
    assert_eq!(items(&office, "2024-03-11").await, [opening, history, fee]);
    assert_eq!(items(&office, "2024-03-07").await, [opening, history, in_transit, fee]);
    assert_eq!(office.disbursement("bo").await["paid_on"], "2024-03-08");
    assert!(office.admin.list("/v1/bank-statements").await.iter().all(|one| one["gap"] == false));
    office.expect_owed(["0.00", "0.00"]).await;
}

#[tokio::test]
async fn a_repayment_is_credited_once_whether_it_was_entered_or_explained() {
    let office = Office::with_two_shops(&[]).await;
    office.paying_account(json!({"statement_account": ACCOUNT})).await;
    let entered = json!({
        "id": "typed", "merchant_reference": "ada", "kind": "repayment", "amount": "7.00",
        "date": "2024-03-05", "reason": "seen online",
    });
    office.admin.post("/v1/adjustments", entered).await.expect(201);
    office.hear(&statement(6, "0,", &[("C7,", "Ada"), ("C7,", "Ada")], "14,")).await;

    let mut linked = Vec::new();
    let mut path = String::new();
    for entry in office.admin.list("/v1/bank-entries").await {
        path = format!("/v1/bank-entries/{}", text(&entry["id"]));
        let repayment = json!({"kind": "repayment", "merchant_reference": "ada"});
        let explained = office.admin.post(&format!("{path}/explain"), repayment).await.expect(200);
        linked.push(explained["explanation"]["adjustment_id"] == "typed");
    }
    assert_eq!(linked, [true, false]);
    assert_eq!(items(&office, "2024-03-06").await, ["repayment 7.00"; 2]);
    office.run("2024-03-07").await;
    assert_eq!(items(&office, "2024-03-07").await, [""; 0]);
    office.expect_owed(["33.99", "99.05"]).await;

    office.admin.post(&format!("{path}/unexplain"), json!({})).await.expect(200);
    assert_eq!(items(&office, "2024-03-07").await, ["repayment -7.00", "unmatched_entry 7.00"]);
    let adjustments = office.admin.list("/v1/adjustments").await;
    assert_eq!(adjustments.iter().map(|one| &one["reversed"]).collect::<Vec<_>>(), [false, true]);
    assert_eq!(office.complaints().await, "");
}
