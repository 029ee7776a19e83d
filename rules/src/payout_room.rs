//! Whether a merchant's coming payouts have room for another order.

use std::collections::BTreeMap;

use jiff::civil::Date;

use crate::{
    contract::Contract,
    payout::{TooLarge, one_amount},
    settlement::Progress,
};

#[derive(Debug, Clone)]
pub struct PayoutRoom {
    contract: Contract,
    progress: Progress,
    /// What the orders come to, by their payout day.
    gross: BTreeMap<Date, i128>,
}

impl PayoutRoom {
    /// `unpaid` gives the days of the orders that are in no disbursement, and their sums.
    pub fn new(
        contract: Contract,
        progress: Progress,
        unpaid: impl IntoIterator<Item = (Date, i128)>,
    ) -> Self {
        let mut room = Self { contract, progress, gross: BTreeMap::new() };
        for (ordered_on, gross) in unpaid {
            *room.gross.entry(room.payout_day(ordered_on)).or_default() += gross;
        }
        room
    }

    /// Counts the order in, unless it would take its payout past the limit of one amount.
    pub fn take(&mut self, ordered_on: Date, amount: i64) -> Result<(), TooLarge> {
        let day = self.payout_day(ordered_on);
        let gross = self.gross.entry(day).or_default();
        *gross = one_amount(*gross + i128::from(amount), day)?.into();
        Ok(())
    }

    fn payout_day(&self, ordered_on: Date) -> Date {
        let due = self.contract.schedule.order_due_from(ordered_on);
        self.progress.first_open_payout_from(&self.contract, due)
    }
}
