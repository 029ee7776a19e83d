//! Decides each order of a sorted file: new, a duplicate, or in conflict with one that is known.

use std::ops::RangeInclusive;

use foldhash::{HashMap, HashSet};
use jiff::ToSpan;
use platform::{Result, error::Refusal};
use rules::calendar;

use super::{
    candidate::{Batch, Candidate},
    known::Known,
    store::{NewOrders, StoredOrder, Twins},
};
use crate::{
    ids::Id,
    rejection::Rejection,
    sales::{
        Outcome,
        checks::{self, Content},
        intake::{
            corrections::RunningTotal,
            shops::Shop,
            sorter::{Sorted, Sorter},
            spool,
            tally::{Tally, Verdict},
        },
        lots::packer::{Lot, Packer},
        payout_limit::PayoutLimits,
    },
};

const SHARED_NUMBERS: &str =
    ". If each shop numbers its own orders, send the file with ids=per_merchant";
const LINE_ITEMS: &str = ". If these rows are the lines of one order, void this import and send \
    the file with lines=sum, or with lines=first if the first row has the order's total";

/// How orders without ids get the number that ends their id.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Numbering {
    /// By their place among the file's twins, so that a file sent again names the same orders.
    ByPlace,
    /// After the stored twins: the file holds only new orders.
    AfterStored,
    /// Only twins beyond the stored count are new: for such a file that has been seen, and where a
    /// void may have left gaps among the places.
    BeyondStored,
}

/// What one batch has to write.
#[derive(Default)]
pub struct Decided {
    pub orders: NewOrders,
    pub lots: Vec<Lot>,
    pub lots_of_duplicates: HashSet<i64>,
}

/// The ids most lately given to twins. A row that spells one of them out sorts right after them.
struct Given {
    prefix: String,
    numbers: RangeInclusive<i64>,
    content: Content,
}

/// The first good row that has some id.
#[derive(Clone, Copy)]
struct FirstRow {
    line: u32,
    content: Content,
    unread_hash: u32,
}

struct Seller {
    shop: Shop,
    /// An order before this is more likely a misread date than a real one.
    first_likely_day: i32,
}

pub struct Decider {
    packer: Packer,
    limits: PayoutLimits,
    tally: Tally,
    numbering: Numbering,
    sellers: HashMap<i32, Seller>,
    /// The key that is being read. Its repeats follow its first row at once.
    key: String,
    first_row: Option<FirstRow>,
    given: Option<Given>,
    /// What is stored under the prefix that is being read.
    stored_twins: Twins,
    running_totals: Sorter,
    decided: Decided,
}

impl Decider {
    pub fn new(
        packer: Packer,
        limits: PayoutLimits,
        numbering: Numbering,
        shops: HashMap<i32, Shop>,
        tally: Tally,
    ) -> Self {
        let seller = |(id, shop): (i32, Shop)| {
            let first_likely_day = calendar::unix_day(shop.live_on.saturating_sub(1.year()));
            (id, Seller { shop, first_likely_day })
        };
        Self {
            packer,
            limits,
            tally,
            numbering,
            sellers: shops.into_iter().map(seller).collect(),
            key: String::new(),
            first_row: None,
            given: None,
            stored_twins: Twins::default(),
            running_totals: Sorter::default(),
            decided: Decided::default(),
        }
    }

    /// It blocks.
    pub fn decide(&mut self, batch: &Batch, known: &Known) -> Result<Decided> {
        let stored = known.orders()?;
        for row in &batch.rows {
            let id = Id { written: batch.written(row), key: batch.key(row) };
            let under_id = stored.get(id.key).copied();
            let outcome = if row.repeat == 0 {
                self.take_with_id(id, row, under_id)
            } else {
                self.take_twin(batch.prefix(row), row, under_id, known)
            };
            if let Ok(outcome) = outcome {
                self.follow_up(id, row, outcome)?;
            }
            self.tally.count(row.line, outcome)?;
        }
        Ok(std::mem::take(&mut self.decided))
    }

    /// The lots that are ready to be stored. With `all`, those that still had room too.
    pub fn close_lots(&mut self, all: bool) -> Vec<Lot> {
        let lots = self.packer.take_closed(all);
        for lot in &lots {
            self.tally.totals.add_orders(lot.plan.currency, lot.day, lot.gross);
        }
        lots
    }

    /// Also gives the `RunningTotal` messages. It blocks.
    pub fn finish(self) -> Result<(Verdict, Sorted)> {
        Ok((self.tally.finish()?, self.running_totals.finish()?))
    }

    fn take_with_id(
        &mut self,
        id: Id,
        row: &Candidate,
        stored: Option<StoredOrder>,
    ) -> Result<Outcome, Refusal> {
        if let Some(first) = self.first_row.filter(|_| id.key == self.key) {
            return self.judge_repeat(id, row, first);
        }
        let outcome = match (stored, self.given_to_twin(id.key)) {
            (Some(stored), _) => self.judge_stored(id, row, stored)?,
            (None, Some(twin)) => self.judge_known(id, row, twin, "")?,
            (None, None) => self.accept(id, row)?,
        };
        id.key.clone_into(&mut self.key);
        let Candidate { line, content, extras, .. } = *row;
        self.first_row = Some(FirstRow { line, content, unread_hash: extras.unread_hash });
        Ok(outcome)
    }

