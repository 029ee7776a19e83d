//! Tells of the entries that a change leaves unmatched.

use foldhash::HashSet;
use platform::{Result, events};
use proto::disbursement::BankEntry;
use sqlx::PgConnection;
use uuid::Uuid;

use super::store;
use crate::bank::BATCH;

/// The entries that were unmatched when a change began. They have been told of.
pub struct Unmatched(HashSet<Uuid>);

impl Unmatched {
    pub async fn so_far(db: &mut PgConnection) -> Result<Self> {
        Ok(Self(store::unmatched_ids(db).await?.into_iter().collect()))
    }

    /// Call it once matching and the saved rules have had their turn.
    pub async fn announce_new(self, db: &mut PgConnection) -> Result<()> {
        let mut ids = store::unmatched_ids(db).await?;
        ids.retain(|id| !self.0.contains(id));
        for batch in ids.chunks(BATCH) {
            let entries = store::by_ids(db, batch).await?;
            let data: Vec<BankEntry> = entries.into_iter().map(Into::into).collect();
            events::emit_all(db, "bank_entry.unmatched", &data).await?;
        }
        Ok(())
    }
}
