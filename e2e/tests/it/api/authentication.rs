use auth_svc::tokens::jwt::{Claims, SigningKey};
use base64::{Engine, engine::general_purpose::URL_SAFE_NO_PAD};
use jiff::Timestamp;
use platform::{
    grpc::Upstream,
    identity::{Caller, Passes, Role},
    secret::Secret,
};
use prost::Message;
use serde_json::json;
use testkit::{ADMIN_KEY, Client, Reply, Signal, Stack, eventually};
use tonic::{Code, Request, client::Grpc};
use uuid::Uuid;

use super::{DEMO_KEY, balance, payment, problem_code};
use crate::stack;

/// The gateway remembers auth-svc's answer for a moment.
async fn first_refusal(client: &Client) -> Reply {
    let refused = async || Some(client.get("/v1/me").await).filter(|reply| reply.status != 200);
    eventually("a refusal", refused).await
}

async fn token(stack: &Stack, key: &str) -> String {
    let reply = stack.with_key(key).request("POST", "/v1/tokens").send().await;
    assert_eq!(reply.header("cache-control"), Some("no-store"));
    reply.expect(200)["access_token"].as_str().unwrap().to_owned()
}

fn service_secret(stack: &Stack) -> Secret {
    let secret = std::fs::read_to_string(stack.data_dir().join("secrets/service")).unwrap();
    secret.trim().to_owned().into()
}

#[tokio::test]
async fn a_credential_is_taken_in_two_forms_and_no_other() {
    let stack = stack(&["--demo"]).await;
    let token = token(&stack, DEMO_KEY).await;
    let (bearer_key, bearer_token) = (format!("Bearer {DEMO_KEY}"), format!("bearer {token}"));
    for (authorization, user_id, status) in [
        (DEMO_KEY, Some("1"), 200),
        (&bearer_key, None, 200),
        (&bearer_key, Some("1"), 200),
        (&bearer_token, None, 200),
        (DEMO_KEY, None, 401),
        (DEMO_KEY, Some("2"), 401),
        (&bearer_key, Some("2"), 401),
        (&bearer_token, Some(""), 401),
        (&token, Some("1"), 401),
        (&format!("Basic {DEMO_KEY}"), Some("1"), 401),
        ("Bearer", Some("1"), 401),
        (&"k".repeat(5000), Some("1"), 401),
    ] {
        let mut request = stack.anonymous().request("GET", "/v1/me");
        if let Some(user_id) = user_id {
            request = request.header("x-user-id", user_id);
        }
        let reply = request.header("authorization", authorization).send().await;
        assert_eq!(reply.status, status, "{authorization} as {user_id:?}");
    }
    problem_code(&stack.with_key(&token).request("POST", "/v1/tokens").send().await, 401);
}

#[tokio::test]
async fn expired_unsigned_wrong_key_and_wrong_audience_tokens_are_401() {
    let stack = stack(&[]).await;
    let token = token(&stack, ADMIN_KEY).await;
    let payload = token.split('.').nth(1).unwrap();
    let good: Claims = serde_json::from_slice(&URL_SAFE_NO_PAD.decode(payload).unwrap()).unwrap();
    let (id, salt): (Uuid, [u8; 32]) = sqlx::query_as("select id, salt from signing_keys")
        .fetch_one(&stack.database("auth-svc"))
        .await
        .unwrap();
    let secret = service_secret(&stack);
    let sign = |secret, claims| SigningKey::derive(id, &salt, secret)?.sign(&claims);
    let ask = async |token: &str| stack.with_key(token).get("/v1/me").await.status;
    assert_eq!(
        ask(&sign(&secret, Claims { jti: Uuid::nil(), ..good.clone() }).unwrap()).await,
        200
    );

    let unsigned = URL_SAFE_NO_PAD.encode(json!({"alg": "none", "kid": id}).to_string());
    let pass = |caller| testkit::passes().issue(caller, Timestamp::now());
    let admin = Caller::new(&good.client_id, Role::Admin, "a");
    for (what, token) in [
        ("expired", sign(&secret, Claims { exp: good.iat, ..good.clone() })),
        ("unsigned", Ok(format!("{unsigned}.{payload}."))),
        ("wrong key", sign(&Secret::generate(), good.clone())),
        ("wrong audience", sign(&secret, Claims { aud: "another".into(), ..good.clone() })),
        ("a service's pass", pass(Caller::service("disbursement-svc"))),
        ("a caller's pass", pass(admin)),
    ] {
        assert_eq!(ask(&token.unwrap()).await, 401, "{what}");
    }
}

