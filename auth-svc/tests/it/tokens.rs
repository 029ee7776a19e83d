use auth_svc::tokens::jwt::{Claims, SigningKey};
use base64::{Engine, engine::general_purpose::URL_SAFE_NO_PAD};
use futures::future::join_all;
use jsonwebtoken::{Algorithm, DecodingKey, EncodingKey, Header, Validation, jwk::JwkSet};
use platform::secret::Secret;
use proto::common::Empty;
use testkit::{Database, eventually, refusal};
use uuid::Uuid;

use crate::{ADMIN_KEY, Auth};

/// Reads a token as a client would: with nothing but the JWKS.
async fn read_with_jwks(auth: &Auth, token: &str) -> Option<Claims> {
    let jwks = auth.open().get_jwks(Empty {}).await.unwrap().into_inner();
    let jwks: JwkSet = serde_json::from_value(serde_json::to_value(jwks).unwrap()).unwrap();
    let key = jwks.find(&jsonwebtoken::decode_header(token).unwrap().kid.unwrap())?;
    let mut validation = Validation::new(Algorithm::EdDSA);
    validation.set_audience(&["remit-api"]);
    validation.set_issuer(&["remit"]);
    let key = DecodingKey::from_jwk(key).unwrap();
    Some(jsonwebtoken::decode(token, &key, &validation).unwrap().claims)
}

#[tokio::test]
async fn tokens_that_differ_from_a_good_one_in_one_way_are_refused() {
    let database = Database::new().await;
    let auth = Auth::start(&database, &[]).await;
    let token = auth.token(ADMIN_KEY).await.unwrap();
    let good = read_with_jwks(&auth, &token).await.unwrap();
    assert_eq!(good.exp - good.iat, 900);
    let (id, salt, public): (Uuid, [u8; 32], Vec<u8>) =
        sqlx::query_as("select id, salt, public_key from signing_keys")
            .fetch_one(&database.pool)
            .await
            .unwrap();
    let key = SigningKey::derive(id, &salt, &testkit::SERVICE_SECRET.to_owned().into()).unwrap();
    let signed = |claims| key.sign(&claims).unwrap();
    assert!(auth.identify(&signed(Claims { jti: Uuid::nil(), ..good.clone() })).await.is_ok());

    let expired = signed(Claims { exp: good.iat, ..good.clone() });
    assert_eq!(auth.denial(&expired).await, "token_expired");

    let other_key = |id| SigningKey::derive(id, &salt, &Secret::generate()).unwrap();
    let as_hmac = Header { kid: Some(id.to_string()), ..Header::new(Algorithm::HS256) };
    let (unsigned, _) = token.rsplit_once('.').unwrap();
    for (what, token) in [
        ("audience", signed(Claims { aud: "another".into(), ..good.clone() })),
        ("issuer", signed(Claims { iss: "another".into(), ..good.clone() })),
        ("lifetime", signed(Claims { exp: good.exp + 1, ..good.clone() })),
        ("key", other_key(id).sign(&good).unwrap()),
        ("key id", other_key(Uuid::new_v4()).sign(&good).unwrap()),
        ("signature", format!("{unsigned}.")),
        ("algorithm", {
            let key = EncodingKey::from_secret(&public).unwrap();
            jsonwebtoken::encode(&as_hmac, &good, &key).unwrap()
        }),
        ("a pass", auth.identify(ADMIN_KEY).await.unwrap().pass),
    ] {
        assert_eq!(auth.denial(&token).await, "invalid_token", "{what}");
    }
    let none = URL_SAFE_NO_PAD.encode(format!(r#"{{"alg":"none","kid":"{id}"}}"#));
    auth.denial(&format!("{none}.{}.", unsigned.split_once('.').unwrap().1)).await;
    assert_eq!(refusal(auth.token(&token).await).code, "invalid_key");
}

#[tokio::test]
async fn a_remembered_token_expires_and_its_retired_key_is_withdrawn() {
    let database = Database::new().await;
    let auth = Auth::start(&database, &[("REMIT_TOKEN_SECONDS", "2")]).await;
    let token = eventually("a token to be used in time", async || {
        let token = auth.token(ADMIN_KEY).await.unwrap();
        auth.identify(&token).await.ok().map(|_| token)
    })
    .await;
    auth.admin().rotate_signing_key(Empty {}).await.unwrap();

    eventually("the token to expire", async || auth.identify(&token).await.err()).await;
    assert_eq!(auth.denial(&token).await, "token_expired");
    assert!(read_with_jwks(&auth, &token).await.is_none());
}

#[tokio::test]
async fn tokens_issued_amid_rotations_work_on_every_replica() {
    let database = Database::new().await;
    let replicas = join_all([Auth::start(&database, &[]), Auth::start(&database, &[])]).await;
    let before = replicas[0].token(ADMIN_KEY).await.unwrap();
    let tokens = join_all(replicas.iter().cycle().take(8).map(async |auth| {
        auth.admin().rotate_signing_key(Empty {}).await.unwrap();
        auth.token(ADMIN_KEY).await.unwrap()
    }))
    .await;

    let kid = |token: &str| jsonwebtoken::decode_header(token).unwrap().kid;
    assert!(tokens.iter().all(|token| kid(token) != kid(&before)));
    for token in tokens.iter().chain([&before]) {
        for auth in &replicas {
            assert!(auth.identify(token).await.is_ok());
            assert!(read_with_jwks(auth, token).await.is_some());
        }
    }
    let log = replicas[0].audit_log().await;
    assert_eq!(log.iter().filter(|entry| *entry == "treasury signing_key.rotated").count(), 8);
}

#[tokio::test]
async fn keys_and_tokens_outlive_a_change_of_the_service_secret() {
    let database = Database::new().await;
    let old = Auth::start(&database, &[]).await.token(ADMIN_KEY).await.unwrap();
    let secret = Secret::generate();
    let auth = Auth::start(&database, &[("REMIT_SERVICE_SECRET", secret.expose())]).await;
    for token in [old, auth.token(ADMIN_KEY).await.unwrap()] {
        assert!(auth.identify(&token).await.is_ok());
        assert!(read_with_jwks(&auth, &token).await.is_some());
    }
}
