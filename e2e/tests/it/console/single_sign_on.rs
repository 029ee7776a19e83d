//! Signing in through an OpenID Connect provider.

mod provider;

use std::{collections::HashMap, process::Command, process::Stdio};

use base64::{Engine, engine::general_purpose::URL_SAFE_NO_PAD};
use ed25519_dalek::SigningKey;
use jiff::Timestamp;
use local::{Child, free_address};
use serde_json::{Value, json};
use testkit::{Reply, Stack, eventually};

use self::provider::{CLIENT_ID, CLIENT_SECRET, Provider, published_key, sign};
use super::{Visitor, browser::Browser, location};

async fn stack_with_provider(issuer: &str) -> Stack {
    let port = free_address().unwrap().port().to_string();
    let redirect_url = format!("http://127.0.0.1:{port}/console/sign-in/callback");
    let settings = [
        ("REMIT_OIDC_ISSUER", issuer),
        ("REMIT_OIDC_CLIENT_ID", CLIENT_ID),
        ("REMIT_OIDC_CLIENT_SECRET", CLIENT_SECRET),
        ("REMIT_OIDC_REDIRECT_URL", &redirect_url),
        ("REMIT_OIDC_ROLES_CLAIM", "access.groups"),
        ("REMIT_OIDC_ROLES", "viewer=auditors, operator=finance, admin=treasury"),
    ];
    Stack::start(crate::REMIT, &["--port", &port], &settings).await
}

/// A sign-in that has got as far as the provider.
struct Attempt {
    browser: Visitor,
    /// The query with which the browser was sent there.
    asked: HashMap<String, String>,
    /// What an honest provider would say of Ada, who is in finance.
    claims: Value,
}

impl Attempt {
    async fn begin(stack: &Stack, provider: &Provider) -> Self {
        let reply = stack.anonymous().get("/console/sign-in/provider?next=/console/runs").await;
        let url = reqwest::Url::parse(&location(&reply)).unwrap();
        let asked: HashMap<_, _> = url.query_pairs().into_owned().collect();
        let now = Timestamp::now().as_second();
        let claims = json!({
            "iss": provider.issuer, "aud": CLIENT_ID, "iat": now - 100, "exp": now + 600,
            "nonce": asked["nonce"], "sub": "1001", "email": "Ada@example.com",
            "access": {"groups": ["auditors", "finance", "choir"]},
        });
        Self { browser: visitor(stack, &reply), asked, claims }
    }

    fn callback(&self, provider: &Provider, id_token: String) -> String {
        let code = provider.grant(&self.asked["code_challenge"], id_token);
        format!("/console/sign-in/callback?code={code}&state={}", self.asked["state"])
    }

    async fn finish(&self, provider: &Provider) -> Reply {
        self.browser.get(&self.callback(provider, sign(&self.claims, &published_key()))).await
    }
}

/// Someone with the first cookie that `reply` sets.
fn visitor(stack: &Stack, reply: &Reply) -> Visitor {
    let cookie = reply.header("set-cookie").unwrap().split(';').next().unwrap().to_owned();
    Visitor { client: stack.anonymous(), cookie }
}

#[track_caller]
fn assert_refused(reply: &Reply, status: u16, cause: &str) {
    assert_eq!((reply.status, reply.header("set-cookie")), (status, None), "{cause}");
    assert!(reply.text().contains(cause), "{cause}: {}", reply.text());
}

