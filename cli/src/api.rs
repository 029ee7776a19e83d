//! Calls to the gateway.

mod connection;
mod waiting;

use std::{fmt, fs, net::IpAddr, path::Path, time::Duration};

use anyhow::{Context, bail};
use backon::{ExponentialBuilder, Retryable};
pub use connection::Connection;
use futures::{FutureExt, future::LocalBoxFuture};
use gateway::endpoints::Endpoints;
use platform::secret::Secret;
use proto::schema::Message;
use reqwest::{Certificate, Method, RequestBuilder, Response, StatusCode, header, redirect};
use serde::{Deserialize, Serialize, de::DeserializeOwned};
use serde_json::{Map, Value, json};
use url::{Host, Url};
pub use waiting::Waiting;

use crate::output::note;

const CONNECT_TIMEOUT: Duration = Duration::from_secs(10);
const MAX_RETRIES: usize = 6;
const FIRST_PAUSE: Duration = Duration::from_millis(250);
const LONGEST_PAUSE: Duration = Duration::from_secs(10);

/// A call under `/v1`. Its fields are the query of a GET, and otherwise a JSON body.
#[derive(Debug, Clone)]
pub struct Request {
    method: Method,
    path: Vec<String>,
    fields: Map<String, Value>,
    request_id: Option<String>,
}

pub fn get(path: &[&str]) -> Request {
    Request::new(Method::GET, path)
}

pub fn post(path: &[&str]) -> Request {
    Request::new(Method::POST, path)
}

impl Request {
    pub fn new(method: Method, path: &[&str]) -> Self {
        let path = path.iter().map(ToString::to_string).collect();
        Self { method, path, fields: Map::new(), request_id: None }
    }

    /// Adds the fields of a struct that are set.
    pub fn with(mut self, fields: impl Serialize) -> Self {
        if let Value::Object(fields) = json!(fields) {
            self.fields.extend(fields.into_iter().filter(|(_, value)| !value.is_null()));
        }
        self
    }

    /// Makes the call take effect at most once, however often it is sent.
    pub fn once(self, request_id: &str) -> Self {
        Self { request_id: Some(request_id.to_owned()), ..self }
    }

    /// The message that the gateway answers this with.
    pub fn answer_schema(&self) -> Option<&'static Message> {
        // An id may hold a slash, which must not be taken for a part of the path.
        let parts: Vec<_> = self.path.iter().map(|part| part.replace('/', "%2F")).collect();
        let endpoints = Endpoints::built_in().ok()?;
        let (endpoint, _) = endpoints.find(&self.method, &format!("/v1/{}", parts.join("/")))?;
        endpoint.operation.answer()
    }

    fn query(&self) -> Vec<(&str, String)> {
        let text = |value: &Value| value.as_str().map_or_else(|| value.to_string(), str::to_owned);
        self.fields.iter().map(|(name, value)| (name.as_str(), text(value))).collect()
    }

    fn may_retry(&self, error: &anyhow::Error) -> bool {
        let repeatable = self.method == Method::GET || self.request_id.is_some();
        match Problem::status_of(error) {
            Some(StatusCode::TOO_MANY_REQUESTS) => true,
            Some(status) => repeatable && (502..=504).contains(&status.as_u16()),
            // An answer was lost. An address where nothing listens is reported at once instead.
            None => {
                let lost = |error: &reqwest::Error| error.is_request() && !error.is_connect();
                repeatable && error.downcast_ref().is_some_and(lost)
            }
        }
    }
}

/// An answer other than success.
#[derive(Debug, Default, Deserialize)]
#[serde(default)]
pub struct Problem {
    code: Option<String>,
    detail: Option<String>,
    trace_id: Option<String>,
    #[serde(skip)]
    status: StatusCode,
    #[serde(skip)]
    retry_after: Option<Duration>,
}

impl Problem {
    pub fn status_of(error: &anyhow::Error) -> Option<StatusCode> {
        error.downcast_ref::<Self>().map(|problem| problem.status)
    }

    async fn read(response: Response) -> Self {
        let status = response.status();
        let seconds = response.headers().get(header::RETRY_AFTER);
        let seconds = seconds.and_then(|seconds| seconds.to_str().ok()?.parse().ok());
        // A proxy's error page is not JSON, and then the status is all that we know.
        let document = response.json().await.unwrap_or_default();
        Self { status, retry_after: seconds.map(Duration::from_secs), ..document }
    }
}

impl fmt::Display for Problem {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self { detail: Some(detail), code: Some(code), trace_id: Some(trace), .. } => {
                write!(f, "{detail} ({code}, trace id {trace})")
            }
            Self { detail: Some(detail), .. } => f.write_str(detail),
            Self { status, .. } => write!(f, "the server answered {status}"),
        }
    }
}

impl std::error::Error for Problem {}

pub struct Api {
    http: reqwest::Client,
    url: Url,
    key: Secret,
}

