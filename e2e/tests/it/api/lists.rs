use std::fmt::Write;

use serde_json::{Value, json};
use testkit::{Reply, Stack};

use super::problem_code;
use crate::stack;

const ORDERS: usize = 2100;

fn column(reply: &Reply, name: &str) -> Vec<String> {
    assert_eq!(reply.header("content-type"), Some("text/csv; charset=utf-8"), "{}", reply.text());
    let mut reader = csv::Reader::from_reader(&reply.body[..]);
    let index = reader.headers().unwrap().iter().position(|header| header == name).unwrap();
    reader.records().map(|row| row.unwrap()[index].to_owned()).collect()
}

async fn add_merchant(stack: &Stack, reference: &str) {
    let merchant = json!({"reference": reference, "live_on": "2024-01-01", "name": "=1+1",
        "iban": "DE89370400440532013000", "disbursement_frequency": "DAILY",
        "minimum_monthly_fee": 0});
    stack.admin.post("/v1/merchants", merchant).await.expect(201);
}

#[tokio::test]
async fn a_statement_and_its_csv_hold_every_page() {
    let stack = stack(&[]).await;
    let admin = &stack.admin;
    add_merchant(&stack, "corner_books").await;
    let mut orders =
        "id,merchant_reference,amount,created_at\nbad,corner_books,ten,2024-01-02\n".to_owned();
    (0..ORDERS).for_each(|n| writeln!(orders, "o{n},corner_books,10.00,2024-01-02").unwrap());
    let import = admin.import("orders", "filename=may%22.csv", orders.clone()).await.expect(200);
    admin.post("/v1/runs", json!({"through": "2024-01-03"})).await.expect(200);
    let paid = admin.list("/v1/disbursements").await.remove(0);
    let path = format!("/v1/disbursements/{}", paid["reference"].as_str().unwrap());

    let statement = admin.get(&format!("{path}/statement")).await.expect(200);
    assert_eq!(
        [&statement["amount"], &statement["next_cursor"]],
        [&json!("20790.00"), &Value::Null]
    );
    let lines = statement["lines"].as_array().unwrap();
    let ids = Vec::from_iter(lines.iter().map(|line| line["id"].as_str().unwrap()));
    assert_eq!(std::collections::HashSet::<&&str>::from_iter(&ids).len(), ORDERS);
    assert_eq!(column(&admin.get(&format!("{path}/statement?format=csv")).await, "id"), ids);
    assert_eq!(
        column(&admin.get(&format!("{path}/orders?format=csv")).await, "fee"),
        ["0.10"; ORDERS]
    );

    let page = admin.get(&format!("{path}/statement?format=csv&limit=2")).await;
    assert_eq!(column(&page, "id"), ids[..2]);
    let rest = format!("{path}/statement?cursor={}", page.header("x-next-cursor").unwrap());
    assert_eq!(admin.get(&rest).await.expect(200)["lines"].as_array().unwrap(), &lines[2..]);

    assert_eq!(column(&admin.get("/v1/merchants?format=csv").await, "name"), ["'=1+1"]);
    assert_eq!(
        admin.get("/v1/reports/yearly?format=csv").await.text(),
        "year,currency,disbursements,amount_disbursed,order_fees,monthly_fees,monthly_fees_amount,\
         amount_paid,amount_unpaid\n\
         2024,EUR,1,20790.00,210.00,0,0.00,0.00,20790.00\n"
    );
    let import = format!("/v1/imports/{}", import["id"].as_str().unwrap());
    assert_eq!(column(&admin.get(&format!("{import}/errors?format=csv")).await, "amount"), ["ten"]);
    let original = admin.get(&format!("{import}/file")).await;
    assert_eq!(original.text(), orders);
    assert_eq!(original.header("content-disposition"), Some("attachment; filename=\"may_.csv\""));
}