#[tokio::test]
async fn a_sign_in_that_is_wrong_in_one_way_is_refused() {
    let provider = Provider::start().await;
    let stack = stack_with_provider(&provider.issuer).await;
    let begin = async || Attempt::begin(&stack, &provider).await;
    for (claim, value, status, cause) in [
        ("nonce", json!(begin().await.asked["nonce"]), 401, "nonce of another sign-in"),
        ("nonce", Value::Null, 401, "nonce of another sign-in"),
        ("aud", json!("another-program"), 401, "another audience"),
        ("iss", json!("https://provider.invalid"), 401, "another issuer"),
        ("exp", json!(Timestamp::now().as_second() - 1), 401, "has expired"),
        ("access", json!({"groups": ["choir", "admin"]}), 403, "no role"),
        ("access", Value::Null, 403, "no role"),
        ("email_verified", json!(false), 403, "has not verified"),
        ("email", Value::Null, 403, "does not say who you are"),
    ] {
        let mut attempt = begin().await;
        attempt.claims[claim] = value;
        assert_refused(&attempt.finish(&provider).await, status, cause);
    }

    let (ours, theirs) = (begin().await, begin().await);
    let good = || sign(&ours.claims, &published_key());
    let callback = ours.callback(&provider, good());
    assert_refused(&theirs.browser.get(&callback).await, 401, "state does not match");
    assert_refused(&stack.anonymous().get(&callback).await, 401, "state does not match");
    // Someone who took the code has a state of their own, and lacks the PKCE verifier.
    let stolen = callback.replace(&ours.asked["state"], &theirs.asked["state"]);
    assert_refused(&theirs.browser.get(&stolen).await, 401, "invalid_grant");

    let forged = sign(&ours.claims, &SigningKey::from_bytes(&[2; 32]));
    let payload = good().split('.').nth(1).unwrap().to_owned();
    let unsigned = format!("{}.{payload}.", URL_SAFE_NO_PAD.encode(r#"{"alg":"none"}"#));
    for id_token in [forged, unsigned] {
        let reply = ours.browser.get(&ours.callback(&provider, id_token)).await;
        assert_refused(&reply, 401, "signature");
    }
    let denied = ours.browser.get("/console/sign-in/callback?error=access_denied").await;
    assert_refused(&denied, 401, "did not sign you in");
    assert!(stack.admin.list("/v1/sessions").await.is_empty());

    let callback = ours.callback(&provider, good());
    assert!(ours.browser.get(&callback).await.text().contains("url=/console/runs"));
    assert_refused(&ours.browser.get(&callback).await, 401, "invalid_grant");
    let sessions = stack.admin.list("/v1/sessions").await;
    assert_eq!((sessions.len(), &sessions[0]["role"]), (1, &json!("operator")));
    assert!(!stack.logs().contains(CLIENT_SECRET) && !stack.logs().contains(&ours.asked["state"]));
}

#[tokio::test]
async fn a_key_counts_as_whoever_made_it_after_single_sign_on() {
    let provider = Provider::start().await;
    let stack = stack_with_provider(&provider.issuer).await;
    let mut attempt = Attempt::begin(&stack, &provider).await;
    attempt.claims["access"]["groups"] = json!("treasury");
    let ada = visitor(&stack, &attempt.finish(&provider).await);

    ada.post("/console/keys", &[("role", "admin"), ("subject", "bo")]).await.expect(200);
    let key = stack.admin.list("/v1/api-keys").await.pop().unwrap();
    assert_eq!(key["also_counts_as"], json!(["ada@example.com", "oidc:1001"]));

    location(&ada.post("/console/sign-out", &[]).await);
    assert!(location(&ada.get("/console").await).starts_with("/?"));
    let log = stack.admin.list("/v1/audit/log").await;
    let hers = log.iter().filter(|entry| entry["actor"] == "Ada@example.com");
    let actions: Vec<_> = hers.map(|entry| &entry["action"]).collect();
    assert_eq!(actions, ["session.started", "api_key.created", "session.ended"]);
}

#[tokio::test]
async fn keys_work_while_the_provider_is_down_and_there_is_none_by_default() {
    let stack = stack_with_provider(&format!("http://{}", free_address().unwrap())).await;
    assert_refused(&stack.anonymous().get("/console/sign-in/provider").await, 503, "not answering");
    Visitor::sign_in(&stack, testkit::ADMIN_KEY).await.page("/console").await;
    drop(stack);

    let stack = crate::stack(&[]).await;
    assert!(!stack.anonymous().get("/").await.text().contains("/console/sign-in/provider"));
    stack.anonymous().get("/console/sign-in/provider").await.expect(404);
}

#[tokio::test]
#[ignore = "needs Chromium and oidc-provider-mock"]
async fn staff_sign_in_at_the_mock_provider_in_a_browser() {
    let address = free_address().unwrap();
    let mut command = Command::new("oidc-provider-mock");
    command.args(["--port", &address.port().to_string(), "--require-nonce", "true"]);
    for (name, group) in [("ada", "finance"), ("guest", "choir")] {
        let email = format!("{name}@example.com");
        let claims = json!({"sub": name, "email": email, "access": {"groups": [group]}});
        command.args(["--user-claims", &claims.to_string()]);
    }
    command.stdout(Stdio::null()).stderr(Stdio::null());
    let _provider = Child::spawn(&mut command).expect("oidc-provider-mock is on PATH");
    // To a browser, localhost is another site than 127.0.0.1, as a real provider is.
    let stack = stack_with_provider(&format!("http://localhost:{}", address.port())).await;
    eventually("the provider", async || tokio::net::TcpStream::connect(address).await.ok()).await;
    let profile = tempfile::tempdir().unwrap();
    let browser = Browser::start(profile.path()).await;

    let runs = format!("{}/console/runs", stack.url);
    browser.client.goto(&runs).await.unwrap();
    browser.press("Use single sign-on").await;
    browser.press("guest").await;
    assert!(browser.read("//*[@role='alert']").await.contains("guest@example.com no role"));

    browser.press("Use single sign-on").await;
    browser.press("ada").await;
    assert_eq!(browser.read("//form[@class='who']/p").await, "ada@example.com Operator");
    assert_eq!(browser.read("//h1").await, "Runs");

    browser.press("Sign out").await;
    browser.client.goto(&runs).await.unwrap();
    assert_eq!(browser.read("//h1").await, "Sign in");
    assert!(stack.admin.list("/v1/sessions").await.is_empty());
    browser.client.close().await.unwrap();
}
