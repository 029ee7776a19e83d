//! A client that behaves as a careful one would: it sends the same request until it has an answer.

use std::{
    cell::{Cell, RefCell},
    collections::BTreeMap,
    fmt,
    time::{Duration, Instant},
};

use anyhow::{Context, Result, bail, ensure};
use reqwest::{Client, Method, RequestBuilder, StatusCode};
use serde::{Deserialize, de::DeserializeOwned};
use serde_json::{Value, json};
use tokio::time::sleep;

const ATTEMPT_TIMEOUT: Duration = Duration::from_secs(30);
pub const RETRY_EVERY: Duration = Duration::from_millis(250);
/// A request unanswered for this long means that the stack has not healed.
pub const GIVE_UP_AFTER: Duration = Duration::from_secs(150);

#[derive(Clone, Copy, PartialEq)]
pub enum Retries {
    UntilAnswered,
    Never,
}

pub struct Api {
    client: Client,
    gateways: Vec<String>,
    key: String,
    retries: Retries,
    attempts: Cell<usize>,
    failures: RefCell<BTreeMap<&'static str, usize>>,
}

#[derive(Deserialize)]
struct Page<T> {
    data: Vec<T>,
    next_cursor: Option<String>,
}

#[derive(Debug, Deserialize)]
pub struct Verification {
    pub ok: bool,
    pending_postings: u64,
    checks: Vec<Check>,
}

#[derive(Debug, Deserialize)]
struct Check {
    name: String,
    ok: bool,
}

/// An answer that is neither a success nor an outage.
#[derive(Debug)]
struct Refused {
    status: StatusCode,
    body: String,
}

impl fmt::Display for Refused {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "answered {}: {}", self.status, self.body)
    }
}

impl std::error::Error for Refused {}

impl Verification {
    pub fn failed_checks(&self) -> Vec<&str> {
        self.checks.iter().filter(|check| !check.ok).map(|check| check.name.as_str()).collect()
    }
}

impl Api {
    pub fn new(gateways: Vec<String>, key: String, retries: Retries) -> Result<Self> {
        ensure!(!gateways.is_empty(), "no gateway is running");
        let client = Client::builder().no_proxy().timeout(ATTEMPT_TIMEOUT).build()?;
        let (attempts, failures) = Default::default();
        Ok(Self { client, gateways, key, retries, attempts, failures })
    }

    /// The same client for someone else. Its requests are not in this one's report.
    pub fn with_key(&self, key: &str) -> Self {
        let (attempts, failures) = Default::default();
        let (client, gateways) = (self.client.clone(), self.gateways.clone());
        Self { client, gateways, key: key.to_owned(), retries: self.retries, attempts, failures }
    }

    pub async fn download(&self, path: &str) -> Result<String> {
        self.send_for_text(Method::GET, path, |request| request).await
    }

    pub async fn put(&self, path: &str, body: &Value) -> Result<()> {
        self.send_for_text(Method::PUT, path, |request| request.json(body)).await.map(drop)
    }

    pub async fn patch(&self, path: &str, body: &Value) -> Result<()> {
        self.send_for_text(Method::PATCH, path, |request| request.json(body)).await.map(drop)
    }

    pub async fn get<T: DeserializeOwned>(&self, path: &str) -> Result<T> {
        self.send(Method::GET, path, |request| request).await
    }

    pub async fn post<T: DeserializeOwned>(&self, path: &str, body: &Value) -> Result<T> {
        self.send(Method::POST, path, |request| request.json(body)).await
    }

    pub async fn post_once<T: DeserializeOwned>(
        &self,
        path: &str,
        id: &str,
        body: &Value,
    ) -> Result<T> {
        self.send(Method::POST, path, |request| request.header("Idempotency-Key", id).json(body))
            .await
    }

    /// As `post_once`, but None where the answer is this refusal.
    pub async fn post_unless(
        &self,
        refusal: StatusCode,
        path: &str,
        id: &str,
        body: &Value,
    ) -> Result<Option<Value>> {
        match self.post_once(path, id, body).await {
            Err(error) if error.downcast_ref().is_some_and(|it: &Refused| it.status == refusal) => {
                Ok(None)
            }
            answer => answer.map(Some),
        }
    }

    /// An account in euros.
    pub async fn open_account(&self, id: &str, cents: i64) -> Result<()> {
        self.post::<Value>("/v1/accounts", &json!({"id": id, "currency": "EUR"})).await?;
        if cents > 0 {
            let deposits = format!("/v1/accounts/{id}/deposits");
            self.post_once::<Value>(&deposits, "opening", &json!({"amount": euros(cents)})).await?;
        }
        Ok(())
    }

