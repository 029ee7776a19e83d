//! Wire types in, checked types out.

use jiff::{SignedDuration, Timestamp};
use platform::{
    Error,
    identity::{Caller, Passes},
    page::Page,
};
use proto::{
    auth::{
        ApiKey, ApiKeyList, CreateKeyRequest, Credential, Identity, Jwks, Token,
        authentication_server::Authentication, keys_server,
    },
    common::{Empty, PageRequest, RecordId},
};
use tonic::{Request, Response, Status};

use crate::{
    credential::{self, Bearer, Denial},
    keys::{Holder, Key, Keys},
    tokens::Tokens,
};

const SESSION_LIFETIME: SignedDuration = SignedDuration::from_hours(10);

type Answer<T> = Result<Response<T>, Status>;

pub struct Api {
    pub keys: Keys,
    pub tokens: Tokens,
    pub passes: Passes,
}

impl Api {
    async fn bearer(&self, request: Request<Credential>) -> platform::Result<Bearer> {
        let secret = request.into_inner().secret;
        credential::identify(&self.keys, &self.tokens, &secret, Timestamp::now()).await
    }

    async fn token(&self, request: Request<Credential>, lifetime: SignedDuration) -> Answer<Token> {
        let bearer = self.bearer(request).await?;
        if bearer.from_token {
            return Err(Error::from(Denial::TokenForToken).into());
        }
        Ok(Response::new(Token {
            access_token: self.tokens.issue(bearer.caller, Timestamp::now(), lifetime).await?,
            token_type: "Bearer".to_owned(),
            expires_in: lifetime.as_secs().try_into().map_err(Error::internal)?,
        }))
    }

    async fn jwks(&self) -> Answer<Jwks> {
        let keys = self.tokens.published(Timestamp::now()).await?;
        Ok(Response::new(Jwks { keys: keys.into_iter().map(Into::into).collect() }))
    }
}

#[tonic::async_trait]
impl Authentication for Api {
    async fn authenticate(&self, request: Request<Credential>) -> Answer<Identity> {
        let Bearer { caller, from_token } = self.bearer(request).await?;
        let pass = self.passes.issue(caller.clone(), Timestamp::now())?;
        let Caller { key_id, role, subject } = caller;
        Ok(Response::new(Identity { key_id, role: role.to_string(), subject, pass, from_token }))
    }

    async fn issue_token(&self, request: Request<Credential>) -> Answer<Token> {
        self.token(request, self.tokens.lifetime).await
    }

    async fn start_session(&self, request: Request<Credential>) -> Answer<Token> {
        self.token(request, SESSION_LIFETIME).await
    }

    async fn get_jwks(&self, _: Request<Empty>) -> Answer<Jwks> {
        self.jwks().await
    }
}

#[tonic::async_trait]
impl keys_server::Keys for Api {
    async fn create_key(&self, request: Request<CreateKeyRequest>) -> Answer<ApiKey> {
        let caller = Caller::admin(&request)?;
        let CreateKeyRequest { role, subject } = request.get_ref();
        let (key, secret) = self.keys.create(&caller, &Holder::parse(role, subject)?).await?;
        Ok(Response::new(ApiKey { key: Some(secret.expose().to_owned()), ..to_wire(key) }))
    }

    async fn list_keys(&self, request: Request<PageRequest>) -> Answer<ApiKeyList> {
        Caller::admin(&request)?;
        let page = Page::new(request.get_ref().limit, request.get_ref().cursor.as_deref())?;
        let mut keys = self.keys.list(&page).await?;
        let next_cursor = page.finish(&mut keys, |key| key.sequence);
        Ok(Response::new(ApiKeyList { data: keys.into_iter().map(to_wire).collect(), next_cursor }))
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

fn to_wire(key: Key) -> ApiKey {
    ApiKey {
        id: key.id.to_string(),
        created_at: key.created_at.to_string(),
        revoked_at: key.ended_at().map(|at| at.to_string()),
        role: key.role,
        subject: key.subject,
        key: None,
    }
}
