//! A key for staff, and who holds its secret.

use serde_json::json;

use super::*;

#[tokio::test]
async fn a_staff_key_goes_to_its_requester_alone_and_works_once_approved() {
    let team = Team::with("keys,bank_details").await;
    let ask = async |client: &Client, role: &str, subject: &str| {
        client.post("/v1/api-keys", json!({"role": role, "subject": subject})).await
    };
    ask(&team.alice, "merchant", "ada").await.expect(201);

    let asked = ask(&team.alice, "admin", "carol").await;
    let (id, secret) = (waiting(&asked), text(&asked.expect(202)["key"]).to_owned());
    assert_eq!(asked.header("cache-control"), Some("no-store"));
    let carol = team.with_key(&secret);
    carol.get("/v1/me").await.expect(401);
    let shown = team.changes(&id).await.join("\n");
    assert!(shown.contains("secret_given_to: - > alice"), "{shown}");
    assert!(shown.contains("could approve the requests of alice"), "{shown}");
    assert!(team.olga.list("/v1/approvals?kind=keys").await.is_empty());
    approve(&team.olga, &id).await.expect(403);
    approve(&team.alice, &id).await.expect(403);

    let approved = approve(&team.bob, &id).await;
    approved.expect(200);
    let me = testkit::eventually("the key to work", async || {
        Some(carol.get("/v1/me").await).filter(|reply| reply.status == 200)
    });
    assert_eq!(me.await.expect(200)["subject"], "carol");
    let stored = "select (select string_agg(a::text, '') from approvals a)
                      || (select string_agg(l::text, '') from audit_log l)";
    let stored: String =
        sqlx::query_scalar(stored).fetch_one(&team.database("auth-svc")).await.unwrap();
    for place in [approved.text(), stored, team.logs()] {
        assert!(!place.contains(&secret));
    }
    // Bob was told that it would count as a person of its own.
    let change = waiting(&patch(&team.alice, SHOP, json!({"iban": NEW_IBAN})).await);
    approve(&carol, &change).await.expect(200);

    // What a stolen key asked for ends with it.
    let asked = ask(&carol, "admin", "mallory").await;
    let carols_key = text(&carol.get("/v1/me").await.expect(200)["key_id"]).to_owned();
    team.bob.request("DELETE", &format!("/v1/api-keys/{carols_key}")).send().await.expect(204);
    assert_eq!(code(&approve(&team.bob, &waiting(&asked)).await, 409), "approval_outdated");
    team.with_key(text(&asked.expect(202)["key"])).get("/v1/me").await.expect(401);
    assert_eq!(team.complaints().await, "");
}
