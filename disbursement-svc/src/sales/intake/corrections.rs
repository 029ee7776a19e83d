//! Stores a file's refunds and adjustments, by the same path as single ones.

mod running_totals;
mod store;

use jiff::civil::Date;
use platform::{Result, approvals::Kind, error::Refusal, identity::Role, input};
use proto::disbursement::{AdjustmentRow, RefundRow};
pub use running_totals::{FROM_TOTAL, RunningTotal};
use sqlx::PgConnection;
use tokio::task::block_in_place;

use self::store::Refunded;
use super::{
    Header, held,
    shops::{RowId, Shops},
    sorter::Sorted,
    spool::{self, BatchSize},
    store::overlaps::{self, Duplicates},
    tally::{Tally, Verdict},
};
use crate::{
    ids::{self, Id},
    locks::{self, Lock},
    rejection::Rejection,
    sales::{
        Outcome, adjustments,
        named_orders::{self, NamedOrders},
        refunds,
    },
    spellings::Record,
};

/// A file with more new adjustments than this is like a backfill, and makes no event for each.
const MAX_ANNOUNCED: usize = 1000;

type Outcomes = Vec<Result<Outcome, Refusal>>;

pub struct Corrections<'a> {
    transaction: &'a mut PgConnection,
    header: &'a Header,
    intake_id: i64,
    shops: Shops,
    tally: Tally,
    /// The keys of the new adjustments, until there are too many to announce.
    new_adjustments: Vec<String>,
}

impl<'a> Corrections<'a> {
    /// The caller holds `Lock::Files`.
    pub async fn start(
        transaction: &'a mut PgConnection,
        header: &'a Header,
        intake_id: i64,
        tally: Tally,
    ) -> Result<Self> {
        locks::exclusive(transaction, Lock::Corrections).await?;
        let shops = Shops::new(header.ids_per_merchant);
        Ok(Self { transaction, header, intake_id, shops, tally, new_adjustments: Vec::new() })
    }

    pub async fn take_refunds(&mut self, rows: &Sorted) -> Result<()> {
        let mut merge = rows.read()?;
        while let Some(mut rows) = spool::next_batch::<RefundRow>(&mut merge, BatchSize::LARGE)? {
            let names = rows.iter_mut().map(Names::of_refund).collect();
            self.settle_names(Record::Refund, names).await?;
            self.reject_unknown_merchants(&mut rows)?;
            let orders = named_orders::load(self.transaction, &refunds::order_keys(&rows)).await?;
            if !self.header.append {
                self.reject_what_totals_covered(&mut rows, &orders).await?;
            }
            let (source, today) = (refunds::Source::Intake(self.intake_id), self.header.today);
            let outcomes = refunds::take(self.transaction, &rows, orders, source, today).await?;
            let known = keys_with(Outcome::Duplicate, rows.iter().map(|row| &row.id), &outcomes);
            overlaps::record(self.transaction, self.intake_id, Duplicates::Refunds(&known)).await?;
            self.count(rows.iter().map(|row| row.line), outcomes)?;
        }
        Ok(())
    }

    pub async fn take_adjustments(&mut self, rows: &Sorted) -> Result<()> {
        let need_approval = self.header.approvals.requires(Kind::Adjustments);
        let size = if need_approval { BatchSize::SMALL } else { BatchSize::LARGE };
        let mut merge = rows.read()?;
        while let Some(mut rows) = spool::next_batch::<AdjustmentRow>(&mut merge, size)? {
            if self.header.actor.role == Role::Ingest {
                // A processor's export of orders can hold chargebacks, which are adjustments.
                let refused = vec![Err(Rejection::AdjustmentNeedsStaff.into()); rows.len()];
                self.count(rows.iter().map(|row| row.line), refused)?;
                continue;
            }
            let names = rows.iter_mut().map(Names::of_adjustment).collect();
            self.settle_names(Record::Adjustment, names).await?;
            let (intake_id, Header { actor, today, .. }) = (self.intake_id, self.header);
            let outcomes = if need_approval {
                held::hold_adjustments(self.transaction, self.header, intake_id, &rows).await?
            } else {
                adjustments::take(self.transaction, &rows, Some(intake_id), &actor.subject, *today)
                    .await?
            };
            let known = keys_with(Outcome::Duplicate, rows.iter().map(|row| &row.id), &outcomes);
            overlaps::record(self.transaction, intake_id, Duplicates::Adjustments(&known)).await?;
            if self.new_adjustments.len() <= MAX_ANNOUNCED {
                let new = keys_with(Outcome::Accepted, rows.iter().map(|row| &row.id), &outcomes);
                self.new_adjustments.extend(new.into_iter().map(str::to_owned));
            }
            self.count(rows.iter().map(|row| row.line), outcomes)?;
        }
        Ok(())
    }

