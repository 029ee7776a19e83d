//! Signing in and out, and the check that every other page is behind.
//!
//! The cookie holds a token from auth-svc, so any replica can serve a session, and a stolen cookie
//! expires. Signing out ends the session at auth-svc, and so does revoking its key.

use std::{net::SocketAddr, sync::Arc};

use askama::Template;
use axum::{
    Form, Router,
    extract::{ConnectInfo, Query, Request, State},
    middleware::Next,
    response::{IntoResponse, Redirect, Response},
    routing::{get, post},
};
use cookie::{Cookie, SameSite};
use futures::FutureExt;
use http::{
    HeaderMap, Method, StatusCode,
    header::{COOKIE, SET_COOKIE},
};
use serde::Deserialize;

use super::{
    Page,
    context::Context,
    failure::{self, Failure},
    link, render, sign_in_by_link, single_sign_on,
};
use crate::{
    Gateway, Problem, Session,
    problem::{DEADLINE, LONG_DEADLINE, within},
    server::lobby,
};

const COOKIE_NAME: &str = "remit_session";
pub const HOME: &str = "/console";

#[derive(Clone)]
pub struct Sessions {
    pub gateway: Arc<Gateway>,
    pub tls: bool,
}

pub fn routes(sessions: Sessions) -> Router {
    Router::new()
        .route("/", get(show_form))
        .route("/console/sign-in", post(sign_in))
        .route("/console/sign-out", post(sign_out))
        .with_state(sessions)
}

/// Gives the page its `Context`, or sends whoever has no valid session to sign in.
pub async fn require_session(
    State(sessions): State<Sessions>,
    ConnectInfo(client): ConnectInfo<SocketAddr>,
    mut request: Request,
    page: Next,
) -> Page {
    let only_reads = request.method() == Method::GET;
    let back = request.uri().path_and_query().filter(|_| only_reads).map(|it| it.as_str());
    let sign_in = link::with_query("/", &[("next", back.unwrap_or(HOME))]);
    let Some(token) = token_in(request.headers()) else {
        return Ok(Redirect::to(&sign_in).into_response());
    };
    let session = match Session::open(&sessions.gateway, &token, client.ip().to_canonical()).await {
        Err(problem) if problem.status == StatusCode::UNAUTHORIZED => {
            return Ok(sessions.redirect(&sign_in, None, request.headers()));
        }
        session => session?,
    };

    lobby::signed_in(&request, &session);
    let context = Context::new(session, request.uri().clone());
    request.extensions_mut().insert(context.clone());
    let deadline = if only_reads { DEADLINE } else { LONG_DEADLINE };
    let response = within(deadline, page.run(request).map(Ok::<_, Problem>)).await;
    Ok(failure::as_page(Some(&context), response.into_response()).await)
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub struct SignInForm {
    key: String,
    /// The page that was asked for.
    pub next: String,
}

/// Where to go after signing in. Never an address outside the console.
pub fn destination(asked: &str) -> &str {
    let is_plain = asked.bytes().all(|byte| byte.is_ascii_graphic());
    if is_plain && asked.starts_with("/console/") { asked } else { HOME }
}

#[derive(Template)]
#[template(path = "sign_in.html")]
struct SignInPage<'a> {
    next: &'a str,
    failure: Option<Failure>,
    has_provider: bool,
    has_mail: bool,
}

async fn show_form(
    State(sessions): State<Sessions>,
    headers: HeaderMap,
    Query(form): Query<SignInForm>,
) -> Page {
    if token_in(&headers).is_some() {
        return Ok(Redirect::to(destination(&form.next)).into_response());
    }
    sessions.form(destination(&form.next), None).await
}

async fn sign_in(
    State(sessions): State<Sessions>,
    ConnectInfo(client): ConnectInfo<SocketAddr>,
    headers: HeaderMap,
    Form(form): Form<SignInForm>,
) -> Page {
    let key = form.key.trim();
    let next = destination(&form.next);
    let token = async {
        Session::open(&sessions.gateway, key, client.ip().to_canonical())
            .await?
            .session_token()
            .await
    };
    match within(DEADLINE, token).await {
        Ok(token) => Ok(sessions.redirect(next, Some(&token.access_token), &headers)),
        Err(problem) => sessions.form(next, Some(problem)).await,
    }
}

/// If the session cannot be ended just now, the cookie stays, so that the person can try again.
async fn sign_out(State(sessions): State<Sessions>, headers: HeaderMap) -> Page {
    if let Some(token) = token_in(&headers) {
        sessions.gateway.authenticator.sign_out(&token).await?;
    }
    Ok(sessions.redirect("/", None, &headers))
}

impl Sessions {
    /// The sign-in page, with what went wrong if anything did.
    pub async fn form(&self, next: &str, problem: Option<Problem>) -> Page {
        let status = problem.as_ref().map_or(StatusCode::OK, |problem| problem.status);
        let (has_provider, has_mail) = tokio::join!(
            single_sign_on::is_offered(&self.gateway),
            sign_in_by_link::has_mail(&self.gateway)
        );
        render(
            status,
            SignInPage { next, failure: problem.map(Into::into), has_provider, has_mail },
        )
    }

    /// Sets the cookie to `token` on the way, or removes it.
    pub fn redirect(&self, address: &str, token: Option<&str>, request: &HeaderMap) -> Response {
        ([(SET_COOKIE, self.cookie(token, request))], Redirect::to(address)).into_response()
    }

    pub fn cookie(&self, token: Option<&str>, request: &HeaderMap) -> String {
        let mut cookie = Cookie::build((COOKIE_NAME, token.unwrap_or_default()))
            .path("/")
            .http_only(true)
            .same_site(SameSite::Strict)
            .secure(self.is_secure(request))
            .build();
        if token.is_none() {
            cookie.make_removal();
        }
        cookie.encoded().to_string()
    }

    pub fn is_secure(&self, request: &HeaderMap) -> bool {
        // Anyone may send this header: it can only make their own cookie stricter.
        self.tls || request.get("x-forwarded-proto").is_some_and(|scheme| scheme == "https")
    }
}

fn token_in(headers: &HeaderMap) -> Option<String> {
    cookie_in(headers, COOKIE_NAME)
}

pub fn cookie_in(headers: &HeaderMap, name: &str) -> Option<String> {
    let lines = headers.get_all(COOKIE).iter().map(|it| String::from_utf8_lossy(it.as_bytes()));
    let mut cookies = lines.flat_map(Cookie::split_parse_encoded).flatten();
    cookies.find(|cookie| cookie.name() == name).map(|cookie| cookie.value().to_owned())
}
