//! What the bank says back, and what it does to payments and to the books.

use rand::{RngExt, SeedableRng, rngs::StdRng};
use serde_json::{Value, json};

use super::{
    IBAN, Office, codes,
    simple_bank::{Bank, reject},
    text,
};

/// Every order of four things.
fn orders_of_four() -> impl Iterator<Item = [usize; 4]> {
    let all = (0..256).map(|number| [0, 2, 4, 6].map(|shift| (number >> shift) & 3));
    all.filter(|order| (0..4).all(|index| order.contains(&index)))
}

#[tokio::test]
async fn a_reject_a_debit_and_a_return_count_once_in_any_order() {
    let office = Office(crate::stack(&[]).await);
    for (round, arrival) in orders_of_four().enumerate() {
        let shops = ["rejected", "returned", "paid"].map(|fate| format!("{fate}{round}"));
        for (shop, amount) in shops.iter().zip(["10.00", "20.00", "40.00"]) {
            office.shop(shop, json!({})).await;
            office.order(shop, shop, amount, "2024-03-04").await;
        }
        office.run("2024-03-05").await;
        let mut bank = Bank::new(&format!("1000{round}"), "EUR");
        let account = json!({"scheme": "domestic", "iban": null, "account_number": bank.account});
        let account = office.paying_account(account).await;
        let file = office.file_from(&account, json!({})).await;
        let order = bank.read(&office.download(&file).await.text());

        let said = [
            reject(&order, Some(&order.transfers[0]), "AC01"),
            bank.debit_batch(&order, &order.transfers[1..]),
            bank.statement(),
            bank.send_back(&order.transfers[1], 500),
        ];
        for index in arrival {
            office.hear(&said[index]).await;
            assert_eq!(office.hear(&said[index]).await["accepted"], 0, "{arrival:?}");
        }
        for (shop, status) in shops.iter().zip(["returned", "returned", "paid"]) {
            assert_eq!(office.disbursement(shop).await["status"], status, "{arrival:?}");
        }
        assert_eq!(office.file_now(&file).await["status"], "paid");
        let reconciliation = office.reconciliation(&account).await;
        assert_eq!(reconciliation["book_balance"], "-44.60", "{arrival:?}");
        assert_eq!(kinds(&reconciliation), ["opening_balance"], "{arrival:?}");
    }
    assert_eq!(office.complaints().await, "");
    assert_eq!(office.balance("system:expenses?currency=EUR").await, "-120.00");
    assert_eq!(office.balance("merchant:returned7").await, "19.80");
    assert_eq!(office.admin.list("/v1/bank-alerts").await, [] as [Value; 0]);
    let returned = office.disbursement("returned7").await;
    assert_eq!(returned["return_reason"], "AC04 the account is closed");
    assert_eq!(office.disbursement("paid7").await["paid_on"], platform::input::today().to_string());
}

fn kinds(reconciliation: &Value) -> Vec<&str> {
    reconciliation["items"].as_array().unwrap().iter().map(|item| text(&item["kind"])).collect()
}

