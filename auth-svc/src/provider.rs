//! Signing staff in through an OpenID Connect provider: the code flow, with PKCE.

mod attempt;
mod http;
mod settings;
mod staff;

use std::time::Duration;

use anyhow::Context;
use base64::{Engine, engine::general_purpose::URL_SAFE_NO_PAD};
use jiff::Timestamp;
use moka::sync::Cache;
use openidconnect::{
    AuthType, AuthorizationCode, ClaimsVerificationError, EndpointMaybeSet, EndpointNotSet,
    EndpointSet, PkceCodeChallenge, RequestTokenError, TokenResponse,
    core::{
        CoreAuthenticationFlow, CoreClient, CoreClientAuthMethod, CoreIdToken, CoreProviderMetadata,
    },
};
use platform::{Error, Result, error::Refusal, secret::Secret};
use proto::auth::{ProviderAnswer, ProviderRedirect};
pub use settings::ProviderSettings;
pub use staff::StaffMember;

use self::{attempt::Attempt, http::Http, settings::Registration};

/// How long the provider's addresses are remembered. Anyone may start a sign-in, and must not be
/// able to make Remit call the provider at will.
const REMEMBER_FOR: Duration = Duration::from_secs(300);

/// A client with the endpoints that discovery gives.
type Client = CoreClient<
    EndpointSet,
    EndpointNotSet,
    EndpointNotSet,
    EndpointNotSet,
    EndpointMaybeSet,
    EndpointMaybeSet,
>;

pub struct Provider {
    registration: Registration,
    http: Http,
    secret: Secret,
    discovered: Cache<(), CoreProviderMetadata>,
}

impl Provider {
    /// None if no provider is set. It is first called when someone signs in, so that Remit starts,
    /// and keys work, while the provider is down.
    pub fn new(settings: &ProviderSettings, secret: &Secret) -> anyhow::Result<Option<Self>> {
        let Some(registration) = settings.check()? else { return Ok(None) };
        let discovered = Cache::builder().max_capacity(1).time_to_live(REMEMBER_FOR).build();
        Ok(Some(Self { registration, http: Http::new()?, secret: secret.clone(), discovered }))
    }

    pub async fn begin(&self, now: Timestamp) -> Result<ProviderRedirect> {
        let client = self.client().await?;
        let cookie = Attempt::new_cookie(now);
        let Attempt { state, nonce, verifier } = Attempt::of(&cookie, &self.secret)?;
        let (url, ..) = client
            .authorize_url(CoreAuthenticationFlow::AuthorizationCode, || state, || nonce)
            .add_scopes(self.registration.scopes.clone())
            .set_pkce_challenge(PkceCodeChallenge::from_code_verifier_sha256(&verifier))
            .url();
        Ok(ProviderRedirect { url: url.into(), attempt: cookie })
    }

    pub async fn finish(&self, answer: ProviderAnswer, now: Timestamp) -> Result<StaffMember> {
        let attempt = Attempt::of(&answer.attempt, &self.secret)?;
        if !Attempt::is_recent(&answer.attempt, now) || *attempt.state.secret() != answer.state {
            let detail = "this sign-in was not started in this browser, or took too long: its \
                          state does not match. Start again";
            return Err(Refusal::unauthenticated("invalid_state", detail).into());
        }
        let Attempt { nonce, verifier, .. } = attempt;
        let client = self.client().await?;
        let exchange = client.exchange_code(AuthorizationCode::new(answer.code));
        let exchange = exchange.map_err(unusable)?.set_pkce_verifier(verifier);
        let tokens = exchange.request_async(&self.http).await.map_err(|error| match error {
            RequestTokenError::ServerResponse(refusal) => {
                let detail = format!("the provider refused the sign-in: {}", refusal.error());
                Refusal::unauthenticated("sign_in_refused", detail).into()
            }
            other => unusable(other),
        })?;
        let id_token = tokens.id_token().context("it gave no ID token").map_err(unusable)?;

        // The provider may have changed its keys since they were fetched.
        self.discovered.invalidate(&());
        let client = self.client().await?;
        id_token.claims(&client.id_token_verifier(), &nonce).map_err(bad_id_token)?;
        Ok(StaffMember::from_claims(&all_claims(id_token)?, &self.registration.mapping)?)
    }

    async fn client(&self) -> Result<Client> {
        let Registration { issuer, client_id, client_secret, redirect_url, .. } =
            &self.registration;
        let metadata = match self.discovered.get(&()) {
            Some(known) => known,
            None => {
                let found = CoreProviderMetadata::discover_async(issuer.clone(), &self.http).await;
                let found = found.map_err(unusable)?;
                self.discovered.insert((), found.clone());
                found
            }
        };
        let methods = metadata.token_endpoint_auth_methods_supported();
        let takes_basic = methods
            .is_none_or(|methods| methods.contains(&CoreClientAuthMethod::ClientSecretBasic));
        let client =
            CoreClient::from_provider_metadata(metadata, client_id.clone(), client_secret.clone());
        Ok(client.set_redirect_uri(redirect_url.clone()).set_auth_type(if takes_basic {
            AuthType::BasicAuth
        } else {
            AuthType::RequestBody
        }))
    }
}

/// The payload of a token that has been verified. The library keeps only the standard claims.
fn all_claims(token: &CoreIdToken) -> Result<serde_json::Value> {
    let token = token.to_string();
    let payload = URL_SAFE_NO_PAD.decode(token.split('.').nth(1).unwrap_or_default());
    serde_json::from_slice(&payload.map_err(Error::internal)?).map_err(Error::internal)
}

fn bad_id_token(error: ClaimsVerificationError) -> Refusal {
    let fault = match error {
        ClaimsVerificationError::Expired(_) => "has expired",
        ClaimsVerificationError::InvalidAudience(_) => "is for another audience",
        ClaimsVerificationError::InvalidIssuer(_) => "is from another issuer",
        ClaimsVerificationError::InvalidNonce(_) => "has the nonce of another sign-in",
        ClaimsVerificationError::SignatureVerification(_) => "lacks the provider's signature",
        _ => "cannot be verified",
    };
    Refusal::unauthenticated("invalid_id_token", format!("the provider's ID token {fault}"))
}

/// The cause is logged, and not shown to someone who has yet to sign in.
fn unusable(cause: impl Into<anyhow::Error>) -> Error {
    let error = format!("{:#}", cause.into());
    tracing::warn!(error, "the OpenID Connect provider cannot be used");
    let detail = "the sign-in provider is not answering as it should; auth-svc's log has the cause";
    Refusal::unavailable("provider_unavailable", detail).into()
}
