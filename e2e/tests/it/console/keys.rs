//! The page of keys and sessions.

use testkit::{ADMIN_KEY, Stack, eventually};

use super::{MARKUP, Visitor, location, paid_merchant};

#[tokio::test]
async fn an_admin_makes_and_revokes_keys_and_ends_a_session() {
    let stack = crate::stack(&[]).await;
    paid_merchant(&stack, "tidy").await;
    let admin = Visitor::sign_in(&stack, ADMIN_KEY).await;
    let make = async |role: &str, subject: &str, last_day: &str| {
        let form = [("role", role), ("subject", subject), ("expires_at", last_day)];
        admin.post("/console/keys", &form).await
    };

    assert!(!make("merchant", "TIDY", "").await.text().contains("o such merchant"));
    let mistyped = make("merchant", MARKUP, "").await.text();
    assert!(mistyped.contains("There is no merchant") && !mistyped.contains(MARKUP));
    make("viewer", "vera", "2020-01-01").await.expect(400);
    let page = make("viewer", "vera", "2999-01-31").await.text();
    let secret = secret_on(&page);
    let page = admin.page("/console/keys").await;
    assert!(!page.contains(secret) && page.contains("1 Feb 2999"));
    assert_eq!(page.matches("No such merchant").count(), 1);

    let is_turned_away = async |visitor: &Visitor| {
        let refused = async || Some(visitor.get("/console").await).filter(|it| it.status == 303);
        assert!(location(&eventually("the end of a session", refused).await).starts_with("/?"));
    };
    let vera = Visitor::sign_in(&stack, secret).await;
    let session = stack.admin.list("/v1/sessions").await.pop().unwrap();
    let form = [("id", session["id"].as_str().unwrap())];
    location(&admin.post("/console/keys/sign-out", &form).await);
    is_turned_away(&vera).await;

    let vera = Visitor::sign_in(&stack, secret).await;
    vera.page("/console/keys").await;
    let form = [("id", session["key_id"].as_str().unwrap())];
    location(&admin.post("/console/keys/revoke", &form).await);
    is_turned_away(&vera).await;
    assert_eq!(stack.admin.list("/v1/sessions").await.len(), 1);
}

#[tokio::test]
async fn a_key_that_waits_for_a_second_person_is_shown_with_its_request() {
    let stack = Stack::start(crate::REMIT, &[], &[("REMIT_APPROVALS", "keys")]).await;
    let ada = Visitor::sign_in(&stack, &stack.new_key("admin", "ada").await).await;
    let page = ada.post("/console/keys", &[("role", "viewer"), ("subject", "vera")]).await.text();
    let request = stack.admin.list("/v1/approvals").await.remove(0);
    assert!(page.contains(&format!("/console/approvals/{}", request["id"].as_str().unwrap())));
    stack.with_key(secret_on(&page)).get("/v1/me").await.expect(401);
}

fn secret_on(page: &str) -> &str {
    page.split_once("id=\"new-key\">").unwrap().1.split('<').next().unwrap()
}
