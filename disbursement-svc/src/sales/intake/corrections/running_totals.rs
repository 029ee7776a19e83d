//! A shop's export says how much of each order has been refunded so far. The part that is new
//! becomes a refund, so exports may overlap.

use money::Currency;
use platform::{Result, copy::column, input};
use proto::disbursement::RefundRow;
use rules::calendar;
use tokio::task::block_in_place;

use super::{Corrections, store};
use crate::sales::{
    Outcome,
    intake::{
        sorter::Sorted,
        spool::{self, BatchSize},
        store::overlaps::{self, Duplicates},
    },
    named_orders, refunds,
};

/// In the id of such a refund, it follows the order's, as in `1001:refunded:10.00-25.00`.
pub const FROM_TOTAL: &str = ":refunded:";

/// What one row says of an order that is stored by now.
#[derive(prost::Message)]
pub struct RunningTotal {
    #[prost(uint32, tag = "1")]
    pub line: u32,
    #[prost(string, tag = "2")]
    pub order_key: String,
    #[prost(int32, tag = "3")]
    pub unix_day: i32,
    #[prost(string, tag = "4")]
    pub currency: String,
    #[prost(int64, tag = "5")]
    pub refunded: i64,
}

impl Corrections<'_> {
    /// Call it after the file's other refunds, which count toward the totals.
    pub async fn take_running_totals(&mut self, totals: &Sorted) -> Result<()> {
        let mut merge = totals.read()?;
        while let Some(totals) = spool::next_batch::<RunningTotal>(&mut merge, BatchSize::LARGE)? {
            let rows = self.new_parts(&totals).await?;
            if !rows.is_empty() {
                self.take_parts(&rows).await?;
            }
        }
        Ok(())
    }

    async fn new_parts(&mut self, totals: &[RunningTotal]) -> Result<Vec<RefundRow>> {
        let order_keys = column(totals, |total| total.order_key.as_str());
        let mut stored = store::refunded(self.transaction, &order_keys).await?;
        let counted =
            totals.iter().filter(|it| it.refunded > 0 && stored.contains_key(&it.order_key));
        let counted: Vec<&str> = counted.map(|total| total.order_key.as_str()).collect();
        overlaps::record(self.transaction, self.intake_id, Duplicates::RefundsOfOrders(&counted))
            .await?;

        let mut rows = Vec::new();
        for total in totals {
            let currency = input::currency("currency", &total.currency)?;
            let order = stored.entry(total.order_key.clone());
            let so_far = &mut order.or_insert_with(|| store::Refunded::nothing(currency)).so_far;
            if total.refunded > *so_far {
                rows.push(self.new_part(total, *so_far, currency));
                *so_far = total.refunded;
            } else if total.refunded < *so_far {
                let detail = format!(
                    "refunded is {}, but {} {currency} of the order is refunded already. Nothing \
                     was changed. If a refund was undone, reverse it",
                    currency.format(total.refunded),
                    currency.format(*so_far)
                );
                block_in_place(|| self.tally.warn(total.line, "refunded_total_shrank", detail))?;
            }
        }
        Ok(rows)
    }

    fn new_part(&self, total: &RunningTotal, so_far: i64, currency: Currency) -> RefundRow {
        let (from, to) = (currency.format(so_far), currency.format(total.refunded));
        // An order may be dated a few days ahead.
        let day = self.header.today.max(calendar::from_unix_day(total.unix_day));
        RefundRow {
            line: total.line,
            id: format!("{}{FROM_TOTAL}{from}-{to}", total.order_key),
            order_id: total.order_key.clone(),
            amount: currency.format(total.refunded - so_far),
            created_at: day.to_string(),
            ..RefundRow::default()
        }
    }

    /// The row has been counted as its order, so a part that is refused is only a warning.
    async fn take_parts(&mut self, rows: &[RefundRow]) -> Result<()> {
        let (source, today) = (refunds::Source::Intake(self.intake_id), self.header.today);
        let orders = named_orders::load(self.transaction, &refunds::order_keys(rows)).await?;
        let outcomes = refunds::take(self.transaction, rows, orders, source, today).await?;
        for (row, outcome) in rows.iter().zip(outcomes) {
            match outcome {
                Ok(Outcome::Accepted) => self.tally.refunds_from_totals += 1,
                Ok(Outcome::Duplicate) => {}
                Err(refusal) => {
                    let detail = format!(
                        "{} of refunded is new, and was not taken: {}",
                        row.amount, refusal.detail
                    );
                    block_in_place(|| self.tally.warn(row.line, "refund_not_taken", detail))?;
                }
            }
        }
        Ok(())
    }
}