    fn given_to_twin(&self, key: &str) -> Option<Content> {
        let given = self.given.as_ref()?;
        let digits =
            key.strip_prefix(&given.prefix).filter(|rest| !rest.starts_with(['0', '+']))?;
        given.numbers.contains(&digits.parse().ok()?).then_some(given.content)
    }

    /// `at_place` is what is stored under the id that the twin has by its place in the file.
    fn take_twin(
        &mut self,
        prefix: &str,
        row: &Candidate,
        at_place: Option<StoredOrder>,
        known: &Known,
    ) -> Result<Outcome, Refusal> {
        if row.repeat == 1 {
            self.stored_twins = known.twins.get(prefix).cloned().unwrap_or_default();
        }
        let (repeat, Twins { count, highest, .. }) = (i64::from(row.repeat), &self.stored_twins);
        let number = match self.numbering {
            Numbering::ByPlace => repeat,
            Numbering::AfterStored => highest + repeat,
            Numbering::BeyondStored if repeat > *count => highest + repeat - count,
            Numbering::BeyondStored => {
                self.decided.lots_of_duplicates.extend(self.stored_twins.lot_ids.drain(..));
                return Ok(Outcome::Duplicate);
            }
        };
        let id = format!("{prefix}{number}");
        if let Some(stored) = at_place.filter(|_| self.numbering == Numbering::ByPlace) {
            return self.judge_stored(Id::stored(&id), row, stored);
        }
        if known.with_ids.contains(&row.content) {
            return Err(Rejection::StoredWithId.into());
        }
        let outcome = self.accept(Id::stored(&id), row)?;
        let before = self.given.take().filter(|given| given.prefix == prefix);
        let numbers = before.map_or(number, |given| *given.numbers.start())..=number;
        self.given = Some(Given { prefix: prefix.to_owned(), numbers, content: row.content });
        Ok(outcome)
    }

    fn judge_repeat(&self, id: Id, row: &Candidate, first: FirstRow) -> Result<Outcome, Refusal> {
        let outcome = self.judge_known(id, row, first.content, LINE_ITEMS)?;
        if row.extras.unread_hash != first.unread_hash {
            let repeated = Rejection::RepeatedId { id: id.written.to_owned(), line: first.line };
            return Err(with_advice(repeated, LINE_ITEMS));
        }
        Ok(outcome)
    }

    fn judge_stored(
        &mut self,
        id: Id,
        row: &Candidate,
        stored: StoredOrder,
    ) -> Result<Outcome, Refusal> {
        let outcome = self.judge_known(id, row, stored.content, "")?;
        self.decided.lots_of_duplicates.insert(stored.lot_id);
        Ok(outcome)
    }

    /// `advice` is for a conflict within one merchant's orders.
    fn judge_known(
        &self,
        id: Id,
        row: &Candidate,
        known: Content,
        advice: &str,
    ) -> Result<Outcome, Refusal> {
        let shop = &self.sellers[&row.content.merchant_id].shop;
        let advice = if known.merchant_id == shop.id { advice } else { SHARED_NUMBERS };
        match row.content.check_same(known, id.written, shop.currency) {
            Ok(()) => Ok(Outcome::Duplicate),
            Err(conflict) => Err(with_advice(conflict, advice)),
        }
    }

    fn accept(&mut self, id: Id, row: &Candidate) -> Result<Outcome, Refusal> {
        let shop = &self.sellers[&row.content.merchant_id].shop;
        if shop.ends_on.is_some() {
            checks::check_not_ended(calendar::from_unix_day(row.content.unix_day), shop.ends_on)?;
        }
        if !self.limits.is_empty() {
            let Content { merchant_id, unix_day, amount } = row.content;
            self.limits.take(merchant_id, calendar::from_unix_day(unix_day), amount)?;
        }
        let placed = self.packer.add(id, row.content, shop.currency)?;
        self.decided.orders.add(id, row.content, &placed, row.line);
        Ok(Outcome::Accepted)
    }

    /// What else follows from a row that was not rejected.
    fn follow_up(&mut self, id: Id, row: &Candidate, outcome: Outcome) -> Result<()> {
        let Candidate { line, content: Content { merchant_id, unix_day, .. }, extras, .. } = *row;
        let Seller { shop, first_likely_day } = &self.sellers[&merchant_id];
        let is_new = outcome == Outcome::Accepted;
        if is_new && unix_day < *first_likely_day {
            let detail = format!(
                "created_at was read as {}, which is over a year before the merchant's live_on, \
                 {}. If that is not what it says, void this import, and write the dates as \
                 2023-01-31 or send the file with date_order=dmy or date_order=mdy",
                calendar::from_unix_day(unix_day),
                shop.live_on
            );
            self.tally.warn(line, "early_date", detail)?;
        }
        if !is_new && row.repeat > 0 {
            self.tally.warn_of_skipped_twin(line)?;
        }
        // A new order has no refunds yet, so a total of zero agrees with it.
        if let Some(refunded) = extras.refunded.filter(|refunded| *refunded > 0 || !is_new) {
            let (order_key, currency) = (id.key.to_owned(), shop.currency.to_string());
            let total = RunningTotal { line, order_key, unix_day, currency, refunded };
            spool::push(&mut self.running_totals, line, &total)?;
        }
        Ok(())
    }
}

fn with_advice(rejection: Rejection, advice: &str) -> Refusal {
    let mut refusal = Refusal::from(rejection);
    refusal.detail.push_str(advice);
    refusal
}