#[tokio::test]
async fn every_list_is_also_a_csv_with_a_header() {
    let stack = stack(&[]).await;
    let account =
        json!({"name": "Us", "currency": "EUR", "scheme": "domestic", "account_number": "1"});
    stack.admin.post("/v1/paying-accounts", account).await.expect(201);
    let company = crate::invoices::company();
    stack.admin.request("PUT", "/v1/company").json(&company).send().await.expect(200);
    let document = stack.admin.get("/openapi.json").await.expect(200);
    for (path, methods) in document["paths"].as_object().unwrap() {
        let content = &methods["get"]["responses"]["200"]["content"];
        if path.contains('{') || content.is_null() {
            continue;
        }
        if stack.admin.get(path).await.expect(200).get("data").is_some() {
            assert!(content.get("text/csv").is_some(), "{path}");
            let reply = stack.admin.get(&format!("{path}?format=csv")).await;
            assert_eq!(reply.header("content-type"), Some("text/csv; charset=utf-8"), "{path}");
            assert!(reply.text().lines().next().unwrap().contains(','), "{path}");
            problem_code(&stack.admin.get(&format!("{path}?format=xml")).await, 400);
        }
    }
    problem_code(&stack.admin.get("/v1/forecast?to=").await, 400);
    for query in
        ["limit=0", "limit=1001", "limit=", "limit=many", "cursor=x", "cursor=x&format=csv"]
    {
        problem_code(&stack.admin.get(&format!("/v1/audit/log?{query}")).await, 400);
    }
}

#[tokio::test]
async fn a_file_that_cannot_be_read_is_refused_whole() {
    let stack = stack(&[]).await;
    let refused = stack.admin.import("orders", "", "colour,size\nred,9\n").await;
    problem_code(&refused, 422);
    assert!(refused.text().contains("merchant_reference"), "{}", refused.text());

    let mistyped = stack.admin.import("orders", "dryrun=true", "id\n").await;
    assert_eq!(problem_code(&mistyped, 400), "unknown_field");
    let form = stack.admin.request("POST", "/v1/imports/orders");
    let form = form.header("content-type", "multipart/form-data; boundary=x").body("--x--");
    assert_eq!(problem_code(&form.send().await, 400), "invalid_body");
}

#[tokio::test]
async fn the_audit_log_merges_three_services_by_time() {
    let stack = stack(&[]).await;
    let admin = &stack.admin;
    let earlier = admin.list("/v1/audit/log").await.len();
    for round in 1..=2 {
        add_merchant(&stack, &format!("shop_{round}")).await;
        stack.new_key("operator", "otto").await;
        let rates = json!({"base": "EUR", "rates": {"USD": round}});
        admin.request("PUT", "/v1/rates").json(&rates).send().await.expect(200);
    }
    let whole = admin.list("/v1/audit/log").await;
    let mut services = Vec::from_iter(whole[earlier..].iter().map(|entry| &entry["service"]));
    services.dedup();
    assert_eq!(services, ["disbursement-svc", "auth-svc", "payment-svc"].repeat(2));

    let (mut paged, mut cursor) = (Vec::new(), Some(String::new()));
    while let Some(after) = cursor {
        let page = admin.get(&format!("/v1/audit/log?limit=2&cursor={after}")).await.expect(200);
        paged.extend(page["data"].as_array().unwrap().iter().cloned());
        cursor = page["next_cursor"].as_str().map(str::to_owned);
    }
    assert_eq!(paged, whole);
}

#[tokio::test]
async fn a_cursor_given_alone_keeps_its_filters() {
    let stack = stack(&[]).await;
    let admin = &stack.admin;
    for reference in ["tea_1", "tea_2", "coffee", "tea_3"] {
        add_merchant(&stack, reference).await;
    }
    let page = admin.get("/v1/merchants?search=tea&limit=1").await.expect(200);
    let cursor = page["next_cursor"].as_str().unwrap();
    let second = admin.get(&format!("/v1/merchants?cursor={cursor}&limit=1&format=csv")).await;
    assert_eq!(column(&second, "reference"), ["tea_2"]);
    let cursor = second.header("x-next-cursor").unwrap();
    for query in ["", "&search=tea"] {
        let rest = admin.get(&format!("/v1/merchants?cursor={cursor}&format=csv{query}")).await;
        assert_eq!(column(&rest, "reference"), ["tea_3"]);
    }
    let damaged = admin.get(&format!("/v1/merchants?cursor={cursor}!")).await;
    assert_eq!(problem_code(&damaged, 400), "invalid_cursor");
}

#[tokio::test]
async fn a_csv_starts_no_formula_after_a_semicolon() {
    let stack = stack(&[]).await;
    let merchant = json!({"reference": "shop", "live_on": "2024-01-01", "name": "x;=1+1;y",
        "disbursement_frequency": "DAILY", "minimum_monthly_fee": 0});
    stack.admin.post("/v1/merchants", merchant).await.expect(201);
    assert_eq!(column(&stack.admin.get("/v1/merchants?format=csv").await, "name"), ["x;'=1+1;y"]);
}
