//! A merchant asks for new bank details.

use serde_json::json;

use super::*;

const REQUESTS: &str = "/v1/merchants/ada/bank-details-requests";

#[tokio::test]
async fn only_an_admins_approval_applies_a_merchants_request_even_with_approvals_off() {
    let team = Team::with("").await;
    patch(&team.alice, SHOP, json!({"bic": "COBADEFFXXX"})).await.expect(200);
    let made = team.alice.post("/v1/api-keys", json!({"role": "merchant", "subject": "ada"})).await;
    let ada = team.with_key(text(&made.expect(201)["key"]));
    let ask = async |iban: &str| ada.post(REQUESTS, json!({"name": "Ada", "iban": iban})).await;

    let stranger = team.with_key(&team.new_key("merchant", "bo").await);
    stranger.post(REQUESTS, json!({"name": "Bo", "iban": NEW_IBAN})).await.expect(404);
    stranger.get(REQUESTS).await.expect(404);
    assert_eq!(code(&ask("NL00ABNA0417164300").await, 400), "invalid_iban");
    assert_eq!(code(&ask("").await, 400), "missing_value");

    let replaced = waiting(&ask(THIRD_IBAN).await);
    let id = waiting(&ask(NEW_IBAN).await);
    assert_eq!(waiting(&ask(NEW_IBAN).await), id);
    assert_eq!(code(&approve(&team.bob, &replaced).await, 409), "approval_outdated");
    // Alice made the merchant's key, so she may be the one who asked.
    for approver in [&ada, &team.olga, &team.alice] {
        approve(approver, &id).await.expect(403);
    }
    assert_eq!(team.read(SHOP).await["iban"], IBAN);
    let path = format!("/v1/approvals/{id}/approve");
    team.bob.post(&path, json!({"note": "for staff only"})).await.expect(200);
    let shop = team.read(SHOP).await;
    assert_eq!((&shop["iban"], &shop["bic"]), (&json!(NEW_IBAN), &json!(null)));
    assert_eq!(code(&ask(NEW_IBAN).await, 422), "same_bank_details");

    let seen = ada.get(REQUESTS).await;
    assert_eq!(seen.expect(200)["data"][0]["status"], "approved");
    assert!(!seen.text().contains("for staff only") && !seen.text().contains("bob"));

    for iban in [IBAN, THIRD_IBAN, IBAN] {
        waiting(&ask(iban).await);
    }
    assert_eq!(code(&ask(THIRD_IBAN).await, 422), "too_many_requests");
    assert_eq!(team.pending().await.len(), 1);
    assert_eq!(team.complaints().await, "");
}
