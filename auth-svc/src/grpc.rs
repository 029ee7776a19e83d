//! Wire types in, checked types out.

use jiff::Timestamp;
use platform::{
    error::Refusal,
    identity::{Caller, DISBURSEMENT_SVC, Passes, Role},
    page::Page,
};
use proto::{
    auth::{
        ApiKey, ApiKeyList, CreateKeyRequest, Credential, Identity, Jwks, MerchantSession,
        ProviderAnswer, ProviderRedirect, SessionList, Token,
        authentication_server::Authentication, keys_server, sessions_server::Sessions,
    },
    common::{Empty, PageRequest, RecordId},
};
use sqlx::PgPool;
use tonic::{Request, Response, Status};
use uuid::Uuid;

use crate::{
    credential::{self, Bearer, Denial},
    keys::{Keys, NewKey},
    provider::{Provider, StaffMember},
    sessions,
    tokens::{Tokens, jwt::Claims},
};

type Answer<T> = Result<Response<T>, Status>;

pub struct Api {
    pub pool: PgPool,
    pub keys: Keys,
    pub tokens: Tokens,
    pub passes: Passes,
    pub provider: Option<Provider>,
}

impl Api {
    fn provider(&self) -> Result<&Provider, Refusal> {
        self.provider.as_ref().ok_or_else(|| {
            Refusal::not_found("no_provider", "single sign-on is not set up here; use a key")
        })
    }

    async fn bearer(
        &self,
        request: Request<Credential>,
        now: Timestamp,
    ) -> platform::Result<Bearer> {
        let secret = request.into_inner().secret;
        credential::identify(&self.pool, &self.keys, &self.tokens, &secret, now).await
    }

    async fn bearer_of_key(
        &self,
        request: Request<Credential>,
        now: Timestamp,
    ) -> platform::Result<Bearer> {
        let bearer = self.bearer(request, now).await?;
        if bearer.token.is_some() {
            return Err(Denial::TokenForToken.into());
        }
        Ok(bearer)
    }

    async fn open_session(&self, caller: &Caller, claims: &Claims) -> Answer<Token> {
        let token = self.tokens.sign(claims).await?;
        sessions::start(&self.pool, caller, claims).await?;
        Ok(Response::new(token))
    }

    /// The session's own id stands in for that of a key.
    async fn open_without_key(
        &self,
        role: Role,
        subject: String,
        also: Vec<String>,
    ) -> Answer<Token> {
        let id = Uuid::new_v4();
        let caller = Caller { also, ..Caller::new(id, role, subject) };
        let claims = Claims::new(&caller, Timestamp::now(), sessions::LIFETIME);
        self.open_session(&caller, &Claims { jti: id, ..claims }).await
    }

    async fn jwks(&self) -> Answer<Jwks> {
        let keys = self.tokens.published(Timestamp::now()).await?;
        Ok(Response::new(Jwks { keys: keys.into_iter().map(Into::into).collect() }))
    }
}

#[tonic::async_trait]
impl Authentication for Api {
    async fn authenticate(&self, request: Request<Credential>) -> Answer<Identity> {
        let Bearer { caller, token, .. } = self.bearer(request, Timestamp::now()).await?;
        Ok(Response::new(Identity {
            pass: self.passes.issue(caller.clone(), Timestamp::now())?,
            key_id: caller.key_id,
            role: caller.role.to_string(),
            subject: caller.subject,
            also_counts_as: caller.also,
            from_token: token.is_some(),
        }))
    }

    async fn issue_token(&self, request: Request<Credential>) -> Answer<Token> {
        let now = Timestamp::now();
        let bearer = self.bearer_of_key(request, now).await?;
        Ok(Response::new(self.tokens.issue(&bearer, now).await?))
    }

    async fn start_session(&self, request: Request<Credential>) -> Answer<Token> {
        let now = Timestamp::now();
        let Bearer { caller, key_expires_at, .. } = self.bearer_of_key(request, now).await?;
        let claims = Claims::new(&caller, now, sessions::LIFETIME).until(key_expires_at);
        self.open_session(&caller, &claims).await
    }

