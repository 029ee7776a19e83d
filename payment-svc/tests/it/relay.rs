//! Transfers of several callers in one call.

use jiff::Timestamp;
use platform::{
    identity::{Caller, Passes, Role},
    secret::Secret,
};
use proto::payment::{RelayedTransfer, RelayedTransfers, ledger_client::LedgerClient};

use crate::support::*;

#[tokio::test]
async fn each_relayed_transfer_is_judged_by_its_own_pass() {
    let bank = Bank::with(1, &[("a", "SGD", "100"), ("b", "SGD", "100")]).await;
    let (ours, forged) = (testkit::passes(), Passes::new(&Secret::generate()).unwrap());
    let relayed = |passes: &Passes, role, subject: &str, from, to, amount| {
        let caller = Caller::new("key", role, subject);
        RelayedTransfer {
            pass: passes.issue(caller, Timestamp::now()).unwrap(),
            traceparent: String::new(),
            transfer: Some(transfer(&fresh(), from, to, amount)),
        }
    };
    let transfers = vec![
        relayed(&ours, Role::User, "a", "a", "b", "1"),
        relayed(&ours, Role::User, "a", "b", "a", "2"),
        relayed(&forged, Role::User, "b", "b", "a", "4"),
        relayed(&ours, Role::Operator, "b", "b", "a", "8"),
        relayed(&ours, Role::User, "b", "b", "a", "16"),
    ];
    // Even an admin's call lends its transfers nothing.
    let mut ledger = LedgerClient::new(bank.channel(Role::Admin, "root"));
    let results = ledger.relay_transfers(RelayedTransfers { transfers }).await.unwrap();
    let refusals: Vec<_> =
        results.into_inner().results.into_iter().map(|r| r.refusal.map(|no| no.code)).collect();
    let expected = [None, Some("forbidden"), Some("unauthenticated"), Some("forbidden"), None];
    assert_eq!(refusals, expected.map(|code| code.map(str::to_owned)));
    assert_eq!(bank.balance("a").await, "115.00");
}
