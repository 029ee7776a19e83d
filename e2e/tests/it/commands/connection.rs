use std::sync::{Arc, Mutex};

use axum::{
    Json, Router,
    http::{HeaderMap, StatusCode},
};
use serde_json::json;
use testkit::Stack;

use super::{REMIT, Shell};

type Seen = Arc<Mutex<Vec<HeaderMap>>>;

/// A gateway that answers with these statuses in turn, and keeps each request's headers.
async fn scripted_gateway(statuses: &'static [u16]) -> (String, Seen) {
    let seen = Seen::default();
    let requests = seen.clone();
    let answer = async move |headers: HeaderMap| {
        let mut requests = requests.lock().unwrap();
        let status = StatusCode::from_u16(statuses[requests.len()]).unwrap();
        requests.push(headers);
        (status, Json(json!({"code": "busy", "detail": "too much to do", "trace_id": "4bf92f"})))
    };
    let listener = tokio::net::TcpListener::bind("127.0.0.1:0").await.unwrap();
    let url = format!("http://{}", listener.local_addr().unwrap());
    tokio::spawn(axum::serve(listener, Router::new().fallback(answer)).into_future());
    (url, seen)
}

#[tokio::test]
async fn a_payment_is_retried_under_the_id_that_was_printed() {
    let (url, seen) = scripted_gateway(&[503, 429, 201]).await;
    let ran = Shell::alone().ok(&format!("remit pay a b 5 EUR --url {url} --key k")).await;
    let seen = seen.lock().unwrap();
    let ids: Vec<_> = seen.iter().map(|sent| sent["idempotency-key"].to_str().unwrap()).collect();
    assert_eq!(ids, [ids[0]; 3]);
    ran.says(&format!("--request-id {}", ids[0]));
}

#[tokio::test]
async fn a_call_without_an_id_is_not_repeated_after_an_outage() {
    let (url, seen) = scripted_gateway(&[503, 201]).await;
    let create = format!("REMIT_URL={url} REMIT_ADMIN_KEY=k remit keys create operator desk");
    Shell::alone().run(&create).await.exits(1).says("too much to do (busy, trace id 4bf92f)");
    let seen = seen.lock().unwrap();
    assert_eq!(seen.len(), 1);
    assert_eq!(seen[0]["authorization"], "Bearer k");
}

#[tokio::test]
async fn an_id_cannot_change_the_route() {
    let (url, seen) = scripted_gateway(&[]).await;
    for id in ["''", ".", ".."] {
        let show = format!("remit merchants show {id} --url {url} --key k");
        Shell::alone().run(&show).await.exits(1).says("cannot be used as an id");
    }
    assert!(seen.lock().unwrap().is_empty());
}

#[tokio::test]
async fn without_a_stack_it_says_what_to_do() {
    let shell = Shell::alone();
    shell.run("remit report").await.exits(1).says("remit up");
    shell.run("remit report --url remit.example --key k").await.exits(1).says("https://");
    for wrong in ["", "import", "import shoes f.csv", "report --json --csv", "runs --limit 0"] {
        shell.run(&format!("remit {wrong}")).await.exits(2);
    }
}

#[tokio::test]
async fn the_local_key_goes_only_to_the_local_stack() {
    let stack = crate::stack(&[]).await;
    let shell = Shell::beside(&stack);
    let (elsewhere, seen) = scripted_gateway(&[200]).await;
    shell.run(&format!("remit whoami --url {elsewhere}")).await.exits(1).says("--key");
    shell.ok(&format!("http_proxy={elsewhere} remit whoami")).await.prints("admin");
    assert!(seen.lock().unwrap().is_empty());
    shell.ok(&format!("remit whoami --url {}/", stack.url)).await.prints("admin");
    shell.run("remit whoami --key wrong").await.exits(1).says("trace id");
}

#[tokio::test]
async fn reaches_a_gateway_over_https() {
    let shell = Shell::alone();
    let certificate = "openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes \
        -keyout key.pem -out cert.pem -subj /CN=remit -addext subjectAltName=IP:127.0.0.1 \
        -addext basicConstraints=CA:FALSE";
    shell.ok(certificate).await;
    let path = |name| shell.folder.path().join(name).display().to_string();
    let tls = [("REMIT_TLS_CERT", &*path("cert.pem")), ("REMIT_TLS_KEY", &*path("key.pem"))];
    let stack = Stack::start(REMIT, &[], &tls).await;
    assert!(stack.url.starts_with("https://"));
    let whoami = format!("remit whoami --url {} --key {}", stack.url, testkit::ADMIN_KEY);
    shell.ok(&format!("{whoami} --ca-cert cert.pem")).await.prints("admin");
    shell.run(&whoami).await.exits(1).says("certificate");
    shell.run(&format!("{whoami} --ca-cert key.pem")).await.exits(1).says("no PEM certificate");
}
