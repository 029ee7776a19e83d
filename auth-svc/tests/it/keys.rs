use auth_svc::DEMO_KEYS;
use jiff::Timestamp;
use platform::identity::Role;
use proto::{
    auth::{CreateKeyRequest, keys_client::KeysClient},
    common::{Empty, PageRequest, RecordId},
};
use testkit::{Database, refusal};
use tonic::Code;

use crate::{ADMIN_KEY, Auth, PROGRAM};

#[tokio::test]
async fn a_key_gives_a_pass_until_it_is_revoked_on_any_replica() {
    let database = Database::new().await;
    let (one, two) = tokio::join!(Auth::start(&database, &[]), Auth::start(&database, &[]));
    let key = one.create("merchant", "corner_shop").await.unwrap();
    let token = one.token(key.key()).await.unwrap();

    for (secret, from_token) in [(key.key(), false), (token.as_str(), true)] {
        let identity = two.identify(secret).await.unwrap();
        let caller = testkit::passes().verify(&identity.pass, Timestamp::now()).unwrap();
        assert_eq!((caller.role, caller.subject.as_str()), (Role::Merchant, "corner_shop"));
        assert_eq!((&caller.key_id, identity.from_token), (&key.id, from_token));
    }

    one.revoke(&key.id).await.unwrap();
    one.revoke(&key.id).await.unwrap();
    assert_eq!(two.denial(key.key()).await, "invalid_key");
    assert_eq!(two.denial(&token).await, "invalid_token");
    let log = [
        "auth-svc api_key.created",
        "auth-svc signing_key.created",
        "treasury api_key.created",
        "corner_shop token.issued",
        "treasury api_key.revoked",
    ];
    assert_eq!(two.audit_log().await, log);
}

#[tokio::test]
async fn bad_requests_are_refused_by_name() {
    let database = Database::new().await;
    let auth = Auth::start(&database, &[]).await;
    for (role, subject, code) in [
        ("service", "import-svc", "invalid_role"),
        ("user", "", "missing_value"),
        ("user", &"x".repeat(37), "too_long"),
        ("merchant", "a\0b", "invalid_text"),
    ] {
        assert_eq!(refusal(auth.create(role, subject).await).code, code);
    }
    for id in ["", "a\0b", "3f0e7c1e-5a52-4c0b-9d58-0c8f6f3f7a11"] {
        assert_eq!(refusal(auth.revoke(id).await).kind, Code::NotFound);
    }
    for secret in ["", "a\0b", "a.b.c", &"k".repeat(100_000)] {
        assert_eq!(auth.denial(secret).await, "invalid_key");
    }
}

#[tokio::test]
async fn only_an_admin_manages_keys() {
    let database = Database::new().await;
    let auth = Auth::start(&database, &[]).await;
    let others = [Role::Operator, Role::Ingest, Role::User, Role::Merchant, Role::Service]
        .map(|role| (auth.0.as_caller(role, "x"), Code::PermissionDenied));
    for (channel, kind) in others.into_iter().chain([(auth.0.anonymous(), Code::Unauthenticated)]) {
        let mut keys = KeysClient::new(channel);
        assert_eq!(refusal(keys.create_key(CreateKeyRequest::default()).await).kind, kind);
        assert_eq!(refusal(keys.list_keys(PageRequest::default()).await).kind, kind);
        assert_eq!(refusal(keys.revoke_key(RecordId::default()).await).kind, kind);
        assert_eq!(refusal(keys.rotate_signing_key(Empty {}).await).kind, kind);
    }
}

#[tokio::test]
async fn keys_are_listed_oldest_first_without_their_secrets() {
    let database = Database::new().await;
    let auth = Auth::start(&database, &[]).await;
    auth.create("user", "7").await.unwrap();
    auth.create("operator", "").await.unwrap();

    let page = async |cursor| {
        auth.admin().list_keys(PageRequest { limit: Some(2), cursor }).await.unwrap().into_inner()
    };
    let first = page(None).await;
    let last = page(first.next_cursor).await;
    assert_eq!(last.next_cursor, None);
    let keys = first.data.iter().chain(&last.data);
    let keys: Vec<_> = keys.map(|key| (key.subject.as_str(), key.key.as_ref())).collect();
    assert_eq!(keys, [("admin", None), ("7", None), ("operator", None)]);
}

