//! The console as a viewer or a sender of files finds it, by following every link.

use std::collections::BTreeSet;

use serde_json::json;
use testkit::{ADMIN_KEY, Stack};

use super::{IBAN, Visitor, days_ago, paid_merchant};

/// Only a guard against links without end.
const MAX_PAGES: usize = 400;

/// What someone is offered on all the pages that they can reach.
#[derive(Default)]
pub(super) struct Offers {
    pub links: BTreeSet<String>,
    /// Each page's address and content, without the downloads.
    pub pages: Vec<(String, String)>,
    /// Each download's.
    pub files: Vec<(String, String)>,
    /// Where forms are posted to.
    actions: BTreeSet<String>,
}

fn attribute(tag: &str, name: &str) -> Option<String> {
    let value = tag.split_once(&format!(" {name}=\""))?.1.split('"').next()?;
    Some(value.replace("&#38;", "&").replace("&amp;", "&"))
}

/// Every link must lead to a page that opens.
pub(super) async fn explore(visitor: &Visitor) -> Offers {
    let (mut offers, mut waiting) = (Offers::default(), vec!["/console".to_owned()]);
    while let Some(path) = waiting.pop() {
        let path = path.split('#').next().unwrap().to_owned();
        if !path.starts_with("/console") || !offers.links.insert(path.clone()) {
            continue;
        }
        assert!(offers.links.len() < MAX_PAGES, "{path}");
        let reply = visitor.get(&path).await;
        assert!(matches!(reply.status, 200 | 303), "{path} is offered, and is {}", reply.status);
        waiting.extend(reply.header("location").map(str::to_owned));
        let is_page = reply.header("content-type").is_some_and(|it| it.starts_with("text/html"));
        if !is_page {
            offers.files.push((path, reply.text()));
            continue;
        }
        offers.pages.push((path, reply.text()));
        for tag in reply.text().split('<').filter_map(|rest| rest.split('>').next()) {
            if tag.starts_with("a ") {
                waiting.extend(attribute(tag, "href"));
            } else if tag.starts_with("form ") && tag.contains("method=\"post\"") {
                offers.actions.extend(attribute(tag, "action"));
            }
        }
    }
    offers
}

/// Leaves something to do on as many pages as it can. Gives the id of a bank file.
async fn fill(stack: &Stack) -> String {
    let admin = &stack.admin;
    paid_merchant(stack, "tidy").await;
    let file = json!({
        "from": days_ago(9), "to": days_ago(0), "debtor_name": "Market", "debtor_iban": IBAN,
    });
    let file = admin.post_once("/v1/bank-files", "file", file).await.expect(201);
    let refund = json!({"id": "r", "order_id": "tidy-1", "amount": 5, "created_at": days_ago(1)});
    admin.post("/v1/refunds", refund).await.expect(201);
    paid_merchant(stack, "held").await;
    let hold = json!({"on_hold": true});
    admin.request("PATCH", "/v1/merchants/held").json(&hold).send().await.expect(200);
    let orders = format!("id,merchant_reference,amount,created_at\nb,tidy,9.00,{}\n", days_ago(1));
    for options in ["dry_run=true", ""] {
        admin.import("orders", options, orders.clone()).await.expect(200);
    }
    let pending = json!({"sender_id": "1", "recipient_id": "2", "amount": 1, "currency": "SGD", "pending": true});
    admin.post_once("/v1/transfers", "pending", pending).await.expect(201);
    admin.settled_verify().await;
    file["id"].as_str().unwrap().to_owned()
}

#[tokio::test]
async fn a_viewer_is_offered_every_section_and_no_button_that_it_cannot_use() {
    let stack = crate::stack(&["--demo"]).await;
    let file = fill(&stack).await;
    // It has the name of the pending transfer's recipient, who could capture it.
    let viewer = Visitor::sign_in(&stack, &stack.new_key("viewer", "2").await).await;
    let for_viewer = explore(&viewer).await;
    let for_admin = explore(&Visitor::sign_in(&stack, ADMIN_KEY).await).await;

    assert!(for_admin.actions.len() > 15, "{:?}", for_admin.actions);
    assert_eq!(Vec::from_iter(&for_viewer.actions), ["/console/sign-out", "/console/verify"]);
    viewer.post("/console/verify", &[]).await.expect(200);
    for action in for_admin.actions.difference(&for_viewer.actions) {
        let status = viewer.post(action, &[]).await.status;
        assert!((400..500).contains(&status), "{action}: {status}");
    }

    let withheld = for_admin.links.difference(&for_viewer.links).filter(|it| !it.contains('?'));
    let downloads = ["csv", "xml"].map(|form| format!("/console/bank-files/{file}/{form}"));
    assert_eq!(Vec::from_iter(withheld), Vec::from_iter(&downloads));
    for download in &downloads {
        viewer.get(download).await.expect(403);
    }
}

#[tokio::test]
async fn ingest_is_offered_its_own_imports_and_nothing_else() {
    let stack = crate::stack(&[]).await;
    paid_merchant(&stack, "tidy").await;
    let key = stack.new_key("ingest", "shop").await;
    let orders = format!("id,merchant_reference,amount,created_at\nb,tidy,9.00,{}\n", days_ago(1));
    let own = stack.with_key(&key).import("orders", "", orders.clone()).await.expect(200);
    stack.admin.import("orders", "", orders).await.expect(200);

    let offers = explore(&Visitor::sign_in(&stack, &key).await).await;
    let own = format!("/console/imports/{}", own["id"].as_str().unwrap());
    let expected = ["/console", "/console/imports", &own, &format!("{own}/file")];
    assert_eq!(Vec::from_iter(&offers.links), expected);
}
