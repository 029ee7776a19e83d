use futures::future::join_all;
use serde_json::json;
use testkit::{ADMIN_KEY, Signal, Stack, eventually};
use tokio::{
    io::{AsyncBufReadExt, AsyncReadExt, AsyncWriteExt, BufReader},
    net::TcpStream,
};

use super::{DEMO_KEY, problem_code};
use crate::{REMIT, stack};

const MERCHANTS: &str = "reference,email,live_on,disbursement_frequency,minimum_monthly_fee\n\
                         corner_books,,2024-01-01,DAILY,0\n";

/// An upload whose headers are sent, and whose body waits for the gateway's word.
struct Upload(BufReader<TcpStream>);

impl Upload {
    async fn announce(stack: &Stack, length: usize) -> Self {
        let mut upload =
            Self(BufReader::new(TcpStream::connect(stack.address("gateway")).await.unwrap()));
        let head = format!(
            "POST /v1/imports/merchants HTTP/1.1\r\nHost: remit\r\nExpect: 100-continue\r\n\
             Authorization: Bearer {ADMIN_KEY}\r\nContent-Length: {length}\r\n\r\n"
        );
        upload.send(&head).await;
        upload
    }

    async fn send(&mut self, text: &str) {
        self.0.write_all(text.as_bytes()).await.unwrap();
    }

    async fn next_status(&mut self) -> u16 {
        let mut lines = (&mut self.0).lines();
        loop {
            let line = lines.next_line().await.unwrap().unwrap();
            if let Some(status) = line.strip_prefix("HTTP/1.1 ") {
                return status[..3].parse().unwrap();
            }
        }
    }
}

#[tokio::test]
async fn a_key_that_calls_too_fast_is_slowed_alone() {
    let stack = Stack::start(REMIT, &["--demo"], &[("REMIT_RATE_LIMIT", "5")]).await;
    let user = stack.with_key(DEMO_KEY);
    let refused = eventually("a refusal", async || {
        let replies = join_all((0..20).map(|_| user.get("/v1/me"))).await;
        replies.into_iter().find(|reply| reply.status != 200)
    })
    .await;
    assert_eq!(problem_code(&refused, 429), "rate_limited");
    assert_eq!(refused.header("retry-after"), Some("1"));
    stack.admin.get("/v1/me").await.expect(200);
    eventually("the key's turn", async || (user.get("/v1/me").await.status == 200).then_some(()))
        .await;
}

#[tokio::test]
async fn wrong_keys_become_429_without_shutting_out_right_ones() {
    let stack = Stack::start(REMIT, &["--demo"], &[("REMIT_AUTH_FAILURE_LIMIT", "1")]).await;
    let guess = async |n: u32| stack.with_key(&format!("guess-{n}")).get("/v1/me").await;
    for n in 0..5 {
        problem_code(&guess(n).await, 401);
    }
    let slowed = eventually("a guess to be slowed", async || {
        join_all((5..20).map(guess)).await.into_iter().find(|reply| reply.status != 401)
    })
    .await;
    assert_eq!(problem_code(&slowed, 429), "too_many_failures");
    // A key that is new to a slowed address waits in line, and may be asked to try again.
    let honest = stack.with_key(DEMO_KEY);
    let served = async || (honest.get("/v1/me").await.status == 200).then_some(());
    eventually("the right key to be served", served).await;
}

#[tokio::test]
async fn a_body_past_its_limit_or_cut_short_is_not_kept() {
    let stack = stack(&[]).await;
    let large = json!({"id": "x".repeat(8 << 20), "currency": "EUR"});
    assert_eq!(problem_code(&stack.admin.post("/v1/accounts", large).await, 413), "too_large");
    assert_eq!(Upload::announce(&stack, (2 << 30) + 1).await.next_status().await, 413);

    let mut cut_short = Upload::announce(&stack, MERCHANTS.len() + 1).await;
    assert_eq!(cut_short.next_status().await, 100);
    cut_short.send(MERCHANTS).await;
    drop(cut_short);
    let ended = async || (stack.logs().matches("\"upload_import\"").count() == 2).then_some(());
    eventually("the upload to end", ended).await;
    assert_eq!(stack.admin.list("/v1/imports").await.len(), 0);
}

#[tokio::test]
async fn overload_is_refused_and_a_request_in_flight_outlasts_sigterm() {
    let stack = Stack::start(REMIT, &[], &[("REMIT_MAX_IN_FLIGHT", "1")]).await;
    let mut upload = Upload::announce(&stack, MERCHANTS.len()).await;
    assert_eq!(upload.next_status().await, 100);

    let refused = stack.admin.get("/v1/me").await;
    assert_eq!(problem_code(&refused, 503), "overloaded");
    assert_eq!(refused.header("retry-after"), Some("1"));
    stack.admin.get("/healthz").await.expect(200);

    stack.signal("gateway", Signal::SIGTERM);
    let address = stack.address("gateway");
    eventually("the listener to close", async || TcpStream::connect(&address).await.err()).await;
    upload.send(MERCHANTS).await;
    assert_eq!(upload.next_status().await, 202);
}

#[tokio::test]
async fn a_client_that_stops_sending_or_reading_loses_its_place() {
    let env = [("REMIT_MAX_IN_FLIGHT", "1"), ("REMIT_STALL_SECONDS", "2")];
    let stack = Stack::start(REMIT, &[], &env).await;
    let mut silent = Upload::announce(&stack, MERCHANTS.len()).await;
    assert_eq!([silent.next_status().await, silent.next_status().await], [100, 400]);

    // More than the sockets on the way can hold.
    let file = MERCHANTS.to_owned() + &(" ".repeat(32_000) + "\n").repeat(500);
    let import = stack.admin.import("merchants", "", file.clone()).await.expect(200);
    let mut deaf = TcpStream::connect(stack.address("gateway")).await.unwrap();
    let request = format!(
        "GET /v1/imports/{}/file HTTP/1.1\r\nHost: remit\r\nConnection: close\r\n\
         Authorization: Bearer {ADMIN_KEY}\r\n\r\n",
        import["id"].as_str().unwrap()
    );
    deaf.write_all(request.as_bytes()).await.unwrap();
    let mut answer = vec![0; 12];
    deaf.read_exact(&mut answer).await.unwrap();
    assert_eq!(answer, b"HTTP/1.1 200");

    eventually("a place", async || (stack.admin.get("/v1/me").await.status == 200).then_some(()))
        .await;
    deaf.read_to_end(&mut answer).await.unwrap();
    assert!(answer.len() < file.len() && !answer.ends_with(b"\r\n0\r\n\r\n"));
}