    pub async fn finish(mut self) -> Result<Verdict> {
        for sum in super::store::correction_sums(self.transaction, self.intake_id).await? {
            self.tally.totals.add_corrections(&sum);
        }
        if self.new_adjustments.len() <= MAX_ANNOUNCED {
            let keys: Vec<&str> = self.new_adjustments.iter().map(String::as_str).collect();
            adjustments::announce(self.transaction, &keys).await?;
        }
        block_in_place(|| self.tally.finish())
    }

    /// Rewrites what each row calls its merchant, itself and its order, to what is stored.
    async fn settle_names(&mut self, record: Record, rows: Vec<Names<'_>>) -> Result<()> {
        let unknown = self.shops.unknown(rows.iter().map(|row| row.merchant.as_str()));
        self.shops.learn(self.transaction, &unknown).await?;
        let (mut own_ids, mut order_ids) = (Vec::new(), Vec::new());
        for Names { merchant, id, order_id } in rows {
            let shop = self.shops.find(merchant).ok();
            if let Some(shop) = shop {
                merchant.clone_from(&shop.reference);
            }
            own_ids.push(RowId { shop, id });
            order_ids.push(RowId { shop, id: order_id });
        }
        self.shops.settle_ids(self.transaction, record, own_ids).await?;
        self.shops.settle_ids(self.transaction, Record::Order, order_ids).await
    }

    /// A refund need not name a merchant.
    fn reject_unknown_merchants(&mut self, rows: &mut Vec<RefundRow>) -> Result<()> {
        let fault = |row: &RefundRow| match row.merchant_reference.as_str() {
            "" => None,
            reference => self.shops.find(reference).err(),
        };
        let faults = rows.iter().map(fault).collect();
        self.reject(rows, faults)
    }

    /// A processor reports a refund twice: in its order's total, and as a row with an id.
    async fn reject_what_totals_covered(
        &mut self,
        rows: &mut Vec<RefundRow>,
        orders: &NamedOrders,
    ) -> Result<()> {
        let with_refunds = orders.values().filter(|order| order.standing.refunded > 0);
        let order_keys: Vec<&str> = with_refunds.map(|order| order.key.as_str()).collect();
        if order_keys.is_empty() {
            return Ok(());
        }
        let refunded = store::refunded(self.transaction, &order_keys).await?;
        if refunded.values().all(|order| order.from_totals == 0) {
            return Ok(());
        }
        let own_keys = ids::keys(rows.iter().map(|row| row.id.as_str()));
        let known = refunds::store::by_keys(self.transaction, &own_keys).await?;
        let fault = |row: &RefundRow| {
            let is_new = !known.contains_key(Id::parse("id", &row.id).ok()?.key);
            let order = refunded.get(Id::parse("order_id", &row.order_id).ok()?.key)?;
            let covered = order.currency.format(order.from_totals);
            (is_new && may_be_part_of(row, order))
                .then(|| Rejection::InRunningTotal(covered).into())
        };
        let faults = rows.iter().map(fault).collect();
        self.reject(rows, faults)
    }

    /// Takes out each row that has a fault.
    fn reject(&mut self, rows: &mut Vec<RefundRow>, faults: Vec<Option<Refusal>>) -> Result<()> {
        for (row, fault) in std::mem::take(rows).into_iter().zip(faults) {
            match fault {
                Some(refusal) => block_in_place(|| self.tally.count(row.line, Err(refusal)))?,
                None => rows.push(row),
            }
        }
        Ok(())
    }

    fn count(&mut self, lines: impl Iterator<Item = u32>, outcomes: Outcomes) -> Result<()> {
        let mut rows = lines.zip(outcomes);
        block_in_place(|| rows.try_for_each(|(line, outcome)| self.tally.count(line, outcome)))
    }
}

/// The records that a row names.
struct Names<'a> {
    merchant: &'a mut String,
    id: &'a mut String,
    order_id: &'a mut String,
}

impl<'a> Names<'a> {
    fn of_refund(row: &'a mut RefundRow) -> Self {
        Self { merchant: &mut row.merchant_reference, id: &mut row.id, order_id: &mut row.order_id }
    }

    fn of_adjustment(row: &'a mut AdjustmentRow) -> Self {
        Self { merchant: &mut row.merchant_reference, id: &mut row.id, order_id: &mut row.order_id }
    }
}

/// A refund that is larger than what the totals brought, or later than they were read, is another.
fn may_be_part_of(row: &RefundRow, order: &Refunded) -> bool {
    let amount = input::positive_amount("amount", &row.amount, *order.currency);
    let day: Option<Date> = input::date_or_time("created_at", &row.created_at).ok();
    let was_read_since = day.zip(order.last_total_on).is_some_and(|(day, read)| day <= *read);
    was_read_since && amount.is_ok_and(|amount| amount.minor() <= order.from_totals)
}

fn keys_with<'a>(
    wanted: Outcome,
    ids: impl Iterator<Item = &'a String>,
    outcomes: &Outcomes,
) -> Vec<&'a str> {
    let chosen = ids.zip(outcomes).filter(|(_, outcome)| **outcome == Ok(wanted));
    ids::keys(chosen.map(|(id, _)| id.as_str()))
}
