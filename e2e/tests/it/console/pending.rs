//! Capturing and releasing a pending transfer in the console.

use serde_json::json;

use super::{MARKUP, Visitor, location};

#[tokio::test]
async fn the_recipient_captures_or_releases_and_the_sender_only_looks() {
    let stack = crate::stack(&["--demo"]).await;
    let sender = Visitor::sign_in(&stack, &stack.new_key("user", "1").await).await;
    let recipient = Visitor::sign_in(&stack, &stack.new_key("user", "2").await).await;
    let hold = async |key| {
        let transfer = json!({"sender_id": "1", "recipient_id": "2", "amount": 300,
            "currency": "SGD", "message": MARKUP, "pending": true});
        let made = stack.admin.post_once("/v1/transfers", key, transfer).await.expect(201);
        format!("/console/pending-transfers/{}", made["transaction_id"].as_str().unwrap())
    };
    let (first, second) = (hold("first").await, hold("second").await);

    let account = sender.page("/console/accounts/1").await;
    assert!(account.contains("Available") && account.contains("400.00"), "{account}");
    let list = recipient.page("/console/pending-transfers?status=pending").await;
    assert!(list.contains(&first) && list.contains(&second) && !list.contains(MARKUP), "{list}");
    assert!(!sender.page(&first).await.contains("/capture"));
    assert!(recipient.page(&first).await.contains("/capture"));

    let capture = async |visitor: &Visitor, amount| {
        let form = [("request_id", "capture"), ("currency", "SGD"), ("amount", amount)];
        visitor.post(&format!("{first}/capture"), &form).await
    };
    assert_eq!(capture(&sender, "1").await.status, 403);
    let too_much = capture(&recipient, "300.01").await;
    assert!(too_much.status == 422 && too_much.text().contains("300.00 SGD that is pending"));
    for _sent_twice in 0..2 {
        let page = recipient.page(&location(&capture(&recipient, "120.50").await)).await;
        assert!(page.contains("120.50") && !page.contains("/capture"), "{page}");
    }
    location(&recipient.post(&format!("{second}/release"), &[("request_id", "release")]).await);

    let account = stack.admin.get("/v1/accounts/1").await.expect(200);
    assert_eq!([&account["balance"], &account["available"]], ["879.50", "879.50"]);
    let csv = sender.page("/console/pending-transfers.csv").await;
    assert!(csv.contains(",captured,") && csv.contains(",released,"), "{csv}");
}
