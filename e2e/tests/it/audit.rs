//! The audit log, through a whole stack.

pub mod cases;
mod log;
pub mod walk;

use testkit::Stack;

use self::walk::Walk;

/// These are not GET, and yet change nothing.
const READS_BY_POST: [&str; 1] = ["get_transactions"];
/// These are GET, and must be on record all the same.
const RECORDED_READS: [&str; 2] = ["download_bank_file", "download_bank_csv"];

#[tokio::test]
async fn every_route_that_changes_something_leaves_its_author_on_record() {
    let stack = Stack::start(crate::REMIT, &[], cases::SETTINGS).await;
    let walk = Walk::new(&stack);
    cases::all(&walk).await;

    let mut left_out = Vec::new();
    for operation in gateway::api::operations() {
        let name = operation.name;
        let changes = operation.method != "GET" && !READS_BY_POST.contains(&name);
        if (changes || RECORDED_READS.contains(&name)) && !walk.has_performed(name) {
            left_out.push(name);
        }
    }
    assert!(left_out.is_empty(), "audit/cases.rs has no case for {left_out:?}");

    let log = stack.admin.get("/v1/audit/log?format=csv").await.text();
    assert!(log.contains("bank_details.changed"));
    for secret in walk.secrets().iter().map(String::as_str).chain([cases::IBAN, "whsec_"]) {
        assert!(!log.contains(secret), "the log holds {secret}");
    }
}
