//! What a run comes to for one merchant. Nothing here reads a clock or a database.

use std::{collections::BTreeMap, ops::Range};

use jiff::civil::Date;
use money::Money;
use platform::{Error, Result, db::Sql, error::Refusal};

use crate::{
    calendar,
    disbursement::Figures,
    merchant::{
        Merchant,
        terms::{FeeMode, Frequency},
    },
    plan::{pricing::Basis, store::Plans},
};

#[derive(Debug, Clone, Copy)]
pub struct UnpaidLot {
    pub id: i64,
    pub day: Date,
    pub plan_id: i32,
    pub order_count: i32,
    pub gross: i64,
    pub fees: i64,
}

#[derive(Debug, Clone)]
pub struct UnpaidRefund {
    pub key: String,
    pub day: Date,
    pub amount: i64,
}

/// A row of `merchant_months`.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, sqlx::FromRow)]
pub struct Month {
    pub disbursements: i64,
    pub amount_disbursed: i64,
    pub order_fees: i64,
    pub commission: i64,
    pub minimum: Option<i64>,
    pub mode: Option<FeeMode>,
}

impl Month {
    fn fee(&self) -> i64 {
        self.minimum.map_or(0, |minimum| (minimum - self.commission).max(0))
    }
}

/// A merchant as a run finds it.
#[derive(Debug)]
pub struct Account {
    pub merchant: Merchant,
    pub lots: Vec<UnpaidLot>,
    pub refunds: Vec<UnpaidRefund>,
    /// By their first days.
    pub months: BTreeMap<Date, Month>,
    /// The sum of the fee entries that no disbursement has taken yet.
    pub waiting_fees: i64,
}

#[derive(Debug)]
pub struct Payout {
    pub date: Date,
    pub figures: Figures,
    /// Its part of the account's lots and of its refunds.
    pub lots: Range<usize>,
    pub refunds: Range<usize>,
    pub commissions: Vec<Commission>,
}

/// Charged on all of one plan's orders in a payout.
#[derive(Debug, Clone, Copy)]
pub struct Commission {
    pub plan_id: i32,
    pub day: Date,
    pub gross: i64,
    pub fee: i64,
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, sqlx::FromRow)]
pub struct Totals {
    pub disbursements: i64,
    pub orders: i64,
    pub gross: i64,
    pub fees: i64,
    pub refunds: i64,
    pub amount: i64,
    pub monthly_fees: i64,
    pub monthly_fees_amount: i64,
}

#[derive(Debug)]
pub struct Settlement {
    /// With its merchant's position moved on, and its months as they were.
    pub account: Account,
    pub payouts: Vec<Payout>,
    pub changed_months: BTreeMap<Date, Month>,
    /// Fees to deduct and credits, by payout day and month. Each goes into the first payout on or
    /// after its day.
    pub fee_entries: BTreeMap<(Date, Date), i64>,
    pub totals: Totals,
}

/// Takes the merchant's payout days up to `through`. Days on which nothing is due are passed over.
pub fn settle(mut account: Account, plans: &Plans, through: Date) -> Result<Settlement> {
    account.lots.sort_unstable_by_key(|lot| (lot.day, lot.id));
    account.refunds.sort_by_key(|refund| refund.day);
    let (payouts, changed_months, fee_entries, totals) = Default::default();
    let mut settlement = Settlement { account, payouts, changed_months, fee_entries, totals };
    while let Some(day) = Some(settlement.next_busy_day()).filter(|&day| day <= through) {
        settlement.run_day(day, plans)?;
        settlement.account.merchant.position.run_through = Some(Sql(day));
    }
    if through > settlement.account.merchant.covered() {
        settlement.account.merchant.position.run_through = Some(Sql(through));
    }
    Ok(settlement)
}

impl Settlement {
    fn month_to_assess(&self) -> Date {
        let Merchant { terms, position, .. } = &self.account.merchant;
        let first = terms.live_on.first_of_month();
        position.assessed_through.map_or(first, |last| first.max(calendar::next_month(*last)))
    }

    /// How many of the account's lots, and of its refunds, are in a payout.
    fn taken(&self) -> (usize, usize) {
        self.payouts.last().map_or((0, 0), |last| (last.lots.end, last.refunds.end))
    }

    /// The next payout day with an order or a refund to take, or a month to assess.
    fn next_busy_day(&self) -> Date {
        let (Account { merchant, lots, refunds, .. }, taken) = (&self.account, self.taken());
        let waiting = [lots.get(taken.0).map(|l| l.day), refunds.get(taken.1).map(|r| r.day)];
        let oldest =
            waiting.into_iter().flatten().fold(self.month_to_assess().last_of_month(), Date::min);
        let day = calendar::add_days(oldest.max(merchant.covered()), 1);
        match merchant.terms.frequency {
            Frequency::Daily => day,
            Frequency::Weekly => {
                let to_weekday = calendar::days_between(day, merchant.terms.live_on).rem_euclid(7);
                calendar::add_days(day, to_weekday)
            }
        }
    }

