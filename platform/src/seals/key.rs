//! What tells a service's own database sessions from anyone else's.

use sha2::{Digest, Sha256};
use sqlx::PgConnection;

use super::store;
use crate::secret::Secret;

/// Follows from the service secret, so neither the database nor a backup has it. Hashes and seals
/// do not depend on it: data stays verifiable under a new secret.
#[derive(Clone)]
pub(crate) struct Key(Secret);

impl Key {
    pub fn new(service_secret: &Secret) -> Self {
        Self(hex::encode(derive("seal key", service_secret)).into())
    }

    /// From here on, the session's writes to sealed tables are recorded as the service's own.
    pub async fn give_to(&self, connection: &mut PgConnection) -> sqlx::Result<()> {
        store::set_session_key(connection, self.0.expose()).await
    }

    pub(super) fn mark(&self) -> Vec<u8> {
        derive("seal key mark", &self.0).to_vec()
    }
}

fn derive(purpose: &str, secret: &Secret) -> [u8; 32] {
    Sha256::new().chain_update(purpose).chain_update(secret.expose()).finalize().into()
}
