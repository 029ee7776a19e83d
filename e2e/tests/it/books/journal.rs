//! The journal in its three forms.

use std::{collections::BTreeMap, process::Command};

use jiff::civil::Date;
use percent_encoding::percent_decode_str;
use serde_json::{Value, json};

use super::{Books, minor, text};

/// Each means something to hledger, or to a spreadsheet.
const IDS: [&str; 16] = [
    "a",
    "a:b",
    "a  b",
    "a b",
    "a:",
    "(a)",
    "[a]",
    "* a",
    "!a",
    "; a",
    "#a",
    "a%20",
    "a\u{a0}\u{a0}b",
    "a = 5 @ 1",
    ":Ω::",
    "=1+1",
];
const MESSAGE: &str = "x ; date:2020-01-01\n    a  5 EUR\r2024-01-01 * (1) | [2020/1/1]\t\"é\"";

async fn odd_books() -> Books {
    let books = Books::new().await;
    let admin = &books.admin;
    let plan = json!({
        "currency": "KWD", "effective_from": "2024-01-01", "tiers": [{"from": "0", "rate": "0.01"}],
    });
    admin.post("/v1/plans", plan).await.expect(201);
    books.shop("Müller; (x)", "2024-03-01", json!({"minimum_monthly_fee": 9})).await;
    books.shop("dinar", "2024-03-01", json!({"currency": "KWD"})).await;
    for day in ["2024-03-04", "2024-03-31", "2024-04-09"] {
        books.order("Müller; (x)", "1234.50", day).await;
        books.order("dinar", "100.125", day).await;
    }
    books.run("2024-04-30").await;
    let legs = json!([
        {"account": "system:bank", "category": "date:2020-01-01, [1/1]\n", "debit": "1.000"},
        {"account": "system:opening", "credit": "1.000"},
    ]);
    let entry = json!({"date": "2024-03-02", "currency": "KWD", "reason": "a;b", "legs": legs});
    admin.post_once("/v1/journal", "entry", entry).await.expect(201);
    books.close("2024-04").await;

    for id in IDS {
        admin.post("/v1/accounts", json!({"id": id, "currency": "EUR"})).await.expect(201);
    }
    admin.post_once("/v1/accounts/a/deposits", "in", json!({"amount": 1000})).await.expect(201);
    for (amount, id) in IDS.into_iter().enumerate().skip(1) {
        let transfer = json!({
            "sender_id": "a", "recipient_id": id, "amount": amount, "currency": "EUR",
            "message": MESSAGE,
        });
        admin.post_once("/v1/transfers", &amount.to_string(), transfer).await.expect(201);
    }
    books
}

/// By account and currency, as hledger adds them up through that day.
fn hledger_balances(journal: &str, day: Date) -> BTreeMap<(String, String), i64> {
    let file = tempfile::Builder::new().suffix(".journal").tempfile().unwrap();
    std::fs::write(&file, journal).unwrap();
    let end = day.tomorrow().unwrap().to_string();
    let mut balances = BTreeMap::new();
    for currency in ["EUR", "KWD"] {
        let mut hledger = Command::new("hledger");
        hledger.env("LC_ALL", "C.UTF-8").arg("--file").arg(file.path());
        hledger.args(["balance", "--flat", "--no-total", "--output-format=csv", "--end", &end]);
        let ran = hledger.arg(format!("cur:{currency}")).output().unwrap();
        assert!(ran.status.success(), "{}", String::from_utf8_lossy(&ran.stderr));
        for row in csv::Reader::from_reader(ran.stdout.as_slice()).records() {
            let row = row.unwrap();
            let account = percent_decode_str(&row[0]).decode_utf8().unwrap().into_owned();
            let amount = row[1].strip_suffix(currency).unwrap().trim();
            balances.insert((account, currency.to_owned()), minor(&amount.into()));
        }
    }
    balances
}

#[tokio::test]
#[ignore = "needs hledger"]
async fn hledger_comes_to_the_trial_balance_whatever_the_ids_and_messages_hold() {
    let books = odd_books().await;
    let journal = books.admin.get("/v1/journal?format=ledger").await.text();
    let summary = books.admin.get("/v1/journal?format=ledger&summary=true").await.text();
    let today = platform::input::today().to_string();
    for day in ["2024-03-01", "2024-03-02", "2024-03-31", "2024-04-01", "2024-04-30", &today] {
        let ours = books.trial_balance(day).await;
        assert_eq!(hledger_balances(&journal, day.parse().unwrap()), ours, "{day}");

        let mut merged = BTreeMap::new();
        for ((account, currency), balance) in ours {
            let account =
                if account.starts_with("merchant:") { "merchant:*".into() } else { account };
            *merged.entry((account, currency)).or_default() += balance;
        }
        assert_eq!(hledger_balances(&summary, day.parse().unwrap()), merged, "{day}");
    }
    let now = books.trial_balance(&today).await;
    assert!(IDS.iter().all(|id| now.contains_key(&((*id).into(), "EUR".into()))));

    let codes = json!({"codes": [
        {"account": "system:revenue", "category": "commission", "code": "4000"},
    ]});
    books.admin.request("PUT", "/v1/account-codes").json(&codes).send().await.expect(200);
    let coded = books.admin.get("/v1/journal?format=ledger").await.text();
    let coded = hledger_balances(&coded, today.parse().unwrap());
    assert_eq!(coded[&("4000".into(), "EUR".into())], 3 * 1049);
}

#[tokio::test]
async fn a_long_report_is_the_same_whole_in_pages_and_as_csv() {
    let books = Books::new().await;
    let mut shops =
        "reference,email,live_on,disbursement_frequency,minimum_monthly_fee\n".to_owned();
    let mut orders = "id,merchant_reference,amount,created_at\n".to_owned();
    for shop in 0..1100 {
        shops += &format!("s{shop},,2024-03-01,DAILY,0\n");
        orders += &format!("o{shop},s{shop},10.00,2024-03-04\n");
    }
    books.admin.import("merchants", "", shops).await.expect(200);
    books.admin.import("orders", "", orders).await.expect(200);
    books.run("2024-03-31").await;
    books.close("2024-03").await;

    for (path, count) in [
        ("/v1/journal?to=2024-03-31", 3300),
        ("/v1/journal?summary=true", 3),
        ("/v1/reports/trial-balance?as_of=2024-03-31", 1102),
        ("/v1/reports/sellers?year=2024", 1100),
    ] {
        let whole: Vec<Value> = books.rows(path).await;
        assert_eq!(whole.len(), count, "{path}");
        assert_eq!(books.admin.list(path).await, whole, "{path}");
        let csv = books.admin.get(&format!("{path}&format=csv")).await.text();
        assert_eq!(csv.lines().count(), count + 1, "{path}");
    }
    let balances = books.rows("/v1/reports/trial-balance").await;
    assert!(balances.is_sorted_by_key(|row| text(&row["account"]).to_owned()));
    for wrong in ["format=xml", "format=ledger&limit=5", "from=2024-02-30", "summary=true&to=x"] {
        let refusal = books.admin.get(&format!("/v1/journal?{wrong}")).await.expect(400);
        assert!(text(&refusal["code"]).starts_with("invalid_"), "{wrong}");
    }
}
