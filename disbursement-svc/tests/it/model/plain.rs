//! The payout rules done the plain way: every day, every order, no lots and no running totals.

use std::collections::BTreeMap;

use jiff::civil::Date;

#[derive(Debug, Clone, PartialEq)]
pub struct Plan {
    pub serial: usize,
    pub merchant: Option<usize>,
    pub from: Date,
    /// Each tier's lowest amount in cents, and its rate in ten-thousandths.
    pub tiers: Vec<(i64, i64)>,
    pub round_up: bool,
    pub on_payout: bool,
}

impl Plan {
    fn charge(&self, amount: i64) -> i64 {
        let (_, rate) = self.tiers.iter().rfind(|(from, _)| *from <= amount).unwrap();
        (amount * rate + if self.round_up { 9999 } else { 5000 }) / 10_000
    }
}

pub fn in_force(plans: &[Plan], merchant: usize, day: Date) -> &Plan {
    let applies = |plan: &&Plan| plan.from <= day && plan.merchant.is_none_or(|m| m == merchant);
    let rank = |plan: &&Plan| (plan.merchant.is_some(), plan.from, plan.serial);
    plans.iter().filter(applies).max_by_key(rank).unwrap()
}

/// An order or a refund.
#[derive(Debug, Clone)]
pub struct Item {
    pub day: Date,
    pub amount: i64,
    pub paid: bool,
}

#[derive(Debug, Default)]
pub struct Shop {
    pub live_on: Date,
    pub weekly: bool,
    pub minimum: i64,
    pub deduct: bool,
    pub orders: Vec<Item>,
    pub refunds: Vec<Item>,
    pub run_through: Date,
    pub debt: i64,
    pub to_deduct: i64,
    /// Each commission that was paid, with the day that it counts for.
    pub earned: Vec<(Date, i64)>,
    /// By month: the minimum, whether it is deducted, and the fee as it stands.
    pub assessed: BTreeMap<Date, (i64, bool, i64)>,
    /// The date, then orders, gross, fees, refunds, minimum fees, debt in, debt out and amount.
    pub payouts: Vec<(Date, [i64; 8])>,
}

fn take_due(items: &mut [Item], day: Date) -> Vec<Item> {
    let due = items.iter_mut().filter(|item| !item.paid && item.day < day);
    due.map(|item| std::mem::replace(item, Item { paid: true, ..*item })).collect()
}

impl Shop {
    pub fn run(&mut self, index: usize, plans: &[Plan], through: Date) {
        while self.run_through < through {
            let day = self.run_through.tomorrow().unwrap();
            self.run_through = day;
            if day > self.live_on && (!self.weekly || day.weekday() == self.live_on.weekday()) {
                self.pay(index, plans, day);
            }
        }
    }

    fn pay(&mut self, index: usize, plans: &[Plan], day: Date) {
        let (orders, refunds) = (take_due(&mut self.orders, day), take_due(&mut self.refunds, day));
        let mut earned = Vec::new();
        for plan in plans {
            let own = orders.iter().filter(|order| in_force(plans, index, order.day) == plan);
            if !plan.on_payout {
                earned.extend(own.map(|order| (order.day, plan.charge(order.amount))));
            } else if let Some(latest) = own.clone().map(|order| order.day).max() {
                earned.push((latest, plan.charge(own.map(|order| order.amount).sum())));
            }
        }
        let fees: i64 = earned.iter().map(|(_, fee)| fee).sum();
        self.earned.extend(earned);
        self.assess(day);
        if orders.is_empty() && refunds.is_empty() {
            return;
        }
        let [gross, refunded] = [&orders, &refunds].map(|all| all.iter().map(|i| i.amount).sum());
        let (deducted, debt_in) = (std::mem::take(&mut self.to_deduct), self.debt);
        let net: i64 = gross - fees - refunded - deducted - debt_in;
        self.debt = (-net).max(0);
        let count = orders.len() as i64;
        self.payouts
            .push((day, [count, gross, fees, refunded, deducted, debt_in, self.debt, net.max(0)]));
    }

    /// Works out the fee of every month that has ended, anew.
    fn assess(&mut self, day: Date) {
        let mut month = self.live_on.first_of_month();
        while month.last_of_month() < day {
            let of_month = self.earned.iter().filter(|(day, _)| day.first_of_month() == month);
            let commission: i64 = of_month.map(|(_, fee)| fee).sum();
            let (minimum, deduct, fee) =
                self.assessed.entry(month).or_insert((self.minimum, self.deduct, 0));
            let before = std::mem::replace(fee, (*minimum - commission).max(0));
            if *deduct {
                self.to_deduct += *fee - before;
            }
            month = month.last_of_month().tomorrow().unwrap();
        }
    }
}
