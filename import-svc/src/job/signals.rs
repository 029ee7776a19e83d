//! Short cuts within one replica. The database alone would give the same result, later.

use std::time::Duration;

use parking_lot::Mutex;
use tokio::sync::{Notify, futures::Notified};
use uuid::Uuid;

use super::Lane;
use crate::{file::Source, kind::Kind};

#[derive(Default)]
pub struct Signals {
    queued: [Notify; Lane::ALL.len()],
    /// Each lane's latest upload, which then need not be read back from the database.
    at_hand: [Mutex<Option<(Uuid, Source)>>; Lane::ALL.len()],
    ended: Notify,
}

impl Signals {
    /// Call it after the commit.
    pub fn queued(&self, kind: Kind, file: Option<(Uuid, Source)>) {
        let lane = Lane::of(kind) as usize;
        *self.at_hand[lane].lock() = file;
        self.queued[lane].notify_one();
    }

    /// Resolves when this replica next ends an import, counting from this call.
    pub fn next_end(&self) -> Notified<'_> {
        self.ended.notified()
    }

    pub(super) fn ended(&self) {
        self.ended.notify_waiters();
    }

    pub(super) async fn until_queued(&self, lane: Lane, at_most: Duration) {
        let _ = tokio::time::timeout(at_most, self.queued[lane as usize].notified()).await;
    }

    pub(super) fn file_at_hand(&self, lane: Lane) -> Option<Uuid> {
        self.at_hand[lane as usize].lock().as_ref().map(|(id, _)| *id)
    }

    pub(super) fn take_file(&self, lane: Lane, id: Uuid) -> Option<Source> {
        let taken = self.at_hand[lane as usize].lock().take_if(|(held, _)| *held == id);
        taken.map(|(_, source)| source)
    }

    /// For a file that another replica has imported.
    pub(super) fn forget_file(&self, lane: Lane, id: Option<Uuid>) {
        drop(id.and_then(|id| self.take_file(lane, id)));
    }
}
