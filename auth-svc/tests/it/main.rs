#![allow(clippy::unwrap_used)]

mod keys;
mod persons;
mod sessions;
mod settings;
mod tokens;

use platform::{grpc::Upstream, identity::Role};
use proto::{
    auth::{
        ApiKey, CreateKeyRequest, Credential, Identity,
        authentication_client::AuthenticationClient, keys_client::KeysClient,
    },
    common::{ListAuditEntriesRequest, RecordId, audit_log_client::AuditLogClient},
};
use testkit::{Database, ServiceProcess};
use tonic::{Code, Response, Status};

const PROGRAM: &str = env!("CARGO_BIN_EXE_auth-svc");
const ADMIN_KEY: &str = "the.first.admin key";

/// One replica.
struct Auth(ServiceProcess);

impl Auth {
    async fn start(database: &Database, env: &[(&str, &str)]) -> Self {
        let env = [&[("REMIT_ADMIN_KEY", ADMIN_KEY)], env].concat();
        Self(ServiceProcess::start(&[PROGRAM], database, &env).await)
    }

    fn open(&self) -> AuthenticationClient<Upstream> {
        AuthenticationClient::new(self.0.anonymous())
    }

    fn admin(&self) -> KeysClient<Upstream> {
        KeysClient::new(self.0.as_caller(Role::Admin, "treasury"))
    }

    async fn identify(&self, secret: &str) -> Result<Identity, Status> {
        let credential = Credential { secret: secret.to_owned() };
        self.open().authenticate(credential).await.map(Response::into_inner)
    }

    /// The code of the 401 that a credential must get.
    async fn denial(&self, secret: &str) -> String {
        let refusal = testkit::refusal(self.identify(secret).await);
        assert_eq!(refusal.kind, Code::Unauthenticated);
        refusal.code.into_owned()
    }

    async fn token(&self, secret: &str) -> Result<String, Status> {
        let credential = Credential { secret: secret.to_owned() };
        Ok(self.open().issue_token(credential).await?.into_inner().access_token)
    }

    async fn create(&self, role: &str, subject: &str) -> Result<ApiKey, Status> {
        self.create_until(role, subject, None).await
    }

    async fn create_until(
        &self,
        role: &str,
        subject: &str,
        expires_at: Option<&str>,
    ) -> Result<ApiKey, Status> {
        let (role, subject) = (role.to_owned(), subject.to_owned());
        let request = CreateKeyRequest { role, subject, expires_at: expires_at.map(Into::into) };
        self.admin().create_key(request).await.map(Response::into_inner)
    }

    async fn revoke(&self, id: &str) -> Result<(), Status> {
        self.admin().revoke_key(RecordId { id: id.to_owned() }).await.map(drop)
    }

    /// `actor action` of each entry.
    async fn audit_log(&self) -> Vec<String> {
        let mut log = AuditLogClient::new(self.0.as_caller(Role::Admin, "treasury"));
        let entries = log.list_audit_entries(ListAuditEntriesRequest { after: 0, limit: 100 });
        let entries = entries.await.unwrap().into_inner().data;
        entries.iter().map(|entry| format!("{} {}", entry.actor, entry.action)).collect()
    }
}