impl Api {
    pub fn new(url: Url, key: Secret, ca_cert: Option<&Path>) -> anyhow::Result<Self> {
        platform::process::use_ring_for_tls();
        let mut http = reqwest::Client::builder()
            .user_agent(concat!("remit/", env!("CARGO_PKG_VERSION")))
            .connect_timeout(CONNECT_TIMEOUT)
            .redirect(redirect::Policy::none());
        if is_loopback(&url) {
            http = http.no_proxy();
        }
        if let Some(path) = ca_cert {
            let pem = fs::read(path).with_context(|| format!("cannot read {}", path.display()))?;
            let roots = Certificate::from_pem_bundle(&pem).ok().filter(|roots| !roots.is_empty());
            let roots =
                roots.with_context(|| format!("{} holds no PEM certificate", path.display()))?;
            http = http.tls_certs_only(roots);
        } else if url.scheme() == "http" {
            // The system's certificates are slow to load, and a bare container has none.
            http = http.tls_certs_only([]);
        }
        Ok(Self { http: http.build()?, url, key })
    }

    /// A link as a browser needs it, where the answer held only its path.
    pub fn whole_url(&self, link: &str) -> anyhow::Result<String> {
        Ok(self.url.join(link)?.into())
    }

    pub async fn call<T: DeserializeOwned>(&self, request: Request) -> anyhow::Result<T> {
        self.read(self.send(request).await?).await
    }

    /// Tries again, with growing pauses, where that cannot do anything twice.
    pub fn send(&self, request: Request) -> LocalBoxFuture<'_, anyhow::Result<Response>> {
        self.send_with_retries(request).boxed_local()
    }

    async fn send_with_retries(&self, request: Request) -> anyhow::Result<Response> {
        // A URL drops these from its path, and the call would reach another route.
        if let Some(id) = request.path.iter().find(|id| matches!(id.as_str(), "" | "." | "..")) {
            bail!("{id:?} cannot be used as an id");
        }
        let attempt = || {
            let call = self.prepare(&request);
            self.answer(match request.method {
                Method::GET | Method::DELETE => call.query(&request.query()),
                _ => call.json(&request.fields),
            })
        };
        let pauses = ExponentialBuilder::new().with_min_delay(FIRST_PAUSE);
        attempt
            .retry(pauses.with_max_times(MAX_RETRIES))
            .when(|error| request.may_retry(error))
            .adjust(|error, pause| {
                let asked = error.downcast_ref::<Problem>().and_then(|problem| problem.retry_after);
                pause.map(|pause| pause.max(asked.unwrap_or_default()).min(LONGEST_PAUSE))
            })
            .notify(|error, pause| note(format!("Trying again in {pause:.1?}: {error}")))
            .await
    }

    /// The answer, or nothing if the call is refused with a status that is `expected`.
    pub async fn unless(
        &self,
        expected: &[StatusCode],
        request: Request,
    ) -> anyhow::Result<Option<Response>> {
        match self.send(request).await {
            Err(error) if Problem::status_of(&error).is_some_and(|s| expected.contains(&s)) => {
                Ok(None)
            }
            answer => answer.map(Some),
        }
    }

    /// Streams a file as the body, with the request's fields as the query.
    pub async fn upload<T: DeserializeOwned>(
        &self,
        request: Request,
        file: reqwest::Body,
    ) -> anyhow::Result<T> {
        let call = self.prepare(&request).query(&request.query());
        let call = call.header(header::CONTENT_TYPE, "application/octet-stream").body(file);
        self.read(self.answer(call).await?).await
    }

    fn prepare(&self, request: &Request) -> RequestBuilder {
        let mut url = self.url.clone();
        if let Ok(mut path) = url.path_segments_mut() {
            path.pop_if_empty().push("v1").extend(&request.path);
        }
        let call = self.http.request(request.method.clone(), url).bearer_auth(self.key.expose());
        match &request.request_id {
            Some(id) => call.header("Idempotency-Key", id),
            None => call,
        }
    }

    async fn answer(&self, call: RequestBuilder) -> anyhow::Result<Response> {
        let response = call.send().await.map_err(reqwest::Error::without_url);
        let response = response.with_context(|| format!("no answer from {}", self.origin()))?;
        if !response.status().is_success() {
            return Err(Problem::read(response).await.into());
        }
        if Waiting::is_meant_by(&response) {
            return Err(Waiting { answer: self.read(response).await? }.into());
        }
        Ok(response)
    }

    async fn read<T: DeserializeOwned>(&self, response: Response) -> anyhow::Result<T> {
        let body = response.json().await.map_err(reqwest::Error::without_url);
        body.with_context(|| format!("cannot read the answer from {}", self.origin()))
    }

    fn origin(&self) -> String {
        self.url.origin().ascii_serialization()
    }
}

fn is_loopback(url: &Url) -> bool {
    match url.host() {
        Some(Host::Ipv4(address)) => IpAddr::from(address).is_loopback(),
        Some(Host::Ipv6(address)) => IpAddr::from(address).is_loopback(),
        host => host == Some(Host::Domain("localhost")),
    }
}