#[tokio::test]
async fn the_banks_evidence_outranks_buttons() {
    let office = Office::with_two_shops(&[]).await;
    let mut bank = Bank::new(IBAN, "EUR");
    let confirm = || json!({"confirm": true});

    let file = office.file("rejected").await;
    let order = bank.read(&office.download(&file).await.text());
    assert_eq!(office.hear(&reject(&order, None, "DU01")).await["warnings"], 1);
    assert_eq!(office.statuses().await, ["sent", "sent"]);
    assert_eq!(
        codes(&office.file_now(&file).await["warnings"]).last(),
        Some(&"rejected_as_duplicate")
    );
    office.hear(&reject(&order, None, "FF01")).await;
    assert_eq!(office.file_now(&file).await["status"], "rejected");
    assert_eq!(office.statuses().await, ["pending", "pending"]);
    office.expect_owed(["19.99", "99.05"]).await;

    // A person's false word: the bank does have this file.
    let cancelled = office.file("cancelled").await;
    let order = bank.read(&office.download(&cancelled).await.text());
    office.settle(&cancelled, "paid", json!({})).await.expect(200);
    office.settle(&cancelled, "unpaid", json!({})).await.expect(200);
    office.settle(&cancelled, "cancel", confirm()).await.expect(200);
    office.hear(&bank.debit(&order.transfers[0])).await;
    assert_eq!(office.statuses().await, ["paid", "pending"]);
    assert_eq!(codes(&office.preview(json!({})).await["skipped"]), ["in_doubt"]);
    office.resolve_alerts().await;

    let again = office.file("again").await;
    office.hear(&bank.debit(&order.transfers[1])).await;
    assert_eq!(
        codes(&json!(office.admin.list("/v1/bank-alerts?resolved=false").await)),
        ["double_payment"]
    );
    assert_eq!(office.download(&again).await.expect(409)["code"], "file_outdated");
    office.settle(&again, "cancel", json!({})).await.expect(200);
    assert_eq!(office.statuses().await, ["paid", "paid"]);
    for (step, body) in [("cancel", confirm()), ("unpaid", json!({}))] {
        let refused = office.settle(&cancelled, step, body).await;
        assert_eq!(refused.expect(409)["code"], "file_executed");
    }
    office.expect_owed(["0.00", "0.00"]).await;
    let path = format!(
        "/v1/disbursements/{}/payments",
        text(&office.disbursement("bo").await["reference"])
    );
    let tries = office.admin.list(&path).await;
    let statuses: Vec<_> = tries.iter().map(|payment| text(&payment["status"])).collect();
    assert_eq!(statuses, ["cancelled", "paid", "cancelled"]);
}

#[tokio::test]
async fn a_cut_off_unbalanced_or_foreign_statement_changes_no_payment() {
    let office = Office::with_two_shops(&[]).await;
    let mut bank = Bank::new(IBAN, "EUR");
    let file = office.file("k").await;
    let order = bank.read(&office.download(&file).await.text());
    bank.debit(&order.transfers[0]);
    let statement = bank.statement();

    let cut = office.admin.import("bank-statements", "", &statement[..statement.len() - 30]).await;
    assert!(cut.text().contains("cut off"), "{}", cut.text());
    let dry_run = office.admin.import("bank-statements", "dry_run=true", statement.as_str()).await;
    assert_eq!(dry_run.expect(200)["accepted"], 1);
    for (doubtful, code) in [
        (statement.replace(IBAN, "NL91ABNA0417164300"), "foreign_account"),
        (statement.replace("1000.00", "1000.01"), "unbalanced"),
    ] {
        let import = office.hear(&doubtful).await;
        let warnings =
            office.admin.list(&format!("/v1/imports/{}/warnings", text(&import["id"]))).await;
        assert_eq!(codes(&json!(warnings)), [code]);
    }
    assert_eq!(office.statuses().await, ["sent", "sent"]);

    let stored = office.admin.list(&format!("/v1/bank-statements?account={IBAN}")).await.remove(0);
    assert_eq!((&stored["balanced"], &stored["debits"]), (&json!(false), &json!("19.99")));
    let accept = format!("/v1/bank-statements/{}/accept", text(&stored["id"]));
    office.admin.post(&accept, json!({})).await.expect(200);
    assert_eq!(office.statuses().await, ["paid", "sent"]);

    let mut random = StdRng::seed_from_u64(1);
    for _ in 0..40 {
        let mut damaged = statement.clone().into_bytes();
        let at = random.random_range(0..damaged.len());
        damaged[at] = b"\x009-<\xe9Z"[random.random_range(0..6)];
        let answer = office.admin.import("bank-statements", "", damaged).await;
        assert!([200, 422].contains(&answer.status), "{}", answer.text());
    }
    office.expect_owed(["0.00", "0.00"]).await;
}

