//! Signing in, the session's cookie, and what each role can open.

use serde_json::json;
use testkit::{ADMIN_KEY, Call};

use super::{Visitor, location, paid_merchant};

const STAFF_PAGES: [&str; 15] = [
    "/console/plans",
    "/console/forecast",
    "/console/reports",
    "/console/imports",
    "/console/runs",
    "/console/bank-files",
    "/console/bank-files/accounts",
    "/console/bank-files/external",
    "/console/bank-statements",
    "/console/bank-statements/entries",
    "/console/reconciliation",
    "/console/verify",
    "/console/books",
    "/console/books/journal",
    "/console/books/trial-balance.csv",
];

#[tokio::test]
async fn a_session_is_guarded_and_ends_with_its_key() {
    let stack = crate::stack(&[]).await;
    let nobody = Visitor { client: stack.anonymous(), cookie: String::new() };
    let sign_in =
        async |key, next| nobody.post("/console/sign-in", &[("key", key), ("next", next)]).await;
    assert_eq!(location(&nobody.get("/console/runs").await), "/?next=%2Fconsole%2Fruns");
    let refused = sign_in("not-a-key", "").await;
    assert_eq!((refused.status, refused.header("set-cookie")), (401, None));
    assert!(!refused.text().contains("not-a-key"));

    let signed_in = sign_in(ADMIN_KEY, "/console/runs").await;
    assert_eq!(location(&signed_in), "/console/runs");
    assert!(!signed_in.header("set-cookie").unwrap().contains(ADMIN_KEY));
    let flags: Vec<_> = signed_in.header("set-cookie").unwrap().split("; ").skip(1).collect();
    assert_eq!(flags, ["HttpOnly", "SameSite=Strict", "Path=/"]);
    for elsewhere in ["//shop.invalid/console", "https://shop.invalid", "/console/\r\nx: y"] {
        assert_eq!(location(&sign_in(ADMIN_KEY, elsewhere).await), "/console");
    }
    let proxied = nobody.request("POST", "/console/sign-in").header("x-forwarded-proto", "https");
    let proxied = Call(proxied.0.form(&[("key", ADMIN_KEY)])).send().await;
    assert!(proxied.header("set-cookie").unwrap().contains("; Secure"));

    let key = json!({"role": "operator", "subject": "finance"});
    let key = stack.admin.post("/v1/api-keys", key).await.expect(201);
    let operator = Visitor::sign_in(&stack, key["key"].as_str().unwrap()).await;
    assert_eq!(location(&operator.get("/").await), "/console");
    operator.get("/v1/merchants").await.expect(401);
    for page in [nobody.get("/").await, operator.get("/console").await] {
        page.expect(200);
        let policy = page.header("content-security-policy").unwrap();
        assert!(policy.starts_with("default-src 'none';") && !policy.contains("unsafe"));
        assert!(policy.contains("frame-ancestors 'none'") && !policy.contains("script-src"));
        assert_eq!(page.header("cache-control"), Some("no-store"));
    }

    for (header, value) in [
        ("sec-fetch-site", "cross-site"),
        ("sec-fetch-site", "same-site"),
        ("origin", "https://shop.invalid"),
    ] {
        for path in ["/console/runs", "/console/sign-in", "/console/sign-out"] {
            let post = operator.request("POST", path).header(header, value);
            Call(post.0.form(&[("key", ADMIN_KEY)])).send().await.expect(403);
        }
    }
    assert!(stack.admin.list("/v1/runs").await.is_empty());
    location(&operator.post("/console/runs", &[]).await);
    assert_eq!(stack.admin.list("/v1/runs").await.len(), 1);

    let signed_out = operator.post("/console/sign-out", &[]).await;
    assert!(signed_out.header("set-cookie").unwrap().contains("Max-Age=0"));
    // A copy of the cookie is of no use either.
    assert!(location(&operator.get("/console").await).starts_with("/?"));
    let operator = Visitor::sign_in(&stack, key["key"].as_str().unwrap()).await;
    operator.page("/console").await;
    let revoke = format!("/v1/api-keys/{}", key["id"].as_str().unwrap());
    stack.admin.request("DELETE", &revoke).send().await.expect(204);
    let turned_away = async || Some(operator.get("/console").await).filter(|r| r.status == 303);
    let turned_away = testkit::eventually("the revocation", turned_away).await;
    assert!(location(&turned_away).starts_with("/?"));
    assert!(turned_away.header("set-cookie").unwrap().contains("Max-Age=0"));
}

