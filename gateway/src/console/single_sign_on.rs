//! The browser's way to the OpenID Connect provider and back. auth-svc does all the checking.

use std::{net::SocketAddr, time::Duration};

use askama::Template;
use axum::{
    Router,
    extract::{ConnectInfo, Query, State},
    response::{AppendHeaders, IntoResponse, Redirect},
    routing::get,
};
use cookie::{Cookie, SameSite};
use http::{HeaderMap, StatusCode, header::SET_COOKIE};
use proto::{auth::ProviderAnswer, common::Empty, rpc::authentication};
use serde::Deserialize;

use super::{
    Page, render,
    sign_in::{Sessions, SignInForm, cookie_in, destination},
};
use crate::{
    Gateway, Problem, grpc,
    problem::{DEADLINE, within},
};

/// It holds auth-svc's secret for this attempt, a space, and the page that was asked for.
const ATTEMPT_COOKIE: &str = "remit_sign_in";
/// The form for a key is shown even if auth-svc does not say whether there is a provider.
const ASK_FOR: Duration = Duration::from_secs(2);

pub fn routes(sessions: Sessions) -> Router {
    Router::new()
        .route("/console/sign-in/provider", get(leave))
        .route("/console/sign-in/callback", get(come_back))
        .with_state(sessions)
}

pub async fn is_offered(gateway: &Gateway) -> bool {
    let asking = grpc::call(gateway.upstreams.auth.clone(), authentication::GET_PROVIDER, Empty {});
    within(ASK_FOR, asking).await.is_ok_and(|provider| provider.is_set)
}

async fn leave(
    State(sessions): State<Sessions>,
    headers: HeaderMap,
    Query(form): Query<SignInForm>,
) -> Page {
    let (auth, next) = (sessions.gateway.upstreams.auth.clone(), destination(&form.next));
    let beginning = grpc::call(auth, authentication::BEGIN_PROVIDER_SIGN_IN, Empty {});
    match within(DEADLINE, beginning).await {
        Ok(redirect) => {
            let cookie =
                attempt_cookie(&sessions, format!("{} {next}", redirect.attempt), &headers);
            let set_cookie = [(SET_COOKIE, cookie.encoded().to_string())];
            Ok((set_cookie, Redirect::to(&redirect.url)).into_response())
        }
        Err(problem) => sessions.form(next, Some(problem)).await,
    }
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Callback {
    state: String,
    code: String,
}

/// A browser would not send the session's strict cookie after a redirect that began at the
/// provider's site. It does when this page of ours moves on by itself.
#[derive(Template)]
#[template(path = "signed_in.html")]
struct SignedInPage<'a> {
    next: &'a str,
}

async fn come_back(
    State(sessions): State<Sessions>,
    ConnectInfo(client): ConnectInfo<SocketAddr>,
    headers: HeaderMap,
    Query(Callback { state, code }): Query<Callback>,
) -> Page {
    let kept = cookie_in(&headers, ATTEMPT_COOKIE).unwrap_or_default();
    let (attempt, next) = kept.split_once(' ').unwrap_or_default();
    let next = destination(next);
    if code.is_empty() {
        // Its `error` is not shown: anyone could put words on this page with a link.
        let problem = Problem::unauthenticated("the provider did not sign you in");
        return sessions.form(next, Some(problem)).await;
    }
    let answer = ProviderAnswer { attempt: attempt.to_owned(), state, code };
    let authenticator = &sessions.gateway.authenticator;
    let token = match authenticator.finish_sign_in(answer, client.ip().to_canonical()).await {
        Ok(token) => token,
        Err(problem) => return sessions.form(next, Some(problem)).await,
    };
    let mut used = attempt_cookie(&sessions, String::new(), &headers);
    used.make_removal();
    let cookies = [
        (SET_COOKIE, sessions.cookie(Some(&token.access_token), &headers)),
        (SET_COOKIE, used.encoded().to_string()),
    ];
    Ok((AppendHeaders(cookies), render(StatusCode::OK, SignedInPage { next })?).into_response())
}

/// Lax, since it must come along when the provider sends the browser back.
fn attempt_cookie(sessions: &Sessions, value: String, request: &HeaderMap) -> Cookie<'static> {
    Cookie::build((ATTEMPT_COOKIE, value))
        .path("/console/sign-in")
        .http_only(true)
        .same_site(SameSite::Lax)
        .secure(sessions.is_secure(request))
        .build()
}
