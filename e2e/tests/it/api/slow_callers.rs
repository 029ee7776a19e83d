//! One caller holds all that it can, and another is still served.

use std::{io::ErrorKind, net::Shutdown, time::Duration};

use axum::{body::Bytes, http::Request};
use futures::{StreamExt, stream::FuturesUnordered};
use h2::{SendStream, client::ResponseFuture};
use serde_json::{Value, json};
use testkit::{ADMIN_KEY, Stack, eventually};
use tokio::{
    io::{AsyncReadExt, AsyncWriteExt},
    net::TcpStream,
};

use super::{DEMO_KEY, payment, problem_code, with};
use crate::{REMIT, stack};

const MERCHANTS: &str = "reference,email,live_on,disbursement_frequency,minimum_monthly_fee\n\
                         corner_books,,2024-01-01,DAILY,0\n";
/// What the gateway allows on one HTTP/2 connection.
const STREAMS_PER_CONNECTION: usize = 200;

/// Requests over HTTP/2 that are left hanging: no answer is read beyond its status.
#[derive(Default)]
struct Dawdler {
    answers: FuturesUnordered<ResponseFuture>,
    unfinished: Vec<SendStream<Bytes>>,
    unread: Vec<h2::RecvStream>,
    sockets: Vec<std::net::TcpStream>,
}

/// Otherwise the stack, as it stops, would wait for these requests.
impl Drop for Dawdler {
    fn drop(&mut self) {
        for socket in &self.sockets {
            let _ = socket.shutdown(Shutdown::Both);
        }
    }
}

impl Dawdler {
    /// Without `body`, the requests' bodies never come.
    async fn post(stack: &Stack, count: usize, path: &str, key: &str, body: Option<&str>) -> Self {
        let mut dawdler = Self::default();
        while dawdler.answers.len() < count {
            let socket = std::net::TcpStream::connect(stack.address("gateway")).unwrap();
            socket.set_nonblocking(true).unwrap();
            dawdler.sockets.push(socket.try_clone().unwrap());
            let socket = TcpStream::from_std(socket).unwrap();
            let (mut client, connection) = h2::client::handshake(socket).await.unwrap();
            tokio::spawn(connection);
            for _ in 0..STREAMS_PER_CONNECTION.min(count - dawdler.answers.len()) {
                let request = Request::post(format!("{}{path}", stack.url))
                    .header("authorization", format!("Bearer {key}"))
                    .header("content-type", "application/x-www-form-urlencoded");
                client = client.ready().await.unwrap();
                let (answer, mut sender) =
                    client.send_request(request.body(()).unwrap(), false).unwrap();
                if let Some(body) = body {
                    sender.send_data(body.to_owned().into(), true).unwrap();
                }
                dawdler.answers.push(answer);
                dawdler.unfinished.push(sender);
            }
        }
        dawdler
    }

    /// Waits for that many answers, which must all have this status.
    async fn expect(&mut self, count: usize, status: u16) {
        for _ in 0..count {
            let answer = self.answers.next().await.unwrap().unwrap();
            assert_eq!(answer.status(), status);
            self.unread.push(answer.into_body());
        }
    }
}

fn batch(name: &str, amount: &str) -> Value {
    let transfer = |number| {
        let transfer = with(payment(&format!("{name}-{number}"), 0), "amount", amount);
        with(transfer, "message", "m".repeat(128))
    };
    json!({"transfers": (0..1000).map(transfer).collect::<Vec<_>>()})
}

/// Stores a file of more than the sockets on the way can hold. Gives its size and its address.
async fn large_download(stack: &Stack) -> (usize, String) {
    let file = MERCHANTS.to_owned() + &(" ".repeat(32_000) + "\n").repeat(500);
    let import = stack.admin.import("merchants", "", file.clone()).await.expect(200);
    (file.len(), format!("/v1/imports/{}/file", import["id"].as_str().unwrap()))
}

#[tokio::test]
async fn unfinished_sign_ins_keep_out_neither_a_key_nor_another_sign_in() {
    let stack = stack(&[]).await;
    let mut strangers = Dawdler::post(&stack, 1400, "/console/sign-in", "none", None).await;
    // The lobby is full, so the oldest are turned away.
    strangers.expect(1400 - 1280, 503).await;

    stack.admin.get("/v1/me").await.expect(200);
    let sign_in = async |key: &str| {
        let request = stack.anonymous().request("POST", "/console/sign-in");
        let form = request.header("content-type", "application/x-www-form-urlencoded");
        form.body(format!("key={key}")).send().await.status
    };
    assert_eq!(sign_in(ADMIN_KEY).await, 303);
    assert_eq!(sign_in(&"k".repeat(20_000)).await, 413);
}