#[tokio::test]
async fn the_admin_key_follows_its_setting_but_a_revocation_is_final() {
    let database = Database::new().await;
    let with = async |key| Auth::start(&database, &[("REMIT_ADMIN_KEY", key)]).await;
    assert_eq!(with(ADMIN_KEY).await.identify(ADMIN_KEY).await.unwrap().role, "admin");
    assert!(with("").await.identify(ADMIN_KEY).await.is_ok());

    let changed = with("x").await;
    assert!(changed.identify("x").await.is_ok());
    assert_eq!(changed.denial(ADMIN_KEY).await, "invalid_key");

    let back = with(ADMIN_KEY).await;
    assert_eq!(back.denial("x").await, "invalid_key");
    back.revoke(&back.identify(ADMIN_KEY).await.unwrap().key_id).await.unwrap();
    assert_eq!(with(ADMIN_KEY).await.denial(ADMIN_KEY).await, "invalid_key");
}

#[tokio::test]
async fn start_up_stops_without_a_usable_admin_key() {
    let database = Database::new().await;
    for (key, complaint) in [("", "set REMIT_ADMIN_KEY"), (DEMO_KEYS[0].1, "is a demo key")] {
        let mut command = tokio::process::Command::new(PROGRAM);
        command
            .env_clear()
            .env("REMIT_LISTEN", "127.0.0.1:0")
            .env("REMIT_DATABASE_URL", &database.url)
            .env("REMIT_SERVICE_SECRET", testkit::SERVICE_SECRET)
            .env("REMIT_ADMIN_KEY", key);
        let output = command.kill_on_drop(true).output().await.unwrap();
        assert!(!output.status.success());
        assert!(String::from_utf8_lossy(&output.stderr).contains(complaint));
    }
}

#[tokio::test]
async fn demo_keys_are_added_once_and_work_only_in_a_demo() {
    let database = Database::new().await;
    let with = async |demo| Auth::start(&database, &[("REMIT_DEMO", demo)]).await;
    let demo = with("1").await;
    for (subject, key) in DEMO_KEYS {
        let identity = demo.identify(key).await.unwrap();
        assert_eq!((identity.role.as_str(), identity.subject.as_str()), ("user", subject));
    }
    let [(_, first), (_, second)] = DEMO_KEYS;
    let token = demo.token(first).await.unwrap();
    demo.revoke(&demo.identify(second).await.unwrap().key_id).await.unwrap();

    let plain = with("false").await;
    assert_eq!(plain.denial(first).await, "invalid_key");
    assert_eq!(plain.denial(&token).await, "invalid_token");
    let listed = plain.admin().list_keys(PageRequest::default()).await.unwrap();
    assert_eq!(listed.into_inner().data.len(), 1);

    let again = with("true").await;
    assert!(again.identify(first).await.is_ok());
    assert_eq!(again.denial(second).await, "invalid_key");
}

#[tokio::test]
async fn no_secret_is_logged_or_stored() {
    let database = Database::new().await;
    let mut auth = Auth::start(&database, &[("REMIT_LOG", "debug")]).await;
    let key = auth.create("user", "7").await.unwrap();
    let token = auth.token(key.key()).await.unwrap();
    let pass = auth.identify(&token).await.unwrap().pass;
    let mistyped = format!("{}!", &key.key()[1..]);
    auth.denial(&mistyped).await;

    let stored: String = sqlx::query_scalar(
        "select concat(
             (select string_agg(k::text || encode(hash, 'escape'), ' ') from api_keys k),
             (select string_agg(s::text, ' ') from signing_keys s),
             (select string_agg(a::text, ' ') from audit_log a))",
    )
    .fetch_one(&database.pool)
    .await
    .unwrap();
    auth.0.stop().await;
    let log = auth.0.log();
    assert!(stored.contains(&key.id) && log.contains("IssueToken"));
    for secret in [ADMIN_KEY, key.key(), &token, &pass, &mistyped, testkit::SERVICE_SECRET] {
        assert!(!stored.contains(secret) && !log.contains(secret), "{secret}");
    }
}
