//! What requests with a key may hold at once, and how that is shared among the keys.

mod batches;

use std::sync::Arc;

use platform::shares::{AtMost, Share, Shares};
use tokio::sync::OnceCell;

use self::batches::Batches;
use crate::{Problem, Settings};

/// A body or an answer of more than this is worth limiting for the memory that it takes.
pub(crate) const BULK_BYTES: usize = 64 << 10;
/// Streamed answers and large JSON bodies. Each can take a few MiB.
const MAX_BULK_TURNS: usize = 64;

/// Everything here is owned by a key's id.
pub(crate) struct Places {
    requests: Shares<String>,
    bulk_turns: Shares<String>,
    pub batches: Batches,
}

/// One request's.
pub(crate) struct Place {
    _request: Share<String>,
    bulk_turn: OnceCell<Share<String>>,
}

impl Places {
    pub fn new(settings: &Settings) -> Self {
        Self {
            requests: Shares::new(settings.max_in_flight as usize, AtMost::FourFifths),
            bulk_turns: Shares::new(MAX_BULK_TURNS, AtMost::Half),
            batches: Batches::new(settings.rate_limit),
        }
    }

    pub fn take(&self, key_id: &str) -> Result<Arc<Place>, Problem> {
        let request = self.requests.try_take(key_id.to_owned()).ok_or_else(overloaded)?;
        Ok(Arc::new(Place { _request: request, bulk_turn: OnceCell::new() }))
    }

    /// Waits for one, unless the place has one already.
    pub async fn take_bulk_turn(&self, place: &Place, key_id: &str) -> Result<(), Problem> {
        let turn = place.bulk_turn.get_or_try_init(|| self.bulk_turns.take(key_id.to_owned(), 1));
        turn.await.map(drop).map_err(Problem::internal)
    }
}

pub(crate) fn overloaded() -> Problem {
    Problem::unavailable("overloaded", "too many requests are in flight; try again shortly")
}
