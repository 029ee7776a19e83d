//! Gives the openidconnect crate the HTTP client that the rest of Remit uses.

use std::{io, pin::Pin, time::Duration};

use openidconnect::{AsyncHttpClient, HttpRequest, HttpResponse};

const TIMEOUT: Duration = Duration::from_secs(7);
const MAX_ANSWER_BYTES: usize = 1 << 20;

pub struct Http(reqwest::Client);

impl Http {
    /// It follows no redirect, which could carry the client's secret elsewhere.
    pub fn new() -> reqwest::Result<Self> {
        let client = reqwest::Client::builder()
            .timeout(TIMEOUT)
            .redirect(reqwest::redirect::Policy::none())
            .user_agent(concat!("Remit/", env!("CARGO_PKG_VERSION")));
        client.build().map(Self)
    }
}

impl<'c> AsyncHttpClient<'c> for Http {
    type Error = io::Error;
    type Future = Pin<Box<dyn Future<Output = io::Result<HttpResponse>> + Send>>;

    fn call(&'c self, request: HttpRequest) -> Self::Future {
        Box::pin(send(self.0.clone(), request))
    }
}

async fn send(client: reqwest::Client, request: HttpRequest) -> io::Result<HttpResponse> {
    let request = reqwest::Request::try_from(request).map_err(io::Error::other)?;
    let mut answer = client.execute(request).await.map_err(io::Error::other)?;
    let mut response = HttpResponse::new(Vec::new());
    *response.status_mut() = answer.status();
    *response.headers_mut() = answer.headers().clone();
    while let Some(piece) = answer.chunk().await.map_err(io::Error::other)? {
        if response.body().len() + piece.len() > MAX_ANSWER_BYTES {
            return Err(io::Error::other(format!("the answer is over {MAX_ANSWER_BYTES} bytes")));
        }
        response.body_mut().extend_from_slice(&piece);
    }
    Ok(response)
}
