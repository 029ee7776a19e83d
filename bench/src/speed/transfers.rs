//! Transfer load. It speaks HTTP through hyper directly, since it shares the cores with the stack.

use std::{
    cell::Cell,
    time::{Duration, Instant},
};

use anyhow::{Context, ensure};
use bytes::Bytes;
use futures::{StreamExt, future::try_join_all, stream};
use http::{HeaderValue, Request, header};
use http_body_util::{BodyExt, Full};
use hyper::client::conn::http1::{SendRequest, handshake};
use hyper_util::rt::TokioIo;
use money::Currency;
use rand::{RngExt, SeedableRng, rngs::SmallRng};
use serde::Deserialize;
use serde_json::json;
use testkit::Stack;
use tokio::net::TcpStream;
use tokio_util::sync::CancellationToken;
use uuid::Uuid;

pub const ACCOUNTS: usize = 10_000;
pub const CONNECTIONS: usize = 64;
pub const HOT_ACCOUNT: usize = 0;
/// Accounts 1 to this one send, and the others only receive.
const SENDERS: usize = 256;
const OPENING_CENTS: i64 = 100_000_000;
const BATCH_SIZE: u64 = 1000;
const BATCH_CONNECTIONS: usize = 4;

#[derive(Clone, Copy, PartialEq)]
pub enum Shape {
    Spread,
    Hot,
    /// Spread, through `/v1/transfers/batch`.
    Batches,
}

pub struct Measured {
    pub per_second: f64,
    pub median: f64,
    pub p99: f64,
}

pub struct Ledger {
    gateway: String,
    /// The key of account `n` is at `n - 1`.
    keys: Vec<HeaderValue>,
    /// Transfers answered with success, of one cent each.
    acknowledged: Cell<u64>,
}

impl Ledger {
    pub async fn open(stack: &Stack) -> anyhow::Result<Self> {
        let open = async |id: usize| {
            let account = json!({"id": id.to_string(), "currency": "EUR"});
            stack.admin.post("/v1/accounts", account).await.expect(201);
        };
        stream::iter(0..ACCOUNTS).for_each_concurrent(16, open).await;
        let mut keys = Vec::new();
        for id in 1..=SENDERS {
            let funds = json!({"amount": Currency::EUR.format(OPENING_CENTS)});
            let path = format!("/v1/accounts/{id}/deposits");
            stack.admin.post_once(&path, "opening", funds).await.expect(201);
            keys.push(stack.new_key("user", &id.to_string()).await.try_into()?);
        }
        Ok(Self { gateway: stack.address("gateway"), keys, acknowledged: Cell::new(0) })
    }

    pub async fn pay_for(&self, shape: Shape, load: Duration) -> anyhow::Result<Measured> {
        let started = Instant::now();
        self.pay_while(shape, || started.elapsed() < load).await
    }

    pub async fn pay_until(
        &self,
        shape: Shape,
        done: &CancellationToken,
    ) -> anyhow::Result<Measured> {
        self.pay_while(shape, || !done.is_cancelled()).await
    }

    /// Brings the stored transfers up to `count`, with enough to the hot account to fill a page.
    pub async fn fill(&self, count: u64) -> anyhow::Result<()> {
        let page = self.acknowledged.get() + BATCH_SIZE;
        self.pay_while(Shape::Hot, || self.acknowledged.get() < page).await?;
        if self.acknowledged.get() < count {
            self.pay_while(Shape::Batches, || self.acknowledged.get() < count).await?;
        }
        Ok(())
    }

    async fn pay_while(&self, shape: Shape, go_on: impl Fn() -> bool) -> anyhow::Result<Measured> {
        let connections = if shape == Shape::Batches { BATCH_CONNECTIONS } else { CONNECTIONS };
        let (before, started) = (self.acknowledged.get(), Instant::now());
        let clients = (0..connections).map(|_| self.client(shape, &go_on));
        let mut latencies = try_join_all(clients).await?.concat();
        let paid = (self.acknowledged.get() - before) as f64;
        let per_second = paid / started.elapsed().as_secs_f64();
        latencies.sort_unstable();
        let percentile = |percent: usize| {
            let latency = latencies.get(latencies.len() * percent / 100);
            latency.map(Duration::as_secs_f64).context("no transfer was made")
        };
        Ok(Measured { per_second, median: percentile(50)?, p99: percentile(99)? })
    }

    /// Sends one request after another, and gives the time that each took.
    async fn client(
        &self,
        shape: Shape,
        go_on: impl Fn() -> bool,
    ) -> anyhow::Result<Vec<Duration>> {
        let stream = TcpStream::connect(&self.gateway).await?;
        stream.set_nodelay(true)?;
        let (mut connection, driver) = handshake(TokioIo::new(stream)).await?;
        tokio::spawn(driver);
        let (mut random, mut latencies) = (SmallRng::from_rng(&mut rand::rng()), Vec::new());
        while go_on() {
            let sender = random.random_range(1..=SENDERS);
            let mut transfer = || {
                let elsewhere = (sender + random.random_range(1..ACCOUNTS)) % ACCOUNTS;
                let recipient = if shape == Shape::Hot { HOT_ACCOUNT } else { elsewhere };
                format!(
                    r#"{{"request_id":"{}","sender_id":"{sender}","recipient_id":"{recipient}","amount":0.01,"currency":"EUR"}}"#,
                    Uuid::new_v4()
                )
            };
            let started = Instant::now();
            let paid = if shape == Shape::Batches {
                let transfers: Vec<String> = (0..BATCH_SIZE).map(|_| transfer()).collect();
                let body = format!(r#"{{"transfers":[{}]}}"#, transfers.join(","));
                let answer =
                    self.post(&mut connection, "/v1/transfers/batch", sender, body).await?;
                let BatchAnswer { results } = serde_json::from_slice(&answer)?;
                ensure!(results.iter().all(|result| result.status == 201), "a batch had a refusal");
                results.len() as u64
            } else {
                self.post(&mut connection, "/pay_user", sender, transfer()).await?;
                1
            };
            latencies.push(started.elapsed());
            self.acknowledged.update(|count| count + paid);
        }
        Ok(latencies)
    }

    async fn post(
        &self,
        connection: &mut SendRequest<Full<Bytes>>,
        path: &'static str,
        sender: usize,
        body: String,
    ) -> anyhow::Result<Bytes> {
        let request = Request::post(path)
            .header(header::HOST, &self.gateway)
            .header(header::CONTENT_TYPE, HeaderValue::from_static("application/json"))
            .header(header::AUTHORIZATION, &self.keys[sender - 1])
            .header("x-user-id", sender)
            .body(Full::from(body))?;
        connection.ready().await?;
        let (head, body) = connection.send_request(request).await?.into_parts();
        let body = body.collect().await?.to_bytes();
        ensure!(head.status == 200, "{path}: {}", String::from_utf8_lossy(&body));
        Ok(body)
    }

    /// The ledger must hold as many transfers as were acknowledged.
    pub async fn check(&self, stack: &Stack) -> anyhow::Result<()> {
        let count = sqlx::query_scalar("select count(*) from transactions where kind = 'transfer'");
        let stored: i64 = count.fetch_one(&stack.database("payment-svc")).await?;
        let acknowledged = self.acknowledged.get();
        ensure!(
            stored.unsigned_abs() == acknowledged,
            "{stored} of {acknowledged} transfers are stored"
        );
        Ok(())
    }
}

#[derive(Deserialize)]
struct BatchAnswer {
    results: Vec<BatchResult>,
}

#[derive(Deserialize)]
struct BatchResult {
    status: u16,
}
