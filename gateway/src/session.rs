//! An authenticated caller, and the services as that caller may use them.

use std::{net::IpAddr, sync::Arc};

use bytes::Bytes;
use futures::{Stream, StreamExt};
use http::{HeaderValue, StatusCode};
use platform::{grpc::Upstream, identity::Role, secret::Secret};
use prost::Message;
use proto::{
    auth::{Credential, Token},
    payment::{Receipt, TransferBatchRequest, TransferRequest, TransferResult},
    rpc::{Method, Rpc, Streamed, authentication, ledger},
};

use crate::{
    Gateway, Problem,
    grpc::{self, Pending},
    places::Place,
    streaming::Pieces,
};

/// What auth-svc said of a key or token.
#[derive(Debug)]
pub struct Identity {
    pub key_id: String,
    pub role: Role,
    /// An account id, a merchant's reference or a member of staff.
    pub subject: String,
    pub also_counts_as: Vec<String>,
    pub from_token: bool,
    /// `Bearer` and the pass that proves this identity to the services.
    pub(crate) authorization: HeaderValue,
}

#[derive(Clone)]
pub struct Session {
    pub identity: Arc<Identity>,
    /// The request's place in flight, which it keeps for as long as anything has its session.
    pub(crate) place: Arc<Place>,
    gateway: Arc<Gateway>,
    credential: Secret,
}

impl Session {
    /// Authenticates a key or token that came from `address`, under both rate limits.
    pub async fn open(
        gateway: &Arc<Gateway>,
        credential: &str,
        address: IpAddr,
    ) -> Result<Self, Problem> {
        let identity = gateway.authenticator.admit(credential, address).await?;
        let place = gateway.places.take(&identity.key_id)?;
        let credential = credential.to_owned().into();
        Ok(Self { identity, place, gateway: gateway.clone(), credential })
    }

    /// A pass lasts under a minute, so work that goes on calling renews it before each call.
    pub async fn renewed(&self) -> Result<Self, Problem> {
        let identity = self.gateway.authenticator.identify(self.credential.expose()).await?;
        Ok(Self { identity, ..self.clone() })
    }

    /// Whether the console offers the named operation to this caller's role.
    pub fn may(&self, operation: &str) -> bool {
        self.require(operation).is_ok()
    }

    /// As `may`, with a 403 for no. Gives the operation's body limit in bytes.
    pub fn require(&self, operation: &str) -> Result<u64, Problem> {
        let body_limit = self.gateway.endpoints.console_limit(self.identity.role, operation);
        body_limit.ok_or_else(|| self.forbidden())
    }

    pub(crate) fn forbidden(&self) -> Problem {
        let detail = format!("the {} role may not do this", self.identity.role);
        Problem::new(StatusCode::FORBIDDEN, "forbidden", detail)
    }

    /// Trades the key that opened this session for a short-lived token.
    pub async fn issue_token(&self) -> Result<Token, Problem> {
        self.call(authentication::ISSUE_TOKEN, self.presented()).await
    }

    /// Trades that key for a token that lasts as long as a console session.
    pub(crate) async fn session_token(&self) -> Result<Token, Problem> {
        self.call(authentication::START_SESSION, self.presented()).await
    }

    fn presented(&self) -> Credential {
        Credential { secret: self.credential.expose().to_owned() }
    }

    pub(crate) async fn transfer(&self, transfer: TransferRequest) -> Result<Receipt, Problem> {
        self.gateway.relay.transfer(&self.identity, transfer).await
    }

    pub async fn call<Input: Message, Output: Message + Default>(
        &self,
        rpc: Rpc<Input, Output>,
        request: Input,
    ) -> Result<Output, Problem> {
        grpc::decode(self.call_encoded(rpc.method, request.encode_to_vec()).await?)
    }

    pub fn call_encoded(&self, method: Method, request: Vec<u8>) -> Pending<Bytes> {
        grpc::unary(self.service_of(method), method, request)
    }

    /// Makes a call whose answer is a stream.
    pub async fn download<Input: Message, Output: Message + Default + 'static>(
        &self,
        rpc: Rpc<Input, Streamed<Output>>,
        request: Input,
    ) -> Result<Pieces<Output>, Problem> {
        let answers = self.download_encoded(rpc.method, request.encode_to_vec()).await?;
        Ok(answers.map(|answer| grpc::decode(answer?)).boxed())
    }

    pub fn download_encoded(&self, method: Method, request: Vec<u8>) -> Pending<Pieces<Bytes>> {
        let session = self.clone();
        Box::pin(async move {
            let session = session.with_bulk_turn().await?;
            let answers = grpc::download(session.service_of(method), method, request).await?;
            let with_place = move |answer| {
                let _until_the_end = &session;
                answer
            };
            Ok(answers.map(with_place).boxed())
        })
    }

    /// Waits until this request may move much data, and gives the session with a fresh pass.
    pub(crate) async fn with_bulk_turn(&self) -> Result<Self, Problem> {
        self.gateway.places.take_bulk_turn(&self.place, &self.identity.key_id).await?;
        self.renewed().await
    }

    /// Sends a batch once it is this key's turn, and counts the refusals that the ledger keeps.
    pub(crate) async fn transfer_batch(
        &self,
        batch: TransferBatchRequest,
    ) -> Result<Vec<TransferResult>, Problem> {
        let (batches, key) = (&self.gateway.places.batches, &self.identity.key_id);
        let _turn = batches.take_turn(key, batch.transfers.len()).await?;
        let results = self.call(ledger::TRANSFER_BATCH, batch).await?.results;
        batches.count_refusals(key, &results);
        Ok(results)
    }

    /// Makes a call whose request is a stream.
    pub async fn upload<Input: Message + 'static, Output: Message + Default>(
        &self,
        rpc: Rpc<Streamed<Input>, Output>,
        requests: impl Stream<Item = Input> + Send + 'static,
    ) -> Result<Output, Problem> {
        let requests = requests.map(|request| request.encode_to_vec()).boxed();
        grpc::decode(grpc::upload(self.service_of(rpc.method), rpc.method, requests).await?)
    }

    /// The services that keep an audit log and events.
    pub(crate) fn audited_services(&self) -> [Upstream; 4] {
        let upstreams = &self.gateway.upstreams;
        [&upstreams.auth, &upstreams.payment, &upstreams.disbursement, &upstreams.import]
            .map(|upstream| self.forward(upstream))
    }

    /// The services that make requests wait for a second person.
    pub(crate) fn approving_services(&self) -> [Upstream; 3] {
        let upstreams = &self.gateway.upstreams;
        [&upstreams.auth, &upstreams.payment, &upstreams.disbursement]
            .map(|upstream| self.forward(upstream))
    }

    /// Each service serves the calls of its own package.
    fn service_of(&self, method: Method) -> Upstream {
        let upstreams = &self.gateway.upstreams;
        self.forward(match method.path.split('.').nth(1) {
            Some("auth") => &upstreams.auth,
            Some("payment") => &upstreams.payment,
            Some("imports") => &upstreams.import,
            _ => &upstreams.disbursement,
        })
    }

    fn forward(&self, upstream: &Upstream) -> Upstream {
        upstream.forwarding(self.identity.authorization.clone())
    }
}