    pub async fn upload<T: DeserializeOwned>(&self, kind: &str, csv: &str) -> Result<T> {
        let path = format!("/v1/imports/{kind}?wait=true");
        self.send(Method::POST, &path, |request| request.body(csv.to_owned())).await
    }

    pub async fn list<T: DeserializeOwned>(&self, path: &str) -> Result<Vec<T>> {
        let (mut rows, mut cursor) = (Vec::new(), None);
        loop {
            let query = [("limit", Some("1000".to_owned())), ("cursor", cursor)];
            let page: Page<T> = self.send(Method::GET, path, |r| r.query(&query)).await?;
            rows.extend(page.data);
            cursor = page.next_cursor;
            if cursor.is_none() {
                return Ok(rows);
            }
        }
    }

    /// The account's balance in cents.
    pub async fn balance(&self, account: &str) -> Result<i64> {
        let account: Value = self.get(&format!("/v1/accounts/{account}")).await?;
        cents(account["balance"].as_str().context("an account without a balance")?)
    }

    /// Verifies the books, once no posting is on its way.
    pub async fn verify(&self) -> Result<Verification> {
        let started = Instant::now();
        loop {
            let verification: Verification = self.get("/v1/audit/verify").await?;
            if verification.pending_postings == 0 {
                return Ok(verification);
            }
            ensure!(started.elapsed() < GIVE_UP_AFTER, "postings are stuck: {verification:?}");
            sleep(RETRY_EVERY).await;
        }
    }

    pub fn report(&self) {
        println!("{} requests sent; retried: {:?}", self.attempts.get(), self.failures.borrow());
    }

    async fn send<T: DeserializeOwned>(
        &self,
        method: Method,
        path: &str,
        complete: impl Fn(RequestBuilder) -> RequestBuilder,
    ) -> Result<T> {
        let body = self.send_for_text(method, path, complete).await?;
        serde_json::from_str(&body).with_context(|| format!("{path}: {body}"))
    }

    /// Only an outage is retried. Any other failure, a 500 too, fails the drill.
    async fn send_for_text(
        &self,
        method: Method,
        path: &str,
        complete: impl Fn(RequestBuilder) -> RequestBuilder,
    ) -> Result<String> {
        let started = Instant::now();
        loop {
            let turn = self.attempts.replace(self.attempts.get() + 1) % self.gateways.len();
            let url = format!("{}{path}", self.gateways[turn]);
            let request = complete(self.client.request(method.clone(), url).bearer_auth(&self.key));
            let answer = async {
                let response = request.send().await?;
                reqwest::Result::Ok((response.status(), response.text().await?))
            };
            let (outage, detail) = match answer.await {
                Ok((status, body)) if status.is_success() => return Ok(body),
                Ok((StatusCode::SERVICE_UNAVAILABLE, body)) => ("503", body),
                Ok((status, body)) => {
                    return Err(Refused { status, body }).context(format!("{method} {path}"));
                }
                Err(error) if error.is_timeout() => ("timed out", format!("{error:?}")),
                Err(error) => ("no connection", format!("{error:?}")),
            };
            if self.retries == Retries::Never || started.elapsed() > GIVE_UP_AFTER {
                bail!("{method} {path} failed ({outage}): {detail}");
            }
            *self.failures.borrow_mut().entry(outage).or_default() += 1;
            sleep(RETRY_EVERY).await;
        }
    }
}

/// None where the answer is a refusal with this code.
pub fn unless_refused<T>(code: &str, answer: Result<T>) -> Result<Option<T>> {
    let has_code = |refused: &Refused| {
        serde_json::from_str::<Value>(&refused.body).is_ok_and(|problem| problem["code"] == code)
    };
    match answer {
        Err(error) if error.downcast_ref().is_some_and(has_code) => Ok(None),
        answer => answer.map(Some),
    }
}

/// The drills do their own sums, so that they share no fault with the code they check.
pub fn cents(euros: &str) -> Result<i64> {
    let (whole, fraction) = euros.split_once('.').context("an amount without decimals")?;
    ensure!(fraction.len() == 2, "{euros} is not an amount in euros");
    Ok(format!("{whole}{fraction}").parse()?)
}

pub fn euros(cents: i64) -> String {
    format!("{}.{:02}", cents / 100, cents % 100)
}
