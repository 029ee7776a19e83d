//! What a merchant has that is in no disbursement yet, and the day from which each part is due.

use std::collections::BTreeMap;

use jiff::civil::Date;

use crate::{
    item::{self, Item, Kind, Source},
    payout::{TooLarge, one_amount},
    pricing::{Basis, Plan, Prices},
    schedule::Schedule,
};

/// Orders of one merchant and day that came together, less those cancelled since.
#[derive(Debug, Clone, Copy)]
pub struct Lot {
    pub id: i64,
    pub day: Date,
    pub order_count: i32,
    pub gross: i64,
    /// Zero under a plan that charges on the whole payout.
    pub fees: i64,
}

/// A refund, an adjustment, a reversal, or the cancellation of an order that was paid.
#[derive(Debug, Clone)]
pub struct Correction {
    pub item: Item,
    /// Below zero where commission is taken again.
    pub commission_returned: i64,
    /// The date of the order that it names, while that is in no disbursement.
    pub unpaid_order: Option<Date>,
}

#[derive(Debug, Clone, Copy)]
pub struct HeldReserve {
    pub held_on: Date,
    pub due_on: Date,
    pub amount: i64,
    /// An admin has released it ahead of `due_on`.
    pub released_early: bool,
}

#[derive(Debug, Clone)]
pub struct Waiting {
    schedule: Schedule,
    /// Any of these makes a disbursement, on the first payout day from its key.
    by_due_day: BTreeMap<Date, Vec<Item>>,
    /// These make none, and go into the next that something else makes.
    minimum_fees: Vec<Item>,
    /// The plans of its lots that charge on the whole payout, by id.
    payout_prices: BTreeMap<i32, Prices>,
}

impl Waiting {
    pub fn new(schedule: Schedule) -> Self {
        Self {
            schedule,
            by_due_day: BTreeMap::new(),
            minimum_fees: Vec::new(),
            payout_prices: BTreeMap::new(),
        }
    }

    pub fn add_lot(&mut self, lot: Lot, plan: &Plan) {
        let due_from = self.schedule.order_due_from(lot.day);
        let source = Source::Lot { id: lot.id, plan_id: plan.id, order_count: lot.order_count };
        let orders = Item { kind: Kind::Order, date: lot.day, amount: lot.gross, source };
        self.add(due_from, Item { kind: Kind::Commission, amount: -lot.fees, ..orders.clone() });
        self.add(due_from, orders);
        if plan.prices.basis == Basis::Payout {
            self.payout_prices.entry(plan.id).or_insert_with(|| plan.prices.clone());
        }
    }

    pub fn add_correction(&mut self, correction: Correction) {
        let Correction { item, commission_returned, unpaid_order } = correction;
        let due_from = self.schedule.correction_due_from(item.date, unpaid_order);
        let commission =
            Item { kind: Kind::CommissionReturned, amount: commission_returned, ..item.clone() };
        self.add(due_from, item);
        self.add(due_from, commission);
    }

    pub fn add_reserve(&mut self, reserve: HeldReserve) {
        let HeldReserve { held_on, due_on, amount, released_early } = reserve;
        let source = Source::Reserve { held_on };
        let due_from = if released_early { held_on } else { due_on };
        self.add(due_from, Item { kind: Kind::ReserveReleased, date: due_on, amount, source });
    }

    pub fn add_minimum_fee(&mut self, fee: Item) {
        self.minimum_fees.push(fee);
    }

    fn add(&mut self, due_from: Date, item: Item) {
        if item.amount != 0 {
            self.by_due_day.entry(due_from).or_default().push(item);
        }
    }

    /// The first day on which anything is due.
    pub fn first_due(&self) -> Option<Date> {
        self.by_due_day.keys().next().copied()
    }

    pub fn items(&self) -> impl Iterator<Item = &Item> {
        self.by_due_day.values().flatten().chain(&self.minimum_fees)
    }

    /// What the merchant has coming: after commission, before VAT and without its reserve.
    pub fn upcoming(&self, today: Date) -> Result<i128, TooLarge> {
        let commissions = self.commissions_on_totals(self.items(), today)?;
        let own = self.items().filter(|item| item.kind != Kind::ReserveReleased);
        Ok(item::sum(own.chain(&commissions)))
    }

    /// Takes what makes a disbursement on that day, with the commission on its totals.
    pub(crate) fn take_due(&mut self, day: Date) -> Result<Vec<Item>, TooLarge> {
        let due = self.by_due_day.extract_if(..=day, |_, _| true);
        let mut due: Vec<Item> = due.flat_map(|(_, items)| items).collect();
        due.extend(self.commissions_on_totals(due.iter(), day)?);
        Ok(due)
    }

    pub(crate) fn take_minimum_fees(&mut self) -> Vec<Item> {
        std::mem::take(&mut self.minimum_fees)
    }

    /// One for each plan that charges on the whole payout, dated as its latest order.
    fn commissions_on_totals<'a>(
        &self,
        items: impl Iterator<Item = &'a Item>,
        day: Date,
    ) -> Result<Vec<Item>, TooLarge> {
        let mut totals: BTreeMap<i32, (Date, i128)> = BTreeMap::new();
        for item in items.filter(|item| item.kind == Kind::Order) {
            if let Source::Lot { plan_id, .. } = item.source
                && self.payout_prices.contains_key(&plan_id)
            {
                let (latest, gross) = totals.entry(plan_id).or_insert((item.date, 0));
                *latest = item.date.max(*latest);
                *gross += i128::from(item.amount);
            }
        }
        let mut commissions = Vec::new();
        for (plan_id, (date, gross)) in totals {
            let gross = one_amount(gross, day)?;
            let fee = self.payout_prices[&plan_id].commission(gross).fee;
            let source = Source::PlanTotal { plan_id, gross };
            commissions.push(Item { kind: Kind::Commission, date, amount: -fee, source });
        }
        Ok(commissions)
    }
}
