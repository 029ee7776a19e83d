//! The audit log, events and webhook endpoints.

use serde_json::json;
use testkit::ADMIN_KEY;

use super::{MARKUP, Visitor, location, paid_merchant};
use crate::events::{receiver::Receiver, stack};

#[tokio::test]
async fn the_audit_log_and_the_events_show_values_as_text() {
    let stack = crate::stack(&[]).await;
    paid_merchant(&stack, "tidy").await;
    let rename = stack.admin.request("PATCH", "/v1/merchants/tidy").json(&json!({"name": MARKUP}));
    rename.send().await.expect(200);
    let auditor = Visitor::sign_in(&stack, &stack.new_key("viewer", "vera").await).await;

    let log = auditor.page("/console/audit?actor=&subject=tidy&action=bank_details&from=").await;
    assert!(log.contains("<td>Tidy Shop</td><td>&#60;script&#62;"), "{log}");
    assert!(!log.contains(MARKUP) && !log.contains("merchant.created"));
    assert!(auditor.page("/console/audit?actor=admin").await.contains("order.created"));
    assert!(auditor.page("/console/audit.csv?actor=vera").await.contains("session.started"));
    assert!(auditor.get("/console/audit?from=soon").await.text().contains("is no date or time"));

    let events = auditor.page("/console/events?type=merchant.bank_details_changed").await;
    assert!(events.contains("DE89…3000") && !events.contains(MARKUP), "{events}");
    assert!(auditor.page("/console/events.csv").await.contains("disbursement.created"));
}

#[tokio::test]
async fn an_admin_looks_after_an_endpoint_and_a_viewer_only_sees_it() {
    let stack = stack().await;
    let (admin, receiver) = (Visitor::sign_in(&stack, ADMIN_KEY).await, Receiver::start().await);
    let secret_in = |page: String| {
        let rest = page.split_once("<code>whsec_").unwrap().1;
        format!("whsec_{}", rest.split('<').next().unwrap())
    };
    let list = "/console/events/endpoints";
    let form =
        |types| [("url", receiver.url.as_str()), ("type_list", types), ("description", MARKUP)];
    let refused = admin.post(list, &form("run.*, no.such")).await;
    assert!(refused.status == 400 && refused.text().contains("no type of event"));
    let first_secret = secret_in(admin.post(list, &form("run.*, import.failed")).await.text());
    let stored = stack.admin.list("/v1/webhook-endpoints").await.remove(0);
    assert_eq!(stored["types"], json!(["run.*", "import.failed"]));
    let page = format!("{list}/{}", stored["id"].as_str().unwrap());

    let rotated =
        admin.post(&format!("{page}/rotate-secret"), &[("overlap_seconds", "3600")]).await;
    let shown = admin.page(&location(&admin.post(&format!("{page}/test"), &[]).await)).await;
    assert!(shown.contains("webhook_endpoint.test") && !shown.contains("whsec_"));
    let request = receiver.first_of_type("webhook_endpoint.test").await;
    assert!(request.is_signed_with(&first_secret));
    assert!(request.is_signed_with(&secret_in(rotated.text())));
    let event = [("event_id", request.event["id"].as_str().unwrap())];
    location(&admin.post(&format!("{page}/resend"), &event).await);

    let viewer = Visitor::sign_in(&stack, &stack.new_key("viewer", "vera").await).await;
    for path in [list, &page] {
        let seen = viewer.page(path).await;
        assert!(seen.contains(&receiver.url) && !seen.contains(MARKUP));
        assert_eq!(seen.matches("method=\"post\"").count(), 1, "only signing out");
    }
    let disabled = admin.page(&location(&admin.post(&page, &[("enabled", "false")]).await)).await;
    assert!(disabled.contains("since admin disabled it"));
    let left = admin.page(&location(&admin.post(&format!("{page}/delete"), &[]).await)).await;
    assert!(left.contains("No endpoint yet"));
}
