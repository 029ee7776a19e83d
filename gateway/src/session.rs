//! An authenticated caller, and the services as that caller may use them.

use std::{net::IpAddr, sync::Arc};

use http::{HeaderValue, StatusCode};
use platform::{grpc::Upstream, identity::Role, secret::Secret};
use proto::{auth as a, common::audit_log_client::AuditLogClient};
use proto::{disbursement as d, imports as i, payment as p};

use crate::{Gateway, Problem};

/// Unpaged reports can outgrow gRPC's usual 4 MiB.
const MAX_ANSWER_BYTES: usize = 64 << 20;

/// What auth-svc said of a key or token.
#[derive(Debug)]
pub struct Identity {
    pub key_id: String,
    pub role: Role,
    /// An account id, a merchant's reference or a member of staff.
    pub subject: String,
    pub from_token: bool,
    /// `Bearer` and the pass that proves this identity to the services.
    pub(crate) authorization: HeaderValue,
}

#[derive(Clone)]
pub struct Session {
    pub identity: Arc<Identity>,
    gateway: Arc<Gateway>,
    credential: Secret,
}

macro_rules! clients {
    ($($name:ident: $upstream:ident => $($client:ident)::+,)*) => {
        $(pub fn $name(&self) -> $($client)::+<Upstream> {
            $($client)::+::new(self.forward(&self.gateway.upstreams.$upstream))
                .max_decoding_message_size(MAX_ANSWER_BYTES)
        })*
    };
}

impl Session {
    /// Authenticates a key or token that came from `address`, under both rate limits.
    pub async fn open(
        gateway: &Arc<Gateway>,
        credential: &str,
        address: IpAddr,
    ) -> Result<Self, Problem> {
        let identity = gateway.authenticator.admit(credential, address).await?;
        Ok(Self { identity, gateway: gateway.clone(), credential: credential.to_owned().into() })
    }

    /// A pass lasts under a minute, so work that goes on calling renews it before each call.
    pub async fn renewed(&self) -> Result<Self, Problem> {
        let identity = self.gateway.authenticator.identify(self.credential.expose()).await?;
        Ok(Self { identity, ..self.clone() })
    }

    /// Whether the endpoints file publishes the named operation for this caller's role.
    pub fn may(&self, operation: &str) -> bool {
        self.gateway.endpoints.permitting(self.identity.role, operation).is_some()
    }

    /// As `may`, with a 403 for no. Gives the operation's body limit in bytes.
    pub fn require(&self, operation: &str) -> Result<u64, Problem> {
        let endpoint = self.gateway.endpoints.permitting(self.identity.role, operation);
        endpoint.map(|endpoint| endpoint.body_limit).ok_or_else(|| self.forbidden())
    }

    pub(crate) fn forbidden(&self) -> Problem {
        let detail = format!("the {} role may not do this", self.identity.role);
        Problem::new(StatusCode::FORBIDDEN, "forbidden", detail)
    }

    /// Trades the key that opened this session for a short-lived token.
    pub async fn issue_token(&self) -> Result<a::Token, Problem> {
        Ok(self.authentication().issue_token(self.presented()).await?.into_inner())
    }

    /// Trades that key for a token that lasts as long as a console session.
    pub(crate) async fn session_token(&self) -> Result<a::Token, Problem> {
        Ok(self.authentication().start_session(self.presented()).await?.into_inner())
    }

    fn presented(&self) -> a::Credential {
        a::Credential { secret: self.credential.expose().to_owned() }
    }

    pub(crate) async fn transfer(
        &self,
        transfer: p::TransferRequest,
    ) -> Result<p::Receipt, Problem> {
        self.gateway.relay.transfer(&self.identity, transfer).await
    }

    clients! {
        authentication: auth => a::authentication_client::AuthenticationClient,
        keys: auth => a::keys_client::KeysClient,
        ledger: payment => p::ledger_client::LedgerClient,
        conversion: payment => p::conversion_client::ConversionClient,
        merchants: disbursement => d::merchants_client::MerchantsClient,
        orders: disbursement => d::orders_client::OrdersClient,
        runs: disbursement => d::runs_client::RunsClient,
        disbursements: disbursement => d::disbursements_client::DisbursementsClient,
        reports: disbursement => d::reports_client::ReportsClient,
        bank_files: disbursement => d::bank_files_client::BankFilesClient,
        books: disbursement => d::books_client::BooksClient,
        imports: import => i::imports_client::ImportsClient,
        collections: import => i::collections_client::CollectionsClient,
    }

    /// The log of each service that holds audited settings.
    pub(crate) fn audit_logs(&self) -> [AuditLogClient<Upstream>; 3] {
        let upstreams = &self.gateway.upstreams;
        [&upstreams.auth, &upstreams.payment, &upstreams.disbursement]
            .map(|upstream| AuditLogClient::new(self.forward(upstream)))
    }

    fn forward(&self, upstream: &Upstream) -> Upstream {
        upstream.forwarding(self.identity.authorization.clone())
    }
}
