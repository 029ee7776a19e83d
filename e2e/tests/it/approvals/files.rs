//! No file gets round an approval.

use serde_json::json;

use super::*;

impl Team {
    /// Gives the counts of accepted and rejected rows. Each rejected one must be waiting.
    async fn send(&self, sender: &Client, kind: &str, options: &str, file: &str) -> (u64, usize) {
        let import = sender.import(kind, options, file).await.expect(200);
        let errors = sender.list(&format!("/v1/imports/{}/errors", text(&import["id"]))).await;
        assert!(errors.iter().all(|row| row["code"] == "approval_needed"), "{errors:?}");
        (import["accepted"].as_u64().unwrap(), errors.len())
    }

    async fn the_pending_one(&self) -> String {
        let [one] = self.pending().await.try_into().unwrap();
        text(&one["id"]).to_owned()
    }
}

#[tokio::test]
async fn the_rows_of_merchants_that_need_a_second_person_wait_together() {
    let team = Team::with("bank_details,plans,releases").await;
    let made = team.alice.post("/v1/api-keys", json!({"role": "admin", "subject": "carol"})).await;
    let puppet = team.with_key(text(&made.expect(201)["key"]));
    let header = "reference,live_on,disbursement_frequency,minimum_monthly_fee";
    let file = format!(
        "{header},iban\nada,2024-03-01,DAILY,0,{NEW_IBAN}\nbo,2024-03-01,DAILY,0,{THIRD_IBAN}\n\
         cy,2024-03-01,DAILY,0,\n"
    );

    assert_eq!(team.send(&puppet, "merchants", "update=true&dry_run=true", &file).await, (1, 2));
    assert!(team.pending().await.is_empty());
    assert_eq!(team.send(&puppet, "merchants", "update=true", &file).await, (1, 2));
    assert_eq!(team.send(&puppet, "merchants", "update=true", &file).await, (0, 2));
    assert_eq!(team.read(SHOP).await["iban"], IBAN);
    team.admin.get("/v1/merchants/bo").await.expect(404);

    let id = team.the_pending_one().await;
    assert_eq!(team.changes(&id).await[0], format!("iban: {IBAN} > {NEW_IBAN}"));
    assert_eq!(code(&approve(&team.alice, &id).await, 403), "same_person");
    approve(&team.olga, &id).await.expect(403);
    approve(&team.bob, &id).await.expect(200);
    assert_eq!(team.read(SHOP).await["iban"], NEW_IBAN);
    let added = team.read("/v1/merchants/bo").await;
    assert_eq!((&added["iban"], &added["line"]), (&json!(THIRD_IBAN), &json!(3)));

    for (columns, cells) in [("", "7.00"), (",reserve_rate", "0,0.01"), (",reserve_days", "0,1")] {
        let (before, file) =
            (team.read(SHOP).await, format!("{header}{columns}\nada,2024-03-01,DAILY,{cells}\n"));
        assert_eq!(team.send(&team.olga, "merchants", "update=true", &file).await, (0, 1));
        assert_eq!(team.read(SHOP).await, before);
        let id = team.the_pending_one().await;
        let email = format!("{}@example.com", cells.replace([',', '.'], "-"));
        patch(&team.olga, SHOP, json!({"email": email})).await.expect(200);
        assert_eq!(code(&approve(&team.otto, &id).await, 409), "approval_outdated");
    }
    assert_eq!(team.complaints().await, "");
}

#[tokio::test]
async fn adjustments_in_a_file_wait_together() {
    let team = Team::with("adjustments").await;
    let rows = (0..1001).map(|number| format!("g{number},ada,goodwill,1.00,sorry\n"));
    let file = format!("id,merchant_reference,kind,amount,reason\n{}", rows.collect::<String>());
    assert_eq!(team.send(&team.olga, "adjustments", "", &file).await, (0, 1001));
    assert!(team.admin.list("/v1/adjustments").await.is_empty());

    let pending = team.pending().await;
    assert_eq!(pending.iter().map(|it| &it["change_count"]).collect::<Vec<_>>(), [1000, 1]);
    assert_eq!(pending[0]["changes"].as_array().unwrap().len(), 20);
    let [first, second] = [0, 1].map(|index| text(&pending[index]["id"]));
    assert_eq!(team.changes(first).await.len(), 1000);
    approve(&team.olga, first).await.expect(403);
    approve(&team.otto, first).await.expect(200);
    assert_eq!(team.admin.list("/v1/adjustments").await.len(), 1000);

    // Its one row comes another way meanwhile.
    let mut same = goodwill("g1000");
    same["amount"] = "1.00".into();
    team.get_done(team.olga.post("/v1/adjustments", same).await).await;
    assert_eq!(code(&approve(&team.otto, second).await, 409), "approval_outdated");
    assert_eq!(team.send(&team.olga, "adjustments", "", &file).await, (0, 0));

    let export = "id,merchant_reference,amount,created_at,order_id,type\n\
                  a2,ada,10.00,2024-03-06,,sale\ndispute,ada,-4.00,2024-03-07,a2,dispute\n";
    let options = "chargeback.type=dispute&negative=refund";
    assert_eq!(team.send(&team.olga, "orders", options, export).await, (1, 1));
    assert_eq!(team.read("/v1/orders/a2").await["charged_back"], "0.00");
    approve(&team.otto, &team.the_pending_one().await).await.expect(200);
    assert_eq!(team.read("/v1/orders/a2").await["charged_back"], "4.00");
    assert_eq!(team.complaints().await, "");
}
