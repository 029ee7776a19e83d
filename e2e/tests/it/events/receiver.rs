//! A webhook receiver on loopback that keeps what it is sent.

use std::sync::{Arc, Mutex};

use axum::{
    Router,
    http::{HeaderMap, StatusCode},
    response::{IntoResponse, Response},
    routing::post,
};
use serde_json::Value;
use standardwebhooks::Webhook;
use testkit::eventually;
use tokio::{net::TcpListener, sync::watch};

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Answer {
    Status(u16),
    RetryAfter(u32),
    /// Keeps each request waiting until it is given another answer.
    None,
}

#[derive(Clone)]
pub struct Request {
    pub headers: HeaderMap,
    pub event: Value,
    body: String,
}

impl Request {
    pub fn is_signed_with(&self, secret: &str) -> bool {
        Webhook::new(secret).unwrap().verify(self.body.as_bytes(), &self.headers).is_ok()
    }
}

pub struct Receiver {
    pub url: String,
    requests: Arc<Mutex<Vec<Request>>>,
    answer: watch::Sender<Answer>,
}

impl Receiver {
    pub async fn start() -> Self {
        Self::answering(Answer::Status(204)).await
    }

    pub async fn answering(answer: Answer) -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
        let url = format!("http://{}/", listener.local_addr().unwrap());
        let receiver = Self { url, requests: <_>::default(), answer: watch::Sender::new(answer) };
        let (requests, answers) = (receiver.requests.clone(), receiver.answer.subscribe());
        let receive = move |headers: HeaderMap, body: String| {
            let event = serde_json::from_str(&body).unwrap();
            requests.lock().unwrap().push(Request { headers, event, body });
            respond(answers.clone())
        };
        tokio::spawn(axum::serve(listener, Router::new().route("/", post(receive))).into_future());
        receiver
    }

    pub fn answer(&self, answer: Answer) {
        self.answer.send_replace(answer);
    }

    pub fn requests(&self) -> Vec<Request> {
        self.requests.lock().unwrap().clone()
    }

    pub async fn first_with_id(&self, id: &str) -> Request {
        self.first(id, |request| request.headers["webhook-id"] == id).await
    }

    pub async fn first_of_type(&self, kind: &str) -> Request {
        self.first(kind, |request| request.event["type"] == kind).await
    }

    async fn first(&self, what: &str, is_wanted: impl Fn(&Request) -> bool) -> Request {
        let find = || self.requests.lock().unwrap().iter().find(|it| is_wanted(it)).cloned();
        eventually(what, async || find()).await
    }
}

async fn respond(mut answers: watch::Receiver<Answer>) -> Response {
    let answer = answers.wait_for(|answer| *answer != Answer::None).await.map(|answer| *answer);
    match answer {
        Ok(Answer::Status(status)) => StatusCode::from_u16(status).unwrap().into_response(),
        Ok(Answer::RetryAfter(seconds)) => {
            (StatusCode::TOO_MANY_REQUESTS, [("retry-after", seconds.to_string())]).into_response()
        }
        Ok(Answer::None) | Err(_) => StatusCode::SERVICE_UNAVAILABLE.into_response(),
    }
}
