//! Refuses an order that would take its payout past the limit of one amount.
//!
//! Adding up a merchant's unpaid orders for each new one would be slow, so that is done only where
//! a large amount is involved. A payout can still become too large in other ways, such as by a
//! change of schedule. A run then reports it, and cancelling an order frees it.

mod store;

use foldhash::HashMap;
use jiff::civil::Date;
use money::Currency;
use platform::Result;
use rules::{payout::TooLarge, payout_room::PayoutRoom};
use sqlx::PgConnection;

use crate::{
    locks::{self, MerchantLock},
    merchants,
    rejection::Rejection,
};

/// Smaller lots reach the limit only by the hundred thousand. An index has the same number.
const LARGE: i64 = 10_000_000_000;

/// The room of those merchants that are near the limit. The others have enough.
#[derive(Default)]
pub struct PayoutLimits(HashMap<i32, (PayoutRoom, Currency)>);

impl PayoutLimits {
    /// `incoming` is what each merchant's orders in the file come to.
    pub async fn for_file(
        connection: &mut PgConnection,
        incoming: &HashMap<i32, i64>,
    ) -> Result<Self> {
        let ids: Vec<i32> = incoming.keys().copied().collect();
        let mut watched = store::with_large_lots(connection, &ids).await?;
        watched.extend(ids.iter().filter(|id| incoming[*id] >= LARGE));
        watched.sort_unstable();
        watched.dedup();
        let sums: Vec<i64> = watched.iter().map(|id| incoming[id]).collect();
        Self::load(connection, &watched, &sums).await
    }

    /// Until the commit, no other single order takes the room that this one counts on.
    pub async fn for_order(
        transaction: &mut PgConnection,
        merchant_id: i32,
        amount: i64,
    ) -> Result<Self> {
        if amount >= LARGE {
            locks::exclusive_on(transaction, MerchantLock::LargeOrders, merchant_id).await?;
        } else {
            locks::shared_on(transaction, MerchantLock::LargeOrders, merchant_id).await?;
            if store::with_large_lots(transaction, &[merchant_id]).await?.is_empty() {
                return Ok(Self::default());
            }
            locks::exclusive_on(transaction, MerchantLock::PayoutRoom, merchant_id).await?;
        }
        Self::load(transaction, &[merchant_id], &[amount]).await
    }

    async fn load(connection: &mut PgConnection, ids: &[i32], incoming: &[i64]) -> Result<Self> {
        let mut rooms = HashMap::default();
        for reference in store::near_limit(connection, ids, incoming).await? {
            let merchant = merchants::get(&mut *connection, &reference).await?;
            let unpaid = store::unpaid_by_day(connection, merchant.id).await?;
            let room = PayoutRoom::new(merchant.terms.contract, merchant.progress, unpaid);
            rooms.insert(merchant.id, (room, merchant.terms.currency));
        }
        Ok(Self(rooms))
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// Counts a new order in, or refuses it.
    pub fn take(&mut self, merchant_id: i32, day: Date, amount: i64) -> Result<(), Rejection> {
        let Some((room, currency)) = self.0.get_mut(&merchant_id) else { return Ok(()) };
        let refusal = |TooLarge { date }| Rejection::NoRoomInPayout { date, currency: *currency };
        room.take(day, amount).map_err(refusal)
    }
}
