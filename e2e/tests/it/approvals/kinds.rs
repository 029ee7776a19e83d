//! Each kind of request waits, shows what it would change, and takes effect on approval.

use serde_json::{Value, json};
use testkit::Reply;

use super::*;

impl Team {
    /// The request must wait as `kind`, leaving what `path` reads as it was, until Bob approves.
    /// Gives the changes that Bob was shown.
    async fn only_on_approval(
        &self,
        kind: &str,
        path: &str,
        ask: impl AsyncFn() -> Reply,
    ) -> Vec<String> {
        let before = self.read(path).await;
        let id = waiting(&ask().await);
        assert_eq!(waiting(&ask().await), id, "a repeat asks no second time");
        assert_eq!(self.approval(&id).await["kind"], kind);
        assert_eq!(self.read(path).await, before, "{path} changed before approval");
        assert_eq!(approve(&self.bob, &id).await.expect(200)["status"], "approved");
        assert_ne!(self.read(path).await, before, "{path} did not change on approval");
        self.changes(&id).await
    }
}

#[tokio::test]
async fn bank_details_prices_and_releases_wait() {
    let team = Team::with(EVERY_KIND).await;
    let alice = &team.alice;
    let change = async |kind, body: Value| {
        team.only_on_approval(kind, SHOP, async || patch(alice, SHOP, body.clone()).await).await
    };
    let shown = change("bank_details", json!({"iban": NEW_IBAN, "email": "a@example.com"})).await;
    assert_eq!(
        shown,
        ["email: - > a@example.com".to_owned(), format!("iban: {IBAN} > {NEW_IBAN}")]
    );
    change("bank_details", json!({"account_number": "1234", "bank_code": "99"})).await;
    change("bank_details", json!({"name": "Someone else"})).await;
    change("plans", json!({"minimum_monthly_fee": "9.00"})).await;
    change("plans", json!({"minimum_fee_mode": "deduct"})).await;
    change("releases", json!({"reserve_rate": "0.05"})).await;
    change("releases", json!({"reserve_days": 89})).await;
    for lift in [json!({"on_hold": false}), json!({"lift_hold": "person"})] {
        // What makes payouts safer needs nobody else.
        patch(alice, SHOP, json!({"on_hold": true, "reserve_rate": "0.2"})).await.expect(200);
        assert_eq!(change("releases", lift).await, ["hold: in force > none"]);
    }

    let release = async || alice.post(&format!("{SHOP}/reserve/release"), json!({})).await;
    let shown = team.only_on_approval("releases", &format!("{SHOP}/balance"), release).await;
    assert_eq!(shown, ["held_in_reserve: 10.00 EUR > 0.00 EUR"]);

    alice.post("/v1/merchants", shop("no_account", None)).await.expect(201);
    let add = async || alice.post("/v1/merchants", shop("bo", Some(NEW_IBAN))).await;
    team.only_on_approval("bank_details", "/v1/merchants", add).await;

    let plan = json!({
        "merchant_reference": "ada", "effective_from": "2024-06-01",
        "tiers": [{"from": "0", "rate": "0.001"}],
    });
    let set = async || alice.post("/v1/plans", plan.clone()).await;
    let shown = team.only_on_approval("plans", "/v1/plans", set).await;
    assert!(shown[1].starts_with("commission: 1% from 0.00 EUR;"), "{shown:?}");
    assert!(shown[1].ends_with("> 0.1% from 0.00 EUR"), "{shown:?}");
    let path = format!("/v1/plans/{}", text(&team.admin.list("/v1/plans").await[1]["id"]));
    let withdraw = async || alice.request("DELETE", &path).send().await;
    team.only_on_approval("plans", "/v1/plans", withdraw).await;

    const ACCOUNTS: &str = "/v1/paying-accounts";
    let account = json!({"name": "Remit", "currency": "EUR", "scheme": "sepa", "iban": IBAN});
    let add = async || alice.post(ACCOUNTS, account.clone()).await;
    team.only_on_approval("bank_details", ACCOUNTS, add).await;
    let path = format!("{ACCOUNTS}/{}", text(&team.admin.list(ACCOUNTS).await[0]["id"]));
    let rename = async || patch(alice, &path, json!({"name": "Other"})).await;
    let shown = team.only_on_approval("bank_details", ACCOUNTS, rename).await;
    assert_eq!(shown, ["name: Remit > Other"]);

    let company = |iban: Option<&str>| {
        json!({
            "name": "Remit", "street": "Kai 1", "city": "Kiel", "country": "DE",
            "registration_number": "HRB 1", "iban": iban,
        })
    };
    let set = async |iban| alice.request("PUT", "/v1/company").json(&company(iban)).send().await;
    set(None).await.expect(200);
    let new_account = async || set(Some(NEW_IBAN)).await;
    let shown = team.only_on_approval("bank_details", "/v1/company", new_account).await;
    assert_eq!(shown, [format!("iban: - > {NEW_IBAN}")]);
    assert_eq!(team.complaints().await, "");
}

