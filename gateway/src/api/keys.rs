use axum::Json;
use proto::{
    auth::{CreateKeyRequest, authentication_client::AuthenticationClient},
    common::{Empty, PageRequest, RecordId},
};

use super::{
    Operation,
    answer::{Created, NoContent},
    operation::refusals::CONFLICT,
};
use crate::shapes::Me;

pub(super) fn operations() -> Vec<Operation> {
    vec![
        Operation::read("get_me", "Ask who this key belongs to", |session, _: Empty| async move {
            let identity = &session.identity;
            let (key_id, subject) = (identity.key_id.clone(), identity.subject.clone());
            Ok(Json(Me { key_id, role: identity.role.to_string(), subject }))
        }),
        Operation::write("create_key", "Make a key", |session, key: CreateKeyRequest| async move {
            Ok(Created(session.keys().create_key(key).await?))
        })
        .describe("The answer holds the key. It is stored hashed, and never shown again.")
        .example(r#"{"role": "user", "subject": "alice"}"#)
        .secret(),
        Operation::list("list_keys", "List keys", |session, page: PageRequest| async move {
            Ok(session.keys().list_keys(page).await?)
        }),
        Operation::write("revoke_key", "Revoke a key", |session, id: RecordId| async move {
            session.keys().revoke_key(id).await?;
            Ok(NoContent)
        })
        .describe("The key, and every token made from it, stops working within two seconds.")
        .by_id()
        .refuses(&[CONFLICT])
        .secret(),
        Operation::write("issue_token", "Trade a key for a token", |session, _: Empty| async move {
            Ok(Json(session.issue_token().await?))
        })
        .describe("A short-lived JWT with the key's role. A token cannot be traded for another.")
        .secret(),
        Operation::open("get_jwks", "Get the keys that sign tokens", |gateway| async move {
            let mut client = AuthenticationClient::new(gateway.upstreams.auth.clone());
            Ok(client.get_jwks(Empty {}).await?)
        }),
        Operation::write("rotate_signing_key", "Rotate the signing key", |session, _: Empty| async move {
            Ok(session.keys().rotate_signing_key(Empty {}).await?)
        })
        .describe("The old key stays published until the tokens that it signed have expired."),
    ]
}