#[tokio::test]
async fn a_person_matches_or_explains_what_is_left() {
    let office = Office::with_two_shops(&[]).await;
    let account = office.paying_account(json!({})).await;
    let mut bank = Bank::new(IBAN, "EUR");
    office.file_from(&account, json!({})).await;
    bank.book_other(-1999, "a transfer");
    bank.book_other(11_819, "Card sales");
    bank.book_other(-250, "Account fee");
    bank.book_other(-250, "Account fee");
    office.hear(&bank.statement()).await;
    let expected = ["opening_balance", "payment_in_transit", "payment_in_transit"];
    assert!(kinds(&office.reconciliation(&account).await).starts_with(&expected));

    let entries = office.admin.list("/v1/bank-entries?status=unmatched").await;
    let step = async |entry: &Value, step: &str, body: Value| {
        office.admin.post(&format!("/v1/bank-entries/{}/{step}", text(&entry["id"])), body).await
    };
    let suggested = json!({"end_to_end_id": entries[0]["suggestions"][0]["end_to_end_id"]});
    assert_eq!(step(&entries[2], "match", suggested.clone()).await.expect(422)["code"], "no_match");
    assert_eq!(step(&entries[0], "match", suggested).await.expect(200)["status"], "matched");
    assert_eq!(office.statuses().await, ["paid", "sent"]);

    step(&entries[1], "explain", json!({"kind": "other"})).await.expect(200);
    let settlement = json!({"kind": "settlement", "fee": "2.00"});
    step(&entries[1], "explain", settlement.clone()).await.expect(409);
    step(&entries[1], "unexplain", json!({})).await.expect(200);
    for _ in 0..2 {
        step(&entries[1], "explain", settlement.clone()).await.expect(200);
    }
    let charge = json!({"kind": "bank_charge", "rule_text": "account FEE"});
    step(&entries[2], "explain", charge).await.expect(200);
    office.hear(&bank.book_other(-300, "Account fee for April")).await;

    assert_eq!(office.admin.list("/v1/bank-entries?status=explained").await.len(), 4);
    office.expect_owed(["0.00", "0.00"]).await;
    for (account, balance) in [("clearing", "0.00"), ("expenses", "-10.00"), ("suspense", "0.00")] {
        assert_eq!(office.balance(&format!("system:{account}?currency=EUR")).await, balance);
    }
    let reconciliation = office.reconciliation(&account).await;
    assert_eq!(kinds(&reconciliation), ["opening_balance", "payment_in_transit"]);
    assert_eq!(reconciliation["difference"], "1099.05");
}

#[tokio::test]
#[ignore = "needs the outside data"]
async fn outside_data_real_banks_files_are_stored_with_their_figures() {
    let office = Office(crate::stack(&[]).await);
    let folder = testkit::shared_data().join("data/bank");
    let mut table = csv::Reader::from_path(folder.join("expected.csv")).unwrap();
    let table: Vec<_> = table.records().map(Result::unwrap).collect();
    for rows in table.chunk_by(|a, b| a[0] == b[0]) {
        let file = std::fs::read(folder.join(&rows[0][0])).unwrap();
        let import = office.admin.import("bank-statements", "", file).await.expect(200);
        let stored = format!("/v1/bank-statements?import_id={}", text(&import["id"]));
        let stored = office.admin.list(&stored).await;
        assert_eq!(stored.len(), rows.len(), "{}", &rows[0][0]);
        for (statement, row) in stored.iter().zip(rows) {
            let shown =
                ["account", "currency", "opening", "closing", "entries", "credits", "debits"]
                    .map(|field| statement[field].to_string().replace("null", "").replace('"', ""));
            assert_eq!(shown[..], row.iter().collect::<Vec<_>>()[2..9], "{}", &row[0]);
        }
    }
    assert!(office.admin.list("/v1/bank-entries?status=unmatched").await.len() > 100);
    assert_eq!(office.complaints().await, "");
}