#[tokio::test]
async fn a_revoked_key_and_its_token_stop_working() {
    let stack = stack(&[]).await;
    let key = stack.new_key("operator", "otto").await;
    let clients = [stack.with_key(&token(&stack, &key).await), stack.with_key(&key)];
    clients[0].get("/v1/me").await.expect(200);
    let me = clients[1].get("/v1/me").await.expect(200);
    let path = format!("/v1/api-keys/{}", me["key_id"].as_str().unwrap());
    stack.admin.request("DELETE", &path).send().await.expect(204);

    for client in clients {
        problem_code(&first_refusal(&client).await, 401);
    }
}

#[tokio::test]
async fn nothing_passes_while_auth_svc_is_down() {
    let stack = stack(&["--demo"]).await;
    let user = stack.with_key(DEMO_KEY);
    user.post("/pay_user", payment("before", 1)).await.expect(200);

    stack.signal("auth-svc", Signal::SIGSTOP);
    first_refusal(&user).await;
    let (refused, ready) =
        tokio::join!(user.post("/pay_user", payment("during", 1)), user.get("/readyz"));
    stack.signal("auth-svc", Signal::SIGCONT);
    problem_code(&refused, 503);
    assert_eq!(refused.header("retry-after"), Some("1"));
    assert!(ready.expect(503)["detail"].as_str().unwrap().contains("auth-svc"));

    stack.until_ready().await;
    assert_eq!(balance(&user, "1").await, "999.00");
}

/// The parts of `google.protobuf.FileDescriptorSet` that name the RPCs.
#[derive(Message)]
struct Descriptors {
    #[prost(message, repeated, tag = "1")]
    files: Vec<ProtoFile>,
}

#[derive(Message)]
struct ProtoFile {
    #[prost(string, tag = "2")]
    package: String,
    #[prost(message, repeated, tag = "6")]
    services: Vec<ProtoService>,
}

#[derive(Message)]
struct ProtoService {
    #[prost(string, tag = "1")]
    name: String,
    #[prost(message, repeated, tag = "2")]
    methods: Vec<ProtoMethod>,
}

#[derive(Message)]
struct ProtoMethod {
    #[prost(string, tag = "1")]
    name: String,
}

#[tokio::test]
async fn every_rpc_but_authentication_needs_an_identity_and_no_service_is_a_superuser() {
    let signing_in = ["Authentication", "MerchantSignIn"];
    let stack = stack(&[]).await;
    let mut paths = Vec::new();
    for ProtoFile { package, services } in Descriptors::decode(proto::DESCRIPTORS).unwrap().files {
        for service in
            services.iter().filter(|service| !signing_in.contains(&service.name.as_str()))
        {
            let path = |rpc: &ProtoMethod| format!("/{package}.{}/{}", service.name, rpc.name);
            paths.extend(service.methods.iter().map(path));
        }
    }
    assert!(paths.contains(&"/remit.payment.v1.Ledger/Transfer".to_owned()));

    let admin = Caller::new("made-up", Role::Admin, "eve");
    for service in ["auth-svc", "payment-svc", "disbursement-svc", "import-svc"] {
        let is_superuser = sqlx::query_scalar::<_, String>("show is_superuser");
        assert_eq!(is_superuser.fetch_one(&stack.database(service)).await.unwrap(), "off");
        let anonymous = Upstream::new("service", &stack.address(service));
        let forged = anonymous.calling_as(admin.clone(), Passes::new(&Secret::generate()).unwrap());
        // As another service could sign it.
        let by_service = Passes::new(&service_secret(&stack)).unwrap();
        let by_service = anonymous.calling_as(admin.clone(), by_service);
        let with_key = anonymous.forwarding(format!("Bearer {ADMIN_KEY}").try_into().unwrap());
        for channel in [anonymous, forged, by_service, with_key] {
            let mut client = Grpc::new(channel);
            for path in &paths {
                let codec = tonic_prost::ProstCodec::<(), ()>::default();
                let answer = client.unary(Request::new(()), path.parse().unwrap(), codec).await;
                assert_eq!(answer.unwrap_err().code(), Code::Unauthenticated, "{service} {path}");
            }
        }
    }
}
