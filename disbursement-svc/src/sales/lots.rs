//! Lots: the sums of orders that came together, which runs pay in place of the orders themselves.

pub mod lines;
pub(super) mod packer;
pub(super) mod store;

use jiff::civil::Date;
use platform::{Result, db::Sql};
use serde::{Deserialize, Serialize};

use self::lines::Line;
use crate::ids::Id;

/// So that a lot's gross cannot overflow, and a page of a statement reads little more than itself.
pub const MAX_ORDERS: i32 = 1000;

/// Where an order is: its day, its lot, and its index in that. Lists of orders go in this order.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Place(pub Date, pub i64, pub u16);

/// A lot, with its orders still in their stored form.
#[derive(sqlx::FromRow)]
pub struct Packed {
    pub id: i64,
    pub day: Sql<Date>,
    pub plan_id: i32,
    lines: Vec<u8>,
    /// The keys of the orders to pass over, which were cancelled before they were paid.
    left_out: Vec<String>,
}

impl Packed {
    pub fn unpack(&self) -> Result<Vec<(Place, Line<'_>)>> {
        let places = (0..).map(|index| Place(*self.day, self.id, index));
        let all = places.zip(lines::decode(&self.lines)?);
        Ok(all.filter(|(_, line)| !self.leaves_out(line)).collect())
    }

    /// The orders that `unpack` passes over.
    pub fn cancelled(&self) -> Result<Vec<Line<'_>>> {
        Ok(lines::decode(&self.lines)?.into_iter().filter(|line| self.leaves_out(line)).collect())
    }

    fn leaves_out(&self, line: &Line) -> bool {
        self.left_out.iter().any(|key| key == Id::stored(line.id).key)
    }
}

/// An order as its lot has it.
pub struct Unpacked<'a> {
    pub place: Place,
    pub plan_id: i32,
    pub line: Line<'a>,
}

/// The orders of these lots, in order of their places.
pub fn unpack_all(lots: &[Packed]) -> Result<Vec<Unpacked<'_>>> {
    let mut orders = Vec::new();
    for lot in lots {
        let unpacked = |(place, line)| Unpacked { place, plan_id: lot.plan_id, line };
        orders.extend(lot.unpack()?.into_iter().map(unpacked));
    }
    orders.sort_by_key(|order| order.place);
    Ok(orders)
}