#[tokio::test]
async fn each_role_opens_only_its_own_pages() {
    let stack = crate::stack(&["--demo"]).await;
    let own = format!("/console/disbursements/{}", paid_merchant(&stack, "ours").await);
    let other_reference = paid_merchant(&stack, "theirs").await;
    let other = format!("/console/disbursements/{other_reference}");
    let as_role =
        async |role, subject| Visitor::sign_in(&stack, &stack.new_key(role, subject).await).await;

    let admin = Visitor::sign_in(&stack, ADMIN_KEY).await;
    let operator = as_role("operator", "finance").await;
    let merchant = as_role("merchant", "ours").await;
    let user = as_role("user", "1").await;
    for path in STAFF_PAGES {
        for (visitor, status) in [(&admin, 200), (&operator, 200), (&merchant, 403), (&user, 403)] {
            assert_eq!(visitor.get(path).await.status, status, "{path}");
        }
    }

    assert!(admin.page("/console/accounts").await.contains("SGD\u{a0}1,000.00"));
    assert!(admin.page("/console/merchants/ours").await.contains("Change the bank details"));
    operator.get("/console/accounts").await.expect(403);
    assert!(!operator.page("/console/merchants/ours").await.contains("Change the bank details"));
    let details = [("name", "Other"), ("iban", "GB82WEST12345698765432"), ("bic", "")];
    operator.post("/console/merchants/ours/bank-details", &details).await.expect(403);

    assert_eq!(location(&merchant.get("/console").await), "/console/merchants/ours");
    let home = merchant.page("/console/merchants/ours").await;
    assert!(home.contains(&own) && !home.contains("Hold payouts"));
    assert!(STAFF_PAGES.iter().all(|path| !home.contains(path)));
    assert!(merchant.page(&own).await.contains("€99.05"));
    for list in ["/console/disbursements", "/console/disbursements.csv"] {
        let rows = merchant.page(list).await;
        assert!(rows.contains("99.05") && !rows.contains(&other_reference));
    }
    let statement = format!("{other}/statement.csv");
    for path in [&other, &statement, "/console/merchants/theirs", "/console/orders/theirs-1"] {
        merchant.get(path).await.expect(404);
    }
    for text in ["theirs", "theirs-1", &other_reference] {
        assert!(
            merchant.page(&format!("/console/search?q={text}")).await.contains("Nothing found")
        );
    }
    merchant.post("/console/merchants/ours/release", &[]).await.expect(403);

    assert_eq!(location(&user.get("/console").await), "/console/accounts/1");
    assert!(user.page("/console/accounts/1").await.contains("SGD\u{a0}1,000.00"));
    for path in ["/console/accounts", "/console/accounts/2", "/console/disbursements", &own] {
        user.get(path).await.expect(403);
    }
}

#[tokio::test]
async fn an_operation_that_the_endpoints_file_removes_is_not_offered() {
    let removed = ["\"get_forecast\"", "\"start_run\""];
    let built_in = gateway::endpoints::built_in_file();
    let lines = built_in.lines();
    let kept: Vec<_> = lines.filter(|line| !removed.iter().any(|it| line.contains(it))).collect();
    let file = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(&file, kept.join("\n")).unwrap();
    let settings = [("REMIT_ENDPOINTS", file.path().to_str().unwrap())];
    let stack = testkit::Stack::start(crate::REMIT, &[], &settings).await;

    let admin = Visitor::sign_in(&stack, ADMIN_KEY).await;
    let runs = admin.page("/console/runs").await;
    assert!(!runs.contains("/console/forecast") && !runs.contains("/console/runs/preview"));
    admin.get("/console/forecast").await.expect(403);
    admin.get("/console/forecast.csv").await.expect(403);
    admin.post("/console/runs", &[]).await.expect(403);
}
