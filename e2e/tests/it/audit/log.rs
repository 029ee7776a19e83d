//! What the log shows: values, filters, files, and paging while others write.

use serde_json::{Value, json};
use testkit::Stack;

use super::cases::{IBAN, merchant, order, text};
use crate::stack;

const OTHER_IBAN: &str = "NL91ABNA0417164300";

async fn actions(stack: &Stack, query: &str) -> Vec<String> {
    let entries = stack.admin.list(&format!("/v1/audit/log?{query}")).await;
    entries.iter().map(|entry| text(&entry["action"]).to_owned()).collect()
}

/// Every row, fetched one at a time.
async fn one_by_one(stack: &Stack, query: &str) -> Vec<Value> {
    let (mut rows, mut cursor) = (Vec::new(), Some(String::new()));
    while let Some(after) = cursor {
        let path = format!("/v1/audit/log?{query}&limit=1&cursor={after}");
        let page = stack.admin.get(&path).await.expect(200);
        rows.extend(page["data"].as_array().unwrap().iter().cloned());
        cursor = page["next_cursor"].as_str().map(str::to_owned);
    }
    rows
}

#[tokio::test]
async fn one_query_shows_all_that_a_person_did_with_values_before_and_after() {
    let stack = stack(&["--demo"]).await;
    let ada = stack.with_key(&stack.new_key("admin", "Ada").await);
    ada.post("/v1/merchants", merchant("shop")).await.expect(201);
    let change = json!({"minimum_monthly_fee": "15", "tax_id": "12345", "iban": OTHER_IBAN});
    ada.request("PATCH", "/v1/merchants/shop").json(&change).send().await.expect(200);
    for id in ["007", "008"] {
        ada.post("/v1/orders", order(id, "shop", "2024-03-04")).await.expect(201);
        let transfer =
            json!({"sender_id": "1", "recipient_id": "2", "amount": 5, "currency": "SGD"});
        ada.post_once("/v1/transfers", id, transfer).await.expect(201);
    }
    for rate in ["1.08", "1.09"] {
        let rates = json!({"base": "EUR", "rates": {"USD": rate}});
        ada.request("PUT", "/v1/rates").json(&rates).send().await.expect(200);
    }

    let mut deeds = stack.admin.list("/v1/audit/log?actor=ada").await;
    let expected = "merchant.created bank_details.changed terms.changed bank_details.changed \
        order.created transfer.created order.created transfer.created rates.changed rates.changed";
    assert_eq!(actions(&stack, "actor=ada").await.join(" "), expected);
    let values = |index: usize| json!([deeds[index]["before"], deeds[index]["after"]]);
    let terms = |fee, tax_id: Value| json!({"minimum_monthly_fee": fee, "tax_id": tax_id});
    assert_eq!(values(2), json!([terms("0.00", Value::Null), terms("15.00", "(withheld)".into())]));
    assert_eq!([&values(3)[0]["iban"], &values(3)[1]["iban"]], ["DE89…3000", "NL91…4300"]);
    assert_eq!([&deeds[4]["subject"], &deeds[4]["after"]["amount"]], ["007", "100.00"]);
    assert_eq!([&deeds[5]["after"]["request_id"], &deeds[5]["after"]["amount"]], ["007", "5.00"]);
    assert_eq!(values(9), json!([{"USD": "1.08"}, {"USD": "1.09"}]));

    assert_eq!(actions(&stack, "subject=SHOP").await.len(), 4);
    assert_eq!(actions(&stack, "subject=7&action=order").await, ["order.created"]);
    let transfer = format!("subject={}", text(&deeds[5]["subject"]));
    assert_eq!(actions(&stack, &transfer).await, ["transfer.created"]);
    assert_eq!(actions(&stack, "action=transfer.created").await.len(), 2);
    assert_eq!(actions(&stack, "action=rates").await.len(), 2);
    let between = format!("actor=ada&from={}&to={}", text(&deeds[5]["at"]), text(&deeds[6]["at"]));
    assert_eq!(actions(&stack, &between).await, ["transfer.created", "order.created"]);
    let day = &text(&deeds[0]["at"])[..10];
    assert!(!actions(&stack, &format!("actor=ada&from={day}&to={day}")).await.is_empty());
    assert!(actions(&stack, "actor=ada&to=2024-01-01").await.is_empty());
    assert!(!actions(&stack, "from=2024-01-01").await.contains(&"order.created".to_owned()));
    for bad in ["from=soon", "from=2024-02-01&to=2024-01-01", "actor=%00", "actor=a&cursor=W3t9XQ"]
    {
        stack.admin.get(&format!("/v1/audit/log?{bad}")).await.expect(400);
    }

    assert_eq!(one_by_one(&stack, "actor=ada").await, deeds);
    deeds.reverse();
    assert_eq!(one_by_one(&stack, "actor=ada&newest_first=true").await, deeds);
}

#[tokio::test]
async fn a_file_is_one_entry_and_one_more_for_each_change_of_bank_details() {
    let stack = stack(&[]).await;
    let ada = stack.with_key(&stack.new_key("admin", "ada").await);
    let merchants = format!(
        "reference,email,live_on,disbursement_frequency,minimum_monthly_fee,iban\n\
         a,,2024-03-01,DAILY,0,{IBAN}\nb,,2024-03-01,DAILY,0,\nc,,2024-03-01,DAILY,0,\n"
    );
    ada.import("merchants", "", merchants).await.expect(200);
    let orders = "id,merchant_reference,amount,created_at\n1,a,5,2024-03-04\n2,b,5,2024-03-04\n";
    ada.import("orders", "", orders).await.expect(200);
    let expected = ["import.uploaded", "bank_details.changed", "import.uploaded"];
    assert_eq!(actions(&stack, "actor=ada").await, expected);
}

#[tokio::test]
async fn an_entry_that_commits_late_is_listed_late_and_holds_up_no_other() {
    let stack = stack(&[]).await;
    let database = stack.database("disbursement-svc");
    let mut slow = database.begin().await.unwrap();
    let actor = platform::identity::Caller::service("import-svc");
    platform::audit::record(&mut slow, &actor, "slow.done", "", "").await.unwrap();
    stack.admin.post("/v1/merchants", merchant("quick")).await.expect(201);

    let page = stack.admin.get("/v1/audit/log").await.expect(200);
    assert!(page.to_string().contains("merchant.created") && page["next_cursor"].is_null());
    slow.commit().await.unwrap();
    let since = format!("cursor={}", text(&page["resume_cursor"]));
    assert_eq!(actions(&stack, &since).await, ["slow.done"]);
}
