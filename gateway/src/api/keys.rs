use std::sync::Arc;

use axum::Json;
use proto::{
    auth::{CreateKeyRequest, Jwks, Token, authentication_client::AuthenticationClient},
    common::{Empty, PageRequest, RecordId},
};

use super::{
    Operation,
    answer::{NoContent, created},
    operation::refusals::CONFLICT,
};
use crate::{Gateway, Problem, Session, shapes::Me};

pub(super) fn operations() -> Vec<Operation> {
    vec![
        Operation::read("get_me", me).summary("Ask who this key belongs to"),
        Operation::write("create_key", rpc!(keys.create_key(CreateKeyRequest), created))
            .summary("Make a key")
            .describe("The answer holds the key. It is stored hashed, and never shown again.")
            .example(r#"{"role": "user", "subject": "alice"}"#)
            .secret(),
        Operation::list("list_keys", rpc!(keys.list_keys(PageRequest))).summary("List keys"),
        Operation::write("revoke_key", revoke_key)
            .summary("Revoke a key")
            .describe("The key, and every token made from it, stops working within two seconds.")
            .by_id()
            .refuses(&[CONFLICT])
            .secret(),
        Operation::write("issue_token", issue_token)
            .summary("Trade a key for a token")
            .describe(
                "A short-lived JWT with the key's role. A token cannot be traded for another.",
            )
            .secret(),
        Operation::open("get_jwks", jwks).summary("Get the keys that sign tokens"),
        Operation::write("rotate_signing_key", rpc!(keys.rotate_signing_key(Empty)))
            .summary("Rotate the signing key")
            .describe("The old key stays published until the tokens that it signed have expired."),
    ]
}

async fn me(session: Session, _: Empty) -> Result<Json<Me>, Problem> {
    let identity = &session.identity;
    let (key_id, subject) = (identity.key_id.clone(), identity.subject.clone());
    Ok(Json(Me { key_id, role: identity.role.to_string(), subject }))
}

async fn revoke_key(session: Session, id: RecordId) -> Result<NoContent, Problem> {
    session.keys().revoke_key(id).await?;
    Ok(NoContent)
}

async fn issue_token(session: Session, _: Empty) -> Result<Json<Token>, Problem> {
    session.issue_token().await.map(Json)
}

async fn jwks(gateway: Arc<Gateway>) -> Result<tonic::Response<Jwks>, Problem> {
    Ok(AuthenticationClient::new(gateway.upstreams.auth.clone()).get_jwks(Empty {}).await?)
}
