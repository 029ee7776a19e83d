//! An OpenID Connect provider that says whatever a test tells it to. It does insist on PKCE, the
//! client's secret, and that a code is used once.

use std::{
    collections::HashMap,
    sync::{Arc, Mutex},
};

use axum::{
    Form, Json, Router,
    extract::State,
    http::{HeaderMap, StatusCode},
    routing::{get, post},
};
use base64::{
    Engine,
    engine::general_purpose::{STANDARD, URL_SAFE_NO_PAD},
};
use ed25519_dalek::{Signer, SigningKey};
use serde_json::{Value, json};
use sha2::{Digest, Sha256};
use tokio::net::TcpListener;

pub const CLIENT_ID: &str = "remit";
pub const CLIENT_SECRET: &str = "the-clients-secret";

/// For each code, its PKCE challenge and its ID token.
type Grants = Arc<Mutex<HashMap<String, (String, String)>>>;

pub struct Provider {
    pub issuer: String,
    grants: Grants,
}

pub fn published_key() -> SigningKey {
    SigningKey::from_bytes(&[1; 32])
}

pub fn sign(claims: &Value, key: &SigningKey) -> String {
    let part = |json: &Value| URL_SAFE_NO_PAD.encode(json.to_string());
    let signed = format!("{}.{}", part(&json!({"alg": "EdDSA"})), part(claims));
    format!("{signed}.{}", URL_SAFE_NO_PAD.encode(key.sign(signed.as_bytes()).to_bytes()))
}

impl Provider {
    pub async fn start() -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
        let issuer = format!("http://{}", listener.local_addr().unwrap());
        let metadata = json!({
            "issuer": issuer,
            "authorization_endpoint": format!("{issuer}/authorize"),
            "token_endpoint": format!("{issuer}/token"),
            "jwks_uri": format!("{issuer}/keys"),
            "response_types_supported": ["code"],
            "subject_types_supported": ["public"],
            "id_token_signing_alg_values_supported": ["EdDSA"],
        });
        let x = URL_SAFE_NO_PAD.encode(published_key().verifying_key().as_bytes());
        let keys = json!({"keys": [{"kty": "OKP", "crv": "Ed25519", "use": "sig", "x": x}]});
        let grants = Grants::default();
        let routes = Router::new()
            .route("/.well-known/openid-configuration", get(Json(metadata)))
            .route("/keys", get(Json(keys)))
            .route("/token", post(redeem))
            .with_state(grants.clone());
        tokio::spawn(axum::serve(listener, routes).into_future());
        Self { issuer, grants }
    }

    /// A new code, for which the provider will give `id_token`.
    pub fn grant(&self, challenge: &str, id_token: String) -> String {
        let code = uuid::Uuid::new_v4().to_string();
        self.grants.lock().unwrap().insert(code.clone(), (challenge.to_owned(), id_token));
        code
    }
}

async fn redeem(
    State(grants): State<Grants>,
    headers: HeaderMap,
    Form(form): Form<HashMap<String, String>>,
) -> (StatusCode, Json<Value>) {
    let client = format!("Basic {}", STANDARD.encode(format!("{CLIENT_ID}:{CLIENT_SECRET}")));
    let proof = URL_SAFE_NO_PAD.encode(Sha256::digest(&form["code_verifier"]));
    let grant = grants.lock().unwrap().remove(&form["code"]);
    match grant {
        Some((challenge, id_token)) if challenge == proof && headers["authorization"] == client => {
            let tokens = json!({"access_token": "a", "token_type": "Bearer", "id_token": id_token});
            (StatusCode::OK, Json(tokens))
        }
        _ => (StatusCode::BAD_REQUEST, Json(json!({"error": "invalid_grant"}))),
    }
}
