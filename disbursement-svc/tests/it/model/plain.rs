//! The payout rules done the plain way: every day, every order, no lots and no running totals.
//! Amounts are cents, and rates are ten-thousandths.

use std::collections::BTreeMap;

use jiff::{ToSpan, civil::Date};

fn half_up(amount: i64, rate: i64) -> i64 {
    amount.signum() * ((amount.abs() * rate + 5000) / 10_000)
}

#[derive(Debug, Clone, Default, PartialEq)]
pub struct Prices {
    /// Each tier's lowest amount, rate and fixed part.
    pub tiers: Vec<(i64, i64, i64)>,
    pub minimum: Option<i64>,
    pub maximum: Option<i64>,
    pub round_up: bool,
    pub on_payout: bool,
    pub returns_commission: bool,
}

impl Prices {
    fn charge(&self, amount: i64) -> i64 {
        let (_, rate, fixed) = self.tiers.iter().rfind(|(from, ..)| *from <= amount).unwrap();
        let fee = (amount * rate + if self.round_up { 9999 } else { 5000 }) / 10_000 + fixed;
        fee.max(self.minimum.unwrap_or(0)).min(self.maximum.unwrap_or(amount)).min(amount)
    }

    pub fn reprices(&self, order: &Order) -> bool {
        let own = &order.plan.prices;
        if self.on_payout || own.on_payout {
            return self != own;
        }
        self.charge(order.amount) != order.fee()
            || self.returns_commission != own.returns_commission
    }
}

#[derive(Debug, Clone, PartialEq)]
pub struct Plan {
    pub serial: usize,
    pub merchant: Option<usize>,
    pub from: Date,
    pub prices: Prices,
}

pub fn in_force(plans: &[Plan], merchant: usize, day: Date) -> &Plan {
    let applies = |plan: &&Plan| plan.from <= day && plan.merchant.is_none_or(|m| m == merchant);
    let rank = |plan: &&Plan| (plan.merchant.is_some(), plan.from, plan.serial);
    plans.iter().filter(applies).max_by_key(rank).unwrap()
}

#[derive(Debug, Clone)]
pub struct Order {
    pub id: String,
    pub day: Date,
    pub amount: i64,
    pub plan: Plan,
    pub paid: bool,
    pub cancelled: bool,
}

impl Order {
    pub fn fee(&self) -> i64 {
        if self.plan.prices.on_payout { 0 } else { self.plan.prices.charge(self.amount) }
    }
}

/// A refund, an adjustment, a reversal, or the cancellation of a paid order.
#[derive(Debug, Clone, Default)]
pub struct Correction {
    pub id: String,
    pub kind: &'static str,
    pub day: Date,
    /// Above zero in the merchant's favour, as is `commission`.
    pub amount: i64,
    pub commission: i64,
    /// An index into the shop's orders.
    pub order: Option<usize>,
    pub is_reversal: bool,
    pub reversed: bool,
    pub paid: bool,
}

#[derive(Debug, Clone, Copy, Default)]
pub struct Terms {
    pub live_on: Date,
    pub frequency: &'static str,
    pub payout_day: i8,
    pub delay: i32,
    pub minimum: i64,
    pub deduct: bool,
    pub reserve_rate: i64,
    pub reserve_days: i32,
    pub vat_rate: i64,
    pub ends_on: Option<Date>,
}

#[derive(Debug, Clone, Copy, Default, PartialEq)]
pub struct Payout {
    pub date: Date,
    pub orders: i64,
    pub gross: i64,
    pub fees: i64,
    pub refunds: i64,
    pub minimum_fees: i64,
    pub adjustments: i64,
    pub vat: i64,
    pub reserve_held: i64,
    pub reserve_released: i64,
    pub debt_in: i64,
    pub debt_out: i64,
    pub amount: i64,
}

#[derive(Debug, Default)]
pub struct Shop {
    pub terms: Terms,
    pub orders: Vec<Order>,
    pub corrections: Vec<Correction>,
    pub run_through: Date,
    pub debt: i64,
    pub to_deduct: i64,
    /// The first day on which each may come back, and its amount.
    pub reserves: Vec<(Date, i64)>,
    /// Each commission that was paid, with the day that it counts for.
    pub earned: Vec<(Date, i64)>,
    /// By month: the minimum, whether it is deducted, and the fee as it stands.
    pub assessed: BTreeMap<Date, (i64, bool, i64)>,
    /// By month and rate: the charges so far.
    pub charged: BTreeMap<(Date, i64), i64>,
    pub payouts: Vec<Payout>,
}

impl Shop {
    /// What the order's corrections of these kinds have taken, less what was reversed.
    pub fn taken(&self, order: usize, kinds: &[&str]) -> i64 {
        let own = self.corrections.iter().filter(|one| one.order == Some(order));
        let in_force = own.filter(|one| !one.reversed && !one.is_reversal);
        in_force.filter(|one| kinds.contains(&one.kind)).map(|one| -one.amount).sum()
    }

    /// The commission that a further refund gives back.
    pub fn commission_on_refund(&self, index: usize, amount: i64) -> i64 {
        let order = &self.orders[index];
        if !order.plan.prices.returns_commission {
            return 0;
        }
        let refunded = self.taken(index, &["refund"]) + amount;
        let so_far = (2 * order.fee() * refunded + order.amount) / (2 * order.amount);
        let own = self.corrections.iter().filter(|one| one.order == Some(index));
        (so_far - own.map(|one| one.commission).sum::<i64>()).max(0)
    }

