use reqwest::{RequestBuilder, header::HeaderMap};
use serde_json::Value;

/// Calls a gateway as one caller. It follows no redirect.
#[derive(Clone)]
pub struct Client {
    http: reqwest::Client,
    url: String,
    key: Option<String>,
}

impl Client {
    pub fn new(url: &str, key: Option<&str>) -> Self {
        platform::process::use_ring_for_tls();
        let http = reqwest::Client::builder()
            .no_proxy()
            .redirect(reqwest::redirect::Policy::none())
            // Plain HTTP needs no roots, and loading the system's is slow.
            .tls_certs_only([]);
        Self { http: http.build().unwrap(), url: url.to_owned(), key: key.map(str::to_owned) }
    }

    pub fn request(&self, method: &str, path: &str) -> Call {
        let request = self.http.request(method.parse().unwrap(), format!("{}{path}", self.url));
        Call(match &self.key {
            Some(key) => request.bearer_auth(key),
            None => request,
        })
    }

    pub async fn get(&self, path: &str) -> Reply {
        self.request("GET", path).send().await
    }

    pub async fn post(&self, path: &str, body: Value) -> Reply {
        self.request("POST", path).json(&body).send().await
    }

    pub async fn post_once(&self, path: &str, idempotency_key: &str, body: Value) -> Reply {
        self.request("POST", path)
            .header("idempotency-key", idempotency_key)
            .json(&body)
            .send()
            .await
    }

    /// Sends a file and waits for its import. `options` is more of the query, as in `update=true`.
    pub async fn import(&self, kind: &str, options: &str, file: impl Into<Vec<u8>>) -> Reply {
        let path = format!("/v1/imports/{kind}?wait=true&{options}");
        self.request("POST", path.trim_end_matches('&')).body(file).send().await
    }

    /// The rows of every page of a list.
    pub async fn list(&self, path: &str) -> Vec<Value> {
        let path = format!("{path}{}limit=1000", if path.contains('?') { '&' } else { '?' });
        let (mut rows, mut next) = (Vec::new(), path.clone());
        loop {
            let page = self.get(&next).await.expect(200);
            rows.extend(page["data"].as_array().unwrap().iter().cloned());
            match page["next_cursor"].as_str() {
                Some(cursor) => next = format!("{path}&cursor={cursor}"),
                None => return rows,
            }
        }
    }

    /// What verify says once no posting is on its way.
    pub async fn settled_verify(&self) -> Value {
        crate::eventually("the postings to reach the ledger", async || {
            let reply = self.get("/v1/audit/verify").await;
            (reply.status != 503).then(|| reply.expect(200)).filter(|v| v["pending_postings"] == 0)
        })
        .await
    }
}

pub struct Call(pub RequestBuilder);

impl Call {
    pub fn header(self, name: &str, value: &str) -> Self {
        Self(self.0.header(name, value))
    }

    pub fn json(self, body: &Value) -> Self {
        Self(self.0.json(body))
    }

    pub fn body(self, body: impl Into<Vec<u8>>) -> Self {
        Self(self.0.body(body.into()))
    }

    pub async fn send(self) -> Reply {
        self.answer().await.unwrap()
    }

    /// None where the connection failed.
    pub async fn try_send(self) -> Option<Reply> {
        self.answer().await.ok()
    }

    async fn answer(self) -> reqwest::Result<Reply> {
        let response = self.0.send().await?;
        let (status, headers) = (response.status().as_u16(), response.headers().clone());
        Ok(Reply { status, headers, body: response.bytes().await?.into() })
    }
}

pub struct Reply {
    pub status: u16,
    pub headers: HeaderMap,
    pub body: Vec<u8>,
}

impl Reply {
    pub fn text(&self) -> String {
        String::from_utf8_lossy(&self.body).into_owned()
    }

    pub fn header(&self, name: &str) -> Option<&str> {
        self.headers.get(name).map(|value| value.to_str().unwrap())
    }

    /// The JSON body, or null if it is not JSON, of an answer that must have this status.
    #[track_caller]
    pub fn expect(&self, status: u16) -> Value {
        assert_eq!(self.status, status, "{}", self.text());
        serde_json::from_slice(&self.body).unwrap_or_default()
    }
}