    fn run_day(&mut self, date: Date, plans: &Plans) -> Result<()> {
        let (Account { lots, refunds, .. }, taken) = (&self.account, self.taken());
        let lots = taken.0..lots.partition_point(|lot| lot.day < date);
        let refunds = taken.1..refunds.partition_point(|refund| refund.day < date);
        let due = &self.account.lots[lots.clone()];
        let order_count = due.iter().map(|lot| i64::from(lot.order_count)).sum();
        let gross = self.amount(date, due.iter().map(|lot| lot.gross))?;
        let commissions = payout_commissions(due, plans)?;

        // Fees are at most the gross, so their sums fit too.
        let charged = due.iter().map(|lot| (lot.day, lot.fees));
        let charged: Vec<_> = charged.chain(commissions.iter().map(|c| (c.day, c.fee))).collect();
        for &(day, fee) in &charged {
            self.earn(date, day.first_of_month(), fee)?;
        }
        while calendar::next_month(self.month_to_assess()) <= date {
            self.assess(date, self.month_to_assess())?;
        }
        if lots.is_empty() && refunds.is_empty() {
            return Ok(());
        }

        let refunded = self.account.refunds[refunds.clone()].iter().map(|refund| refund.amount);
        let mut figures = Figures {
            order_count,
            gross,
            fees: charged.iter().map(|(_, fee)| fee).sum(),
            refunds: self.amount(date, refunded)?,
            minimum_fees: self.amount(date, [self.account.waiting_fees])?,
            debt_in: self.account.merchant.position.debt,
            ..Figures::default()
        };
        let Figures { fees, refunds: refunded, minimum_fees, debt_in, .. } = figures;
        let net = self.amount(date, [gross, -fees, -refunded, -minimum_fees, -debt_in])?;
        (figures.amount, figures.debt_out) = (net.max(0), (-net).max(0));
        self.record(Payout { date, figures, lots, refunds, commissions })
    }

    fn record(&mut self, payout: Payout) -> Result<()> {
        let figures = payout.figures;
        self.account.waiting_fees = 0;
        self.account.merchant.position.debt = figures.debt_out;
        let month = self.month(payout.date.first_of_month());
        month.disbursements += 1;
        month.amount_disbursed += figures.amount;
        month.order_fees += figures.fees;
        self.payouts.push(payout);
        self.totals.disbursements += 1;
        self.totals.orders += figures.order_count;
        add(&mut self.totals.gross, figures.gross)?;
        add(&mut self.totals.fees, figures.fees)?;
        add(&mut self.totals.refunds, figures.refunds)?;
        add(&mut self.totals.amount, figures.amount)
    }

    /// Counts commission toward its month. Where that is assessed, its fee falls by a credit.
    fn earn(&mut self, date: Date, first_day: Date, commission: i64) -> Result<()> {
        let month = self.month(first_day);
        let before = month.fee();
        add(&mut month.commission, commission)?;
        let (change, mode) = (month.fee() - before, month.mode);
        self.charge(date, first_day, change, mode)
    }

    fn assess(&mut self, date: Date, first_day: Date) -> Result<()> {
        let Merchant { terms, position, .. } = &mut self.account.merchant;
        position.assessed_through = Some(Sql(first_day));
        let (minimum, mode) = (Some(terms.minimum_monthly_fee), Some(terms.minimum_fee_mode));
        let month = self.month(first_day);
        (month.minimum, month.mode) = (minimum, mode);
        let fee = month.fee();
        self.totals.monthly_fees += i64::from(fee > 0);
        add(&mut self.totals.monthly_fees_amount, fee)?;
        self.charge(date, first_day, fee, mode)
    }

    fn charge(
        &mut self,
        date: Date,
        month: Date,
        amount: i64,
        mode: Option<FeeMode>,
    ) -> Result<()> {
        if amount == 0 || mode != Some(FeeMode::Deduct) {
            return Ok(());
        }
        *self.fee_entries.entry((date, month)).or_default() += amount;
        add(&mut self.account.waiting_fees, amount)
    }

    fn month(&mut self, first_day: Date) -> &mut Month {
        let stored = || self.account.months.get(&first_day).copied().unwrap_or_default();
        self.changed_months.entry(first_day).or_insert_with(stored)
    }

    /// A sum that must be within the limit of one amount.
    fn amount(&self, date: Date, parts: impl IntoIterator<Item = i64>) -> Result<i64> {
        let sum: i128 = parts.into_iter().map(i128::from).sum();
        let money = Money::new(sum, self.account.merchant.terms.currency);
        Ok(money.map_err(|error| too_large(format!("the payout of {date} {error}")))?.minor())
    }
}

/// `lots` are in order of day, and their gross fits in one amount.
fn payout_commissions(lots: &[UnpaidLot], plans: &Plans) -> Result<Vec<Commission>> {
    let mut by_plan = BTreeMap::new();
    for &UnpaidLot { plan_id, day, gross, .. } in lots {
        let plan = plans.get(plan_id)?;
        if plan.basis == Basis::Payout {
            let gross = gross + by_plan.get(&plan_id).map_or(0, |so_far: &Commission| so_far.gross);
            by_plan
                .insert(plan_id, Commission { plan_id, day, gross, fee: plan.commission(gross) });
        }
    }
    Ok(by_plan.into_values().collect())
}

fn add(total: &mut i64, amount: i64) -> Result<()> {
    *total = total.checked_add(amount).ok_or_else(|| too_large("a total overflows".to_owned()))?;
    Ok(())
}

fn too_large(detail: String) -> Error {
    Refusal::by_rule("amount_too_large", detail).into()
}
