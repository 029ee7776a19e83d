//! A merchant's way in: asking for a link, and following one. Opening a link only shows a button,
//! since mail scanners open every link that they see.

use std::{net::SocketAddr, time::Duration};

use askama::Template;
use axum::{
    Form, Router,
    extract::{ConnectInfo, Query, State},
    routing::{get, post},
};
use http::{HeaderMap, StatusCode};
use proto::{
    common::Empty,
    disbursement::{LinkRequest, LinkSecret},
    rpc::merchant_sign_in::{ASK_FOR_LINK, CHECK_LINK, GET_MAIL_SETUP, USE_LINK},
};
use serde::Deserialize;

use super::{
    Page, render,
    sign_in::{HOME, Sessions},
};
use crate::{
    Gateway, grpc,
    problem::{DEADLINE, within},
};

/// The form for a key is shown even if disbursement-svc does not say whether there is mail.
const ASK_FOR: Duration = Duration::from_secs(2);

pub fn routes(sessions: Sessions) -> Router {
    Router::new()
        .route("/console/sign-in/mail", post(ask))
        .route("/console/sign-in/link", get(show_button).post(sign_in))
        .with_state(sessions)
}

pub async fn has_mail(gateway: &Gateway) -> bool {
    let asking = grpc::call(gateway.upstreams.disbursement.clone(), GET_MAIL_SETUP, Empty {});
    within(ASK_FOR, asking).await.is_ok_and(|mail| mail.is_set)
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct AskForm {
    email: String,
}

#[derive(Template)]
#[template(path = "link_asked_for.html")]
struct AskedPage;

async fn ask(
    State(sessions): State<Sessions>,
    ConnectInfo(client): ConnectInfo<SocketAddr>,
    Form(AskForm { email }): Form<AskForm>,
) -> Page {
    let gateway = &sessions.gateway;
    let asking = async {
        gateway.authenticator.admit_request_for_link(client.ip().to_canonical())?;
        let service = gateway.upstreams.disbursement.clone();
        grpc::call(service, ASK_FOR_LINK, LinkRequest { email }).await
    };
    match within(DEADLINE, asking).await {
        Ok(_) => render(StatusCode::OK, AskedPage),
        Err(problem) => sessions.form(HOME, Some(problem)).await,
    }
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Link {
    token: String,
}

#[derive(Template)]
#[template(path = "link_opened.html")]
struct OpenedPage<'a> {
    merchant_reference: &'a str,
    token: &'a str,
}

async fn show_button(
    State(sessions): State<Sessions>,
    ConnectInfo(client): ConnectInfo<SocketAddr>,
    Query(Link { token }): Query<Link>,
) -> Page {
    let (gateway, address) = (&sessions.gateway, client.ip().to_canonical());
    let link = LinkSecret { secret: token.clone() };
    let checking = grpc::call(gateway.upstreams.disbursement.clone(), CHECK_LINK, link);
    match gateway.authenticator.try_secret(&token, address, checking).await {
        Ok(owner) => {
            let page = OpenedPage { merchant_reference: &owner.merchant_reference, token: &token };
            render(StatusCode::OK, page)
        }
        Err(problem) => sessions.form(HOME, Some(problem)).await,
    }
}

async fn sign_in(
    State(sessions): State<Sessions>,
    ConnectInfo(client): ConnectInfo<SocketAddr>,
    headers: HeaderMap,
    Form(Link { token }): Form<Link>,
) -> Page {
    let (gateway, address) = (&sessions.gateway, client.ip().to_canonical());
    let link = LinkSecret { secret: token.clone() };
    let using = grpc::call(gateway.upstreams.disbursement.clone(), USE_LINK, link);
    match gateway.authenticator.try_secret(&token, address, using).await {
        Ok(session) => Ok(sessions.redirect(HOME, Some(&session.token), &headers)),
        Err(problem) => sessions.form(HOME, Some(problem)).await,
    }
}
