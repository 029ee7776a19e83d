//! Prices a file's orders and gathers them into lots, in bounded memory.

use std::{collections::hash_map::Entry, sync::Arc};

use foldhash::HashMap;
use jiff::civil::Date;
use money::Currency;
use platform::Result;
use rules::{
    calendar,
    pricing::{Plan, PriceList},
};
use sqlx::PgConnection;

use super::{MAX_ORDERS, lines::Line, store};
use crate::{ids::Id, plans, rejection::Rejection, sales::checks::Content};

/// Beyond this, every open lot is closed, and its merchant and day get another.
const MAX_OPEN_BYTES: usize = 32 << 20;
/// The increment of the sequence `lot_id_blocks`.
const IDS_PER_BLOCK: usize = 1024;

pub struct Lot {
    pub id: i64,
    pub merchant_id: i32,
    pub day: Date,
    pub plan: Arc<Plan>,
    pub order_count: i32,
    pub gross: i64,
    pub fees: i64,
    pub lines: Vec<u8>,
}

/// Where an order was put, and what it was charged.
pub struct Placed {
    pub lot_id: i64,
    pub day: Date,
    pub fee: Option<i64>,
}

pub struct Packer {
    prices: PriceList,
    id_blocks: Vec<i64>,
    opened: usize,
    open: HashMap<(i32, i32), Lot>,
    open_bytes: usize,
    closed: Vec<Lot>,
}

impl Packer {
    /// Reserves enough ids for each of `orders` to open a lot.
    pub async fn new(
        connection: &mut PgConnection,
        prices: PriceList,
        orders: u64,
    ) -> Result<Self> {
        let blocks = orders.div_ceil(IDS_PER_BLOCK as u64).cast_signed();
        let id_blocks = store::reserve_id_blocks(connection, blocks).await?;
        let (open, closed) = Default::default();
        Ok(Self { prices, id_blocks, opened: 0, open, open_bytes: 0, closed })
    }

    pub fn add(&mut self, id: Id, order: Content, currency: Currency) -> Result<Placed, Rejection> {
        let Content { merchant_id, unix_day, amount } = order;
        let mut entry = match self.open.entry((merchant_id, unix_day)) {
            Entry::Occupied(entry) => entry,
            Entry::Vacant(entry) => {
                let day = calendar::from_unix_day(unix_day);
                let plan = plans::in_force(&self.prices, merchant_id, currency, day)?.clone();
                let (block, offset) = (self.opened / IDS_PER_BLOCK, self.opened % IDS_PER_BLOCK);
                self.opened += 1;
                self.open_bytes += size_of::<Lot>();
                entry.insert_entry(Lot {
                    id: self.id_blocks[block] + offset as i64,
                    merchant_id,
                    day,
                    plan,
                    order_count: 0,
                    gross: 0,
                    fees: 0,
                    lines: Vec::new(),
                })
            }
        };
        let lot = entry.get_mut();
        let own_fee = lot.plan.prices.order_commission(amount).map(|commission| commission.fee);
        let placed = Placed { lot_id: lot.id, day: lot.day, fee: own_fee };
        let fee = own_fee.unwrap_or(0);
        let before = lot.lines.len();
        Line { id: id.written, amount, fee }.append_to(&mut lot.lines);
        self.open_bytes += lot.lines.len() - before;
        lot.order_count += 1;
        lot.gross += amount;
        lot.fees += fee;
        if lot.order_count == MAX_ORDERS {
            self.open_bytes -= size_of::<Lot>() + lot.lines.len();
            self.closed.push(entry.remove());
        }
        Ok(placed)
    }

    /// The lots that are ready to be stored. With `all`, those that still had room too.
    pub fn take_closed(&mut self, all: bool) -> Vec<Lot> {
        if all || self.open_bytes > MAX_OPEN_BYTES {
            self.closed.extend(self.open.drain().map(|(_, lot)| lot));
            self.open_bytes = 0;
        }
        // A run then finds each merchant's lots side by side.
        self.closed.sort_unstable_by_key(|lot| (lot.merchant_id, lot.id));
        std::mem::take(&mut self.closed)
    }
}
