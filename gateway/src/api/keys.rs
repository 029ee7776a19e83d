//! API keys and tokens.

use std::sync::Arc;

use axum::{
    Json,
    response::{IntoResponse, Response},
};
use futures::FutureExt;
use http::StatusCode;
use proto::{
    auth::{ApiKey, AwaitingKey, CreateKeyRequest, Jwks, Token},
    common::Empty,
    gateway::Me,
    rpc::{authentication, keys, sessions},
};

use super::{Call, prelude::*, reply::Success};
use crate::{Gateway, Problem, grpc, problem::awaiting_approval};

pub(super) fn operations() -> Vec<Operation> {
    vec![
        get("get_me", "/v1/me", ANY_KEY)
            .handled_by(me)
            .answers(Success::json::<Me>(StatusCode::OK, "Done."))
            .summary("Ask who this key belongs to"),
        post("create_key", "/v1/api-keys", ADMIN)
            .handled_by(create_key)
            .uses(keys::CREATE_KEY)
            .answers(Success::json::<ApiKey>(StatusCode::CREATED, "Created."))
            .answers(Success::json::<AwaitingKey>(StatusCode::ACCEPTED, "It waits for approval."))
            .summary("Make a key")
            .describe(
                "The answer holds the key. It is stored hashed, and never shown again. Its tokens \
                 and sessions end no later than its `expires_at`.",
            )
            .example(r#"{"role": "user", "subject": "alice"}"#)
            .secret(),
        get("list_keys", "/v1/api-keys", ADMIN)
            .calls(keys::LIST_KEYS, Reply::Rows)
            .summary("List keys"),
        delete("revoke_key", "/v1/api-keys/{id}", ADMIN)
            .calls(keys::REVOKE_KEY, Reply::NoContent)
            .summary("Revoke a key")
            .describe("The key, and every token made from it, stops working within two seconds.")
            .refuses(&[CONFLICT])
            .secret(),
        post("issue_token", "/v1/tokens", ANY_KEY)
            .handled_by(issue_token)
            .answers(Success::json::<Token>(StatusCode::OK, "Done."))
            .summary("Trade a key for a token")
            .describe(
                "A short-lived JWT with the key's role. A token cannot be traded for another.",
            )
            .secret(),
        get("get_jwks", "/.well-known/jwks.json", NO_KEY)
            .open(|gateway| jwks(gateway).boxed())
            .answers(Success::json::<Jwks>(StatusCode::OK, "Done."))
            .summary("Get the keys that sign tokens"),
        post("rotate_signing_key", "/v1/signing-keys/rotate", ADMIN)
            .calls(keys::ROTATE_SIGNING_KEY, Reply::Record)
            .summary("Rotate the signing key")
            .describe("The old key stays published until the tokens that it signed have expired."),
        get("list_sessions", "/v1/sessions", ADMIN)
            .calls(sessions::LIST_SESSIONS, Reply::Rows)
            .summary("List who is signed in to the console"),
        delete("end_session", "/v1/sessions/{id}", ADMIN)
            .calls(sessions::END_SESSION, Reply::NoContent)
            .summary("Sign someone out of the console")
            .describe("The session stops working within two seconds."),
    ]
}

async fn create_key(call: Call, request: CreateKeyRequest) -> Result<Response, Problem> {
    let made = call.session.call(keys::CREATE_KEY, request).await?;
    let Some(approval_id) = made.approval_id.clone() else {
        return Ok((StatusCode::CREATED, Json(made)).into_response());
    };
    let (status, key) = ("pending".to_owned(), made.key.unwrap_or_default());
    let waiting = AwaitingKey { approval_id, status, key };
    Ok(awaiting_approval(&waiting.approval_id, &waiting))
}

async fn me(call: Call, _: Empty) -> Result<Response, Problem> {
    let identity = &call.session.identity;
    let me = Me {
        key_id: identity.key_id.clone(),
        role: identity.role.to_string(),
        subject: identity.subject.clone(),
        also_counts_as: identity.also_counts_as.clone(),
    };
    Ok(Json(me).into_response())
}

async fn issue_token(call: Call, _: Empty) -> Result<Response, Problem> {
    Ok(Json(call.session.issue_token().await?).into_response())
}

async fn jwks(gateway: Arc<Gateway>) -> Result<Response, Problem> {
    let auth = gateway.upstreams.auth.clone();
    Ok(Json(grpc::call(auth, authentication::GET_JWKS, Empty {}).await?).into_response())
}