#[tokio::test]
async fn a_key_with_unfinished_requests_leaves_places_for_others() {
    let stack = Stack::start(REMIT, &["--demo"], &[("REMIT_MAX_IN_FLIGHT", "50")]).await;
    let mut user = Dawdler::post(&stack, 50, "/pay_user", DEMO_KEY, None).await;
    user.expect(10, 503).await;
    assert_eq!(problem_code(&stack.with_key(DEMO_KEY).get("/v1/me").await, 503), "overloaded");
    stack.admin.post("/pay_user", payment("served", 1)).await.expect(200);
}

#[tokio::test]
async fn a_body_that_trickles_in_is_given_up() {
    let stack = Stack::start(REMIT, &["--demo"], &[("REMIT_STALL_SECONDS", "2")]).await;
    let mut user = Dawdler::post(&stack, 1, "/pay_user", DEMO_KEY, None).await;
    let mut body = user.unfinished.remove(0);
    let trickle = async {
        for _ in 0..600 {
            // It fails once the gateway has given up.
            let _ = body.send_data(" ".into(), false);
            tokio::time::sleep(Duration::from_millis(100)).await;
        }
    };
    tokio::select! {
        () = trickle => panic!("each byte bought it more time"),
        () = user.expect(1, 400) => {}
    }
}

#[tokio::test]
async fn stalled_uploads_refuse_only_their_own_key() {
    let stack = stack(&[]).await;
    let key = stack.new_key("operator", "otto").await;
    let mut otto = Dawdler::post(&stack, 320, "/v1/imports/merchants", &key, None).await;
    otto.expect(320 - 256, 429).await;
    assert_eq!(stack.admin.import("merchants", "", MERCHANTS).await.expect(200)["accepted"], 1);
}

#[tokio::test]
async fn unread_histories_hold_up_neither_transfers_nor_anothers_history() {
    let stack = stack(&["--demo"]).await;
    for name in ["a", "b", "c", "d", "e", "f"] {
        stack.admin.post("/v1/transfers/batch", batch(name, "0.01")).await.expect(200);
    }
    let history = Some(r#"{"user_id": "1"}"#);
    let mut user = Dawdler::post(&stack, 80, "/get_transactions", DEMO_KEY, history).await;
    // The others wait for these.
    user.expect(32, 200).await;

    stack.with_key(DEMO_KEY).post("/pay_user", payment("served", 1)).await.expect(200);
    let whole = stack.admin.post("/get_transactions", json!({"user_id": "2"})).await.expect(200);
    assert_eq!(whole.as_array().unwrap().len(), 6001);

    user.unread.pop();
    user.unfinished.clear();
    user.expect(1, 200).await;
}

#[tokio::test]
async fn refusals_that_are_stored_count_against_the_key_that_sent_them_in_batches() {
    let stack = Stack::start(REMIT, &["--demo"], &[("REMIT_RATE_LIMIT", "10")]).await;
    let user = stack.with_key(DEMO_KEY);
    for name in ["paid", "paid too"] {
        user.post("/v1/transfers/batch", batch(name, "0.01")).await.expect(200);
    }
    let refused = user.post("/v1/transfers/batch", batch("a", "5000")).await.expect(200);
    assert_eq!(refused["results"][999]["code"], "insufficient_funds");
    let slowed = user.post("/v1/transfers/batch", batch("b", "5000")).await;
    assert_eq!(problem_code(&slowed, 429), "rate_limited");

    user.post("/pay_user", payment("single", 1)).await.expect(200);
    let others = stack.admin.post("/v1/transfers/batch", batch("b", "0.01")).await.expect(200);
    assert_eq!(others["results"][0]["status"], 201);
}

#[tokio::test]
async fn over_http_1_0_only_a_whole_answer_ends_in_an_orderly_way() {
    let stack = stack(&[]).await;
    let (size, path) = large_download(&stack).await;
    let start_download = async || {
        let mut socket = TcpStream::connect(stack.address("gateway")).await.unwrap();
        let request = format!("GET {path} HTTP/1.0\r\nAuthorization: Bearer {ADMIN_KEY}\r\n\r\n");
        socket.write_all(request.as_bytes()).await.unwrap();
        let mut status = [0; 12];
        socket.read_exact(&mut status).await.unwrap();
        assert_eq!(&status, b"HTTP/1.0 200");
        socket
    };
    assert!(start_download().await.read_to_end(&mut Vec::new()).await.unwrap() > size);

    for program in ["import-svc", "gateway"] {
        let mut download = start_download().await;
        stack.kill(program).await;
        let ending = download.read_to_end(&mut Vec::new()).await;
        assert_eq!(ending.unwrap_err().kind(), ErrorKind::ConnectionReset, "{program}");
        let is_back = async || stack.admin.request("HEAD", &path).try_send().await;
        eventually(program, async || is_back().await.filter(|reply| reply.status == 200)).await;
    }
}
