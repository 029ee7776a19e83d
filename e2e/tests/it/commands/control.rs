//! The audit log, events and webhook endpoints.

use super::Shell;
use crate::{
    audit::cases::merchant,
    events::{receiver::Receiver, stack},
};

#[tokio::test]
async fn an_endpoint_is_added_tested_and_deleted_and_the_audit_log_tells_of_it() {
    let stack = stack().await;
    let (shell, receiver) = (Shell::beside(&stack), Receiver::start().await);
    let create = format!("remit webhooks create {} --types 'merchant.*,run.failed'", receiver.url);
    let id = shell.field(&create, "id").await;
    let rotate = format!("remit webhooks rotate-secret {id} --overlap-seconds 0");
    let secret = shell.field(&rotate, "secret").await;

    stack.admin.post("/v1/merchants", merchant("shop")).await.expect(201);
    shell.ok("remit merchants hold shop --reason Moving").await;
    assert!(receiver.first_of_type("merchant.hold_placed").await.is_signed_with(&secret));
    shell.ok("remit events --from today").await.prints("merchant.hold_placed");
    let events = shell.json("remit events --type merchant.hold_placed").await;
    assert_eq!(events["data"][0]["data"]["merchant_reference"], "shop");

    let test = shell.field(&format!("remit webhooks test {id}"), "event_id").await;
    assert_eq!(shell.json(&format!("remit webhooks resend {id} {test}")).await["count"], 1);
    shell.ok(&format!("remit webhooks deliveries {id}")).await.prints(&test);
    let update = format!("remit webhooks update {id} --enabled false --to {}new", receiver.url);
    shell.ok(&update).await.prints("admin disabled it");
    shell.ok("remit webhooks").await.prints("/new").prints("run.failed");
    shell.ok(&format!("remit webhooks delete {id}")).await;

    shell.ok("remit audit --actor admin --from today").await.prints("webhook_endpoint.deleted");
    let log =
        shell.json(&format!("remit audit --subject {id} --action webhook_endpoint.changed")).await;
    assert_eq!(
        [&log["data"][0]["before"]["enabled"], &log["data"][0]["after"]["enabled"]],
        [true, false]
    );
}
