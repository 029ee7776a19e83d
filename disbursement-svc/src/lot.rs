//! Lots: the sums of orders that came together, which runs pay in place of the orders themselves.

pub mod lines;

use std::{collections::hash_map::Entry, sync::Arc};

use foldhash::HashMap;
use jiff::civil::Date;
use money::Currency;
use platform::{Result, copy::Rows};
use sqlx::PgConnection;

use self::lines::Line;
use crate::{
    calendar,
    order::rules::{Content, Id},
    plan::pricing::{Plan, PriceList},
    rejection::Rejection,
};

/// So that a lot's gross cannot overflow, and a page of a statement reads little more than itself.
const MAX_ORDERS: i32 = 1000;
/// Beyond this, every open lot is closed, and its merchant and day get another.
const MAX_OPEN_BYTES: usize = 32 << 20;
const COPY_BYTES: usize = 4 << 20;
/// The increment of the sequence `lot_id_blocks`.
const IDS_PER_BLOCK: usize = 1024;

pub struct Lot {
    id: i64,
    merchant_id: i32,
    day: Date,
    plan: Arc<Plan>,
    order_count: i32,
    gross: i64,
    fees: i64,
    lines: Vec<u8>,
}

/// Where an order was put, and what it was charged.
pub struct Placed {
    pub lot_id: i64,
    pub day: Date,
    pub fee: Option<i64>,
}

/// Prices a file's orders and gathers them into lots, in bounded memory.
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
        let id_blocks =
            sqlx::query_scalar("select nextval('lot_id_blocks') from generate_series(1, $1)")
                .bind(orders.div_ceil(IDS_PER_BLOCK as u64).cast_signed())
                .fetch_all(connection)
                .await?;
        let (open, closed) = Default::default();
        Ok(Self { prices, id_blocks, opened: 0, open, open_bytes: 0, closed })
    }

    pub fn add(&mut self, id: Id, order: Content, currency: Currency) -> Result<Placed, Rejection> {
        let Content { merchant_id, unix_day, amount } = order;
        let mut entry = match self.open.entry((merchant_id, unix_day)) {
            Entry::Occupied(entry) => entry,
            Entry::Vacant(entry) => {
                let day = calendar::from_unix_day(unix_day);
                let plan = self.prices.in_force(merchant_id, currency, day)?.clone();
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
        let placed = Placed { lot_id: lot.id, day: lot.day, fee: lot.plan.order_fee(amount) };
        let (fee, before) = (placed.fee.unwrap_or(0), lot.lines.len());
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

pub async fn insert(transaction: &mut PgConnection, intake_id: i64, lots: Vec<Lot>) -> Result<()> {
    let mut lots = lots.into_iter().peekable();
    while lots.peek().is_some() {
        let mut sums = Rows::new(
            "copy lots (id, intake_id, merchant_id, day, plan_id, order_count, gross, fees)
             from stdin binary",
        );
        let mut lines = Rows::new("copy lot_lines (lot_id, lines) from stdin binary");
        let mut unpaid = Rows::new("copy unpaid_lots (merchant_id, lot_id) from stdin binary");
        while let Some(lot) = lots.next_if(|_| lines.bytes() + sums.bytes() < COPY_BYTES) {
            sums.row().add(lot.id).add(intake_id).add(lot.merchant_id).add(lot.day);
            sums.add(lot.plan.id).add(lot.order_count).add(lot.gross).add(lot.fees);
            lines.row().add(lot.id).add(lot.lines.as_slice());
            unpaid.row().add(lot.merchant_id).add(lot.id);
        }
        for rows in [sums, lines, unpaid] {
            rows.insert(transaction).await?;
        }
    }
    Ok(())
}
