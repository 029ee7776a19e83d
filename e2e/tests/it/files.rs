//! Files through a whole stack: import-svc reads them, and disbursement-svc stores their rows.

pub mod cases;
mod corrections;
mod faults;
mod outside;
mod overlaps;
mod profiles;

use serde_json::{Value, json};
use testkit::{Reply, Stack};

use crate::stack;

const MERCHANTS: &str = "reference,email,live_on,disbursement_frequency,minimum_monthly_fee\n\
    fig_tree,pay@Fig-Tree.example,2023-01-02,DAILY,0\n\
    kiln,,2023-01-02,DAILY,0\n";

/// Rows, accepted, duplicates and rejected.
#[track_caller]
fn counts(import: &Value) -> [u64; 4] {
    assert_eq!(import["status"], "completed", "{import}");
    ["rows", "accepted", "duplicates", "rejected"].map(|count| import[count].as_u64().unwrap())
}

/// Accepted, duplicates, rejected and skipped.
#[track_caller]
fn outcome(import: &Value) -> [u64; 4] {
    let [_, accepted, duplicates, rejected] = counts(import);
    [accepted, duplicates, rejected, import["skipped"].as_u64().unwrap()]
}

fn totals(import: &Value) -> String {
    let names = ["currency", "amount", "refunds", "chargebacks", "first_date", "last_date"];
    fields(import["totals"].as_array().unwrap(), &names).join("\n")
}

/// The rejected rows, then the warnings.
async fn problems(stack: &Stack, import: &Value) -> Vec<Value> {
    let mut problems = stack.admin.list(&path(import, "/errors")).await;
    problems.extend(stack.admin.list(&path(import, "/warnings")).await);
    problems
}

async fn void(stack: &Stack, import: &Value, query: &str) -> Reply {
    stack.admin.request("POST", &path(import, &format!("/void?{query}"))).send().await
}

async fn assert_books_agree(stack: &Stack) {
    let verification = stack.admin.settled_verify().await;
    assert_eq!(verification["ok"], true, "{verification:#}");
}

fn path(import: &Value, rest: &str) -> String {
    format!("/v1/imports/{}{rest}", import["id"].as_str().unwrap())
}

async fn import(stack: &Stack, kind: &str, file: impl Into<Vec<u8>>) -> Value {
    import_with(stack, kind, "", file).await
}

async fn import_with(stack: &Stack, kind: &str, options: &str, file: impl Into<Vec<u8>>) -> Value {
    stack.admin.import(kind, options, file).await.expect(200)
}

async fn send(stack: &Stack, kind: &str, file: impl Into<Vec<u8>>) -> Reply {
    stack.admin.request("POST", &format!("/v1/imports/{kind}")).body(file).send().await
}

async fn ended(stack: &Stack, import: &Value) -> Value {
    testkit::eventually("the import to end", async || {
        let reply = stack.admin.get(&path(import, "")).await;
        (reply.status != 503).then(|| reply.expect(200)).filter(|now| now["status"] != "running")
    })
    .await
}

async fn run_through(stack: &Stack, day: &str) {
    stack.admin.post("/v1/runs", json!({"through": day, "backfill": true})).await.expect(200);
}

/// The chosen fields of each row, separated by spaces.
fn fields(rows: &[Value], names: &[&str]) -> Vec<String> {
    let text = |value: &Value| value.as_str().map_or_else(|| value.to_string(), str::to_owned);
    let line =
        |row: &Value| names.iter().map(|name| text(&row[name])).collect::<Vec<_>>().join(" ");
    rows.iter().map(line).collect()
}