    async fn sign_out(&self, request: Request<Credential>) -> Answer<Empty> {
        let Bearer { caller, token, .. } = self.bearer(request, Timestamp::now()).await?;
        if let Some(token) = token {
            sessions::sign_out(&self.pool, &caller, &token).await?;
        }
        Ok(Response::new(Empty {}))
    }

    async fn get_jwks(&self, _: Request<Empty>) -> Answer<Jwks> {
        self.jwks().await
    }

    async fn get_provider(&self, _: Request<Empty>) -> Answer<proto::auth::Provider> {
        Ok(Response::new(proto::auth::Provider { is_set: self.provider.is_some() }))
    }

    async fn begin_provider_sign_in(&self, _: Request<Empty>) -> Answer<ProviderRedirect> {
        Ok(Response::new(self.provider()?.begin(Timestamp::now()).await?))
    }

    async fn finish_provider_sign_in(&self, request: Request<ProviderAnswer>) -> Answer<Token> {
        let found = self.provider()?.finish(request.into_inner(), Timestamp::now()).await;
        let StaffMember { subject, role, account } =
            found.inspect_err(|error| tracing::warn!(%error, "a sign-in was refused"))?;
        self.open_without_key(role, subject, vec![account]).await
    }
}

#[tonic::async_trait]
impl Sessions for Api {
    async fn list_sessions(&self, request: Request<PageRequest>) -> Answer<SessionList> {
        Caller::admin(&request)?;
        let page = Page::new(request.get_ref().limit, request.get_ref().cursor.as_deref())?;
        let mut found = sessions::list(&self.pool, &page, Timestamp::now()).await?;
        let next_cursor = page.finish(&mut found, |session| session.sequence);
        Ok(Response::new(SessionList { data: found.iter().map(Into::into).collect(), next_cursor }))
    }

    async fn start_merchant_session(&self, request: Request<MerchantSession>) -> Answer<Token> {
        Caller::require_service(&request, DISBURSEMENT_SVC)?;
        let MerchantSession { merchant_reference, also_counts_as } = request.into_inner();
        self.open_without_key(Role::Merchant, merchant_reference, also_counts_as).await
    }

    async fn end_session(&self, request: Request<RecordId>) -> Answer<Empty> {
        let caller = Caller::admin(&request)?;
        sessions::end(&self.pool, &caller, &request.get_ref().id).await?;
        Ok(Response::new(Empty {}))
    }
}

#[tonic::async_trait]
impl keys_server::Keys for Api {
    async fn create_key(&self, request: Request<CreateKeyRequest>) -> Answer<ApiKey> {
        let caller = Caller::admin(&request)?;
        let CreateKeyRequest { role, subject, expires_at } = request.get_ref();
        let new = NewKey::parse(role, subject, expires_at.as_deref(), Timestamp::now())?;
        Ok(Response::new(self.keys.create(&caller, &new).await?))
    }

    async fn list_keys(&self, request: Request<PageRequest>) -> Answer<ApiKeyList> {
        Caller::admin(&request)?;
        let page = Page::new(request.get_ref().limit, request.get_ref().cursor.as_deref())?;
        let mut keys = self.keys.list(&page).await?;
        let next_cursor = page.finish(&mut keys, |key| key.sequence);
        Ok(Response::new(ApiKeyList { data: keys.iter().map(Into::into).collect(), next_cursor }))
    }

    async fn revoke_key(&self, request: Request<RecordId>) -> Answer<Empty> {
        let caller = Caller::admin(&request)?;
        self.keys.revoke(&caller, &request.get_ref().id).await?;
        Ok(Response::new(Empty {}))
    }

    async fn rotate_signing_key(&self, request: Request<Empty>) -> Answer<Jwks> {
        let caller = Caller::admin(&request)?;
        self.tokens.rotate(&caller).await?;
        self.jwks().await
    }
}