#[tokio::test]
async fn corrections_external_payments_and_journal_entries_wait() {
    const ADJUSTMENTS: &str = "/v1/adjustments";
    const EXTERNAL: &str = "/v1/external-payments";
    let team = Team::with(EVERY_KIND).await;
    let (alice, olga) = (&team.alice, &team.olga);

    let enter = async || olga.post(ADJUSTMENTS, goodwill("g1")).await;
    let shown = team.only_on_approval("adjustments", ADJUSTMENTS, enter).await;
    assert!(shown.contains(&"amount: - > +5.00 EUR".to_owned()), "{shown:?}");
    assert_eq!(enter().await.expect(200)["author"], "olga");
    let reason = json!({"reason": "mistake"});
    let reverse = async || olga.post("/v1/adjustments/g1/reversal", reason.clone()).await;
    team.only_on_approval("adjustments", ADJUSTMENTS, reverse).await;
    let refund =
        json!({"id": "r1", "order_id": "a1", "amount": "3.00", "created_at": "2024-03-06"});
    olga.post("/v1/refunds", refund).await.expect(201);
    let reverse = async || olga.post("/v1/refunds/r1/reversal", reason.clone()).await;
    team.only_on_approval("adjustments", "/v1/refunds", reverse).await;

    let payment = |note: &str| {
        json!({
            "method": "processor", "paid_on": "2024-03-06", "note": note,
            "from": "2024-03-01", "to": "2024-03-31",
        })
    };
    let pay = async || olga.post_once(EXTERNAL, "k", payment("old system")).await;
    waiting(&pay().await);
    assert_eq!(pay().await.header("idempotent-replayed"), Some("true"));
    let other = olga.post_once(EXTERNAL, "k", payment("other")).await;
    assert_eq!(code(&other, 422), "idempotency_conflict");
    let shown = team.only_on_approval("external_payments", "/v1/disbursements", pay).await;
    assert!(shown[0].ends_with("89.05 EUR") && shown[5].contains("89.05 EUR"), "{shown:?}");
    let path = format!("{EXTERNAL}/{}/reverse", text(&pay().await.expect(201)["id"]));
    let reverse = async || alice.post(&path, json!({})).await;
    team.only_on_approval("external_payments", "/v1/disbursements", reverse).await;

    assert_eq!(team.complaints().await, "");
    let post = async || alice.post_once("/v1/journal", "j", opening_balance()).await;
    let shown = team.only_on_approval("journal", "/v1/accounts", post).await;
    assert_eq!(shown[2..], ["debit: - > 500.00 EUR", "credit: - > 500.00 EUR"]);
    assert_eq!(post().await.header("idempotent-replayed"), Some("true"));
    assert_eq!(team.read("/v1/accounts/system:opening").await["balance"], "500.00");

    // A retry must not bring a rejected request back.
    let post = async || alice.post_once("/v1/journal", "j2", opening_balance()).await;
    reject(&team.bob, &waiting(&post().await)).await.expect(200);
    assert_eq!(code(&post().await, 409), "approval_decided");
    assert!(team.pending().await.is_empty());
    assert_eq!(team.complaints().await, "");
}

#[tokio::test]
async fn only_the_listed_kinds_wait() {
    let team = Team::with(" adjustments , journal").await;
    patch(&team.alice, SHOP, json!({"iban": NEW_IBAN, "reserve_rate": "0"})).await.expect(200);
    let payment = |method: &str| {
        json!({
            "method": method, "paid_on": "2024-03-06", "note": "n",
            "from": "2024-03-01", "to": "2024-03-31",
        })
    };
    // Keeping a payout against a debt makes an adjustment.
    let offset = team.olga.post_once("/v1/external-payments", "a", payment("offset")).await;
    assert_eq!(team.approval(&waiting(&offset)).await["kind"], "adjustments");
    team.olga.post_once("/v1/external-payments", "b", payment("processor")).await.expect(201);
}

#[test]
fn an_unknown_word_stops_the_start() {
    let folder = tempfile::tempdir().unwrap();
    let up = ["up", "--port", "0", "--data-dir", folder.path().to_str().unwrap()];
    for arguments in [&up[..], &["serve", "payment-svc"]] {
        let mut remit = std::process::Command::new(REMIT);
        let ended =
            remit.args(arguments).env("REMIT_APPROVALS", "keys,bank-files").output().unwrap();
        let said = String::from_utf8(ended.stderr).unwrap();
        assert!(!ended.status.success());
        assert!(
            said.contains(r#"unknown word "bank-files"; it takes any of bank_files"#),
            "{said}"
        );
    }
}