#[tokio::test]
async fn rows_that_either_service_rejects_are_listed_together_and_can_be_mended() {
    let stack = stack(&[]).await;
    let orders = "Orders, March\n\
        id;merchant_reference;amount;created_at\n\
        000123;fig_tree;110,7;13/03/2023\n\
        a2;kilm;1.200;02/03/2023\n\
        1,23E+11;kiln;5,00;14/03/2023\n\
        123;FIG_TREE;110,70;13/03/2023\n\
        a4;kiln;£5;14/03/2023\n";
    // Sent without waiting: the orders must still find their merchants.
    let merchants = send(&stack, "merchants", MERCHANTS).await.expect(202);
    let dry_run = stack.admin.import("orders", "dry_run=true", orders).await.expect(200);
    stack.admin.get("/v1/orders/000123").await.expect(404);
    let real = import(&stack, "orders", orders).await;
    let warnings = stack.admin.list(&path(&merchants, "/warnings")).await;
    assert_eq!(fields(&warnings, &["line", "code"]), ["2 email_cleaned"]);

    assert_eq!((counts(&dry_run), counts(&real)), ([5, 1, 1, 3], [5, 1, 1, 3]));
    let errors = stack.admin.list(&path(&real, "/errors")).await;
    assert_eq!(errors, stack.admin.list(&path(&dry_run, "/errors")).await);
    let lines: Vec<&str> = orders.lines().collect();
    assert_eq!(
        fields(&errors, &["line", "row"]),
        [4, 5, 7].map(|n| format!("{n} {}", lines[n - 1]))
    );

    let csv = stack.admin.get(&path(&real, "/errors?format=csv")).await.text();
    assert!(csv.starts_with('\u{feff}'), "without this mark, Excel does not read UTF-8");
    let mended =
        csv.replace(",kilm,", ",kiln,").replace(",\"1,23E+11\",", ",a3,").replace('£', "€");
    assert_eq!(counts(&import(&stack, "orders", mended).await), [3, 3, 0, 0]);
    for (id, expected) in [("000123", "110.70 2023-03-13"), ("a2", "1200.00 2023-03-02")] {
        let order = stack.admin.get(&format!("/v1/orders/{id}")).await.expect(200);
        assert_eq!(fields(&[order], &["amount", "created_at"]), [expected]);
    }
}

#[tokio::test]
async fn an_import_of_orders_can_be_voided_until_one_is_refunded() {
    let stack = stack(&[]).await;
    import(&stack, "merchants", MERCHANTS).await;
    let orders =
        |amount| format!("id,merchant_reference,amount,created_at\n7,kiln,{amount},2023-03-01\n");
    let wrong = import(&stack, "orders", orders("5000.00")).await;
    let void = async |import| void(&stack, import, "").await;
    let voided = void(&wrong).await.expect(200);
    assert!(voided["voided_at"].is_string());
    assert_eq!(void(&wrong).await.expect(200), voided);

    let right = import(&stack, "orders", orders("50.00")).await;
    assert_eq!(counts(&right), [1, 1, 0, 0]);
    let refunds =
        "Id\tOrder ID\tAmount\tCreated at\nr1\t007\t30,00 €\t2.3.2023\nr2\t7\t30\t2.3.2023\n";
    assert_eq!(counts(&import(&stack, "refunds", refunds).await), [2, 1, 0, 1]);
    void(&right).await.expect(409);
}

#[tokio::test]
async fn a_file_without_ids_is_told_how_not_to_be_paid_twice() {
    let stack = stack(&[]).await;
    import(&stack, "merchants", MERCHANTS).await;
    let orders = "Order ID;merchant_reference;amount;created_at\n\
        x1;kiln;12.50;2023-03-01\nx2;kiln;1.000;2023-03-01\n";
    let sent = stack.admin.import("orders", "append=true", orders).await.expect(200);
    let warnings = stack.admin.list(&path(&sent, "/warnings")).await;
    assert_eq!(fields(&warnings, &["line", "code"]), ["1 ids_not_read"]);
    let rejected = stack.admin.get(&path(&sent, "/errors?format=csv")).await.text();
    assert!(rejected.contains("send only the rejected rows again"), "{rejected}");
    let rest = stack.admin.import("orders", "append=true&decimal=comma", rejected).await;
    assert_eq!(counts(&rest.expect(200)), [1, 1, 0, 0]);
}