    pub fn debt_to_write_off(&self) -> i64 {
        let waiting = self.corrections.iter().filter(|one| !one.paid);
        let settling = waiting.filter(|one| ["write_off", "repayment"].contains(&one.kind));
        self.debt - settling.map(|one| one.amount).sum::<i64>()
    }

    pub fn run(&mut self, through: Date) {
        while self.run_through < through {
            let day = self.run_through.tomorrow().unwrap();
            self.run_through = day;
            if self.is_payout_day(day) {
                self.pay(day);
            }
        }
    }

    fn is_payout_day(&self, day: Date) -> bool {
        match self.terms.frequency {
            "WEEKLY" => day.weekday().to_monday_one_offset() == self.terms.payout_day,
            "MONTHLY" => day.day() == self.terms.payout_day.min(day.days_in_month()),
            _ => true,
        }
    }

    fn pay(&mut self, day: Date) {
        let orders = self.take_orders(day);
        let corrections = self.take_corrections(day);
        let released: i64 =
            self.reserves.extract_if(.., |(due, _)| *due <= day).map(|(_, amount)| amount).sum();
        let fees = self.earn(&orders);
        self.assess(day);
        if orders.is_empty() && corrections.is_empty() && released == 0 {
            return;
        }

        let of_kind = |kind| -> i64 {
            corrections.iter().filter(|one| one.kind == kind).map(|one| one.amount).sum()
        };
        let gross: i64 = orders.iter().map(|order| order.amount).sum();
        let refunds = -of_kind("refund");
        let given_back: i64 = corrections.iter().map(|one| one.commission).sum();
        let adjustments =
            corrections.iter().map(|one| one.amount).sum::<i64>() + refunds + given_back;
        let minimum_fees = std::mem::take(&mut self.to_deduct);
        let vat = self.charge_vat(day, fees + minimum_fees - given_back - of_kind("fee"));
        let debt_in = self.debt;
        let net = gross - fees - refunds - minimum_fees - vat + adjustments + released - debt_in;
        let held = half_up(gross, self.terms.reserve_rate).min(net.max(0));
        if held > 0 {
            self.reserves.push((day + self.terms.reserve_days.days(), held));
        }
        self.debt = (-net).max(0);
        self.payouts.push(Payout {
            date: day,
            orders: orders.len() as i64,
            gross,
            fees,
            refunds,
            minimum_fees,
            adjustments,
            vat,
            reserve_held: held,
            reserve_released: released,
            debt_in,
            debt_out: self.debt,
            amount: net - held + self.debt,
        });
    }

    fn take_orders(&mut self, day: Date) -> Vec<Order> {
        let before = day - self.terms.delay.days();
        let mut due = Vec::new();
        for order in &mut self.orders {
            if !order.paid && !order.cancelled && order.day < before {
                order.paid = true;
                due.push(order.clone());
            }
        }
        due
    }

    fn take_corrections(&mut self, day: Date) -> Vec<Correction> {
        let before = day - self.terms.delay.days();
        let mut due = Vec::new();
        for one in &mut self.corrections {
            let order = one.order.map(|index| &self.orders[index]);
            if !one.paid
                && one.day < day
                && order.is_none_or(|order| order.paid || order.day < before)
            {
                one.paid = true;
                due.push(one.clone());
            }
        }
        due
    }

    /// Gives the commission on a payout's orders.
    fn earn(&mut self, orders: &[Order]) -> i64 {
        let mut earned: Vec<_> = orders.iter().map(|order| (order.day, order.fee())).collect();
        let together = orders.iter().map(|order| &order.plan).filter(|plan| plan.prices.on_payout);
        for plan in BTreeMap::from_iter(together.map(|plan| (plan.serial, plan))).values() {
            let own = || orders.iter().filter(|order| order.plan.serial == plan.serial);
            let latest = own().map(|order| order.day).max().unwrap();
            earned.push((latest, plan.prices.charge(own().map(|order| order.amount).sum())));
        }
        self.earned.extend(&earned);
        earned.iter().map(|(_, fee)| fee).sum()
    }

    fn charge_vat(&mut self, day: Date, charges: i64) -> i64 {
        let rate = self.terms.vat_rate;
        let so_far = self.charged.entry((day.first_of_month(), rate)).or_default();
        let taken = half_up(*so_far, rate);
        *so_far += charges;
        half_up(*so_far, rate) - taken
    }

    /// Works out anew the fee of every month whose orders have come due.
    fn assess(&mut self, day: Date) {
        let Terms { live_on, delay, minimum, deduct, ends_on, .. } = self.terms;
        let mut month = live_on.first_of_month();
        while self.assessed.contains_key(&month) || month.last_of_month() + delay.days() < day {
            let of_month = self.earned.iter().filter(|(day, _)| day.first_of_month() == month);
            let commission: i64 = of_month.map(|(_, fee)| fee).sum();
            let minimum = if ends_on.is_some_and(|ends_on| month > ends_on) { 0 } else { minimum };
            let (minimum, deduct, fee) = self.assessed.entry(month).or_insert((minimum, deduct, 0));
            let before = std::mem::replace(fee, (*minimum - commission).max(0));
            if *deduct {
                self.to_deduct += *fee - before;
            }
            month = month.last_of_month().tomorrow().unwrap();
        }
    }
}
