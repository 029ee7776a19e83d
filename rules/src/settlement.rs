//! What a run comes to for one merchant: its payout days, taken one after another.

use std::collections::{BTreeMap, BTreeSet};

use jiff::civil::Date;

use crate::{
    calendar::{add_days, next_month},
    contract::Contract,
    item::{Item, Kind},
    minimum_fee::Month,
    payout::{Payout, TooLarge},
    vat::MonthSoFar,
    waiting::{HeldReserve, Waiting},
};

/// Where runs have got to with a merchant.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub struct Progress {
    pub run_through: Option<Date>,
    /// The first day of the last month that was assessed.
    pub assessed_through: Option<Date>,
    /// The `debt_out` of the latest disbursement.
    pub debt: i64,
}

impl Progress {
    /// The last day that needs no run.
    pub fn covered(&self, contract: &Contract) -> Date {
        let live_on = contract.schedule.live_on;
        self.run_through.map_or(live_on, |through| through.max(live_on))
    }

    /// The first payout day from `day` on that has not been run.
    pub fn first_open_payout_from(&self, contract: &Contract, day: Date) -> Date {
        contract.schedule.first_payout_from(day.max(add_days(self.covered(contract), 1)))
    }
}

/// All that a run needs to know of a merchant.
#[derive(Debug, Clone)]
pub struct Position {
    pub contract: Contract,
    pub progress: Progress,
    pub waiting: Waiting,
    /// By their first days.
    pub months: BTreeMap<Date, Month>,
    /// At the contract's rate, in the month that runs have got to.
    pub vat: MonthSoFar,
}

impl Position {
    /// With nothing waiting and no history.
    pub fn new(contract: Contract, progress: Progress) -> Self {
        Self {
            contract,
            progress,
            waiting: Waiting::new(contract.schedule),
            months: BTreeMap::new(),
            vat: MonthSoFar::default(),
        }
    }

    /// The day of the next disbursement, if nothing more arrives.
    pub fn next_disbursement_day(&self) -> Option<Date> {
        let due = self.waiting.first_due()?;
        Some(self.progress.first_open_payout_from(&self.contract, due))
    }

    fn month_to_assess(&self) -> Date {
        let first = self.contract.schedule.live_on.first_of_month();
        self.progress.assessed_through.map_or(first, |last| first.max(next_month(last)))
    }

    fn next_assessment_day(&self) -> Date {
        let due = self.contract.schedule.assessment_due_from(self.month_to_assess());
        self.progress.first_open_payout_from(&self.contract, due)
    }

    /// The next payout day with something to pay or a month to assess.
    pub fn next_busy_day(&self) -> Date {
        let assessment = self.next_assessment_day();
        self.next_disbursement_day().map_or(assessment, |day| day.min(assessment))
    }
}

#[derive(Debug)]
pub struct Settlement {
    /// As the run leaves it.
    pub position: Position,
    pub payouts: Vec<Payout>,
    /// The first days of the months that were assessed or earned commission.
    pub changed_months: BTreeSet<Date>,
    /// Each minimum fee above zero, as it was when assessed.
    pub monthly_fees: Vec<i64>,
    /// Fees in `record` mode and credits against those, which no disbursement takes.
    pub recorded_fees: Vec<Item>,
}

/// Takes the merchant's payout days up to `through`. Days on which nothing is due are passed over.
pub fn settle(position: Position, through: Date) -> Result<Settlement, TooLarge> {
    let mut settlement = Settlement {
        position,
        payouts: Vec::new(),
        changed_months: BTreeSet::new(),
        monthly_fees: Vec::new(),
        recorded_fees: Vec::new(),
    };
    loop {
        let day = settlement.position.next_busy_day();
        if day > through {
            break;
        }
        settlement.run_day(day)?;
        settlement.position.progress.run_through = Some(day);
    }
    let Position { contract, progress, .. } = &mut settlement.position;
    if through > progress.covered(contract) {
        progress.run_through = Some(through);
    }
    Ok(settlement)
}

impl Settlement {
    fn run_day(&mut self, day: Date) -> Result<(), TooLarge> {
        let mut due = self.position.waiting.take_due(day)?;
        self.count_commission(day, &due)?;
        while self.position.next_assessment_day() <= day {
            self.assess_next_month(day);
        }
        if due.is_empty() {
            return Ok(());
        }

        let Position { contract, progress, waiting, vat, .. } = &mut self.position;
        due.extend(waiting.take_minimum_fees());
        let payout = Payout::close(day, due, progress.debt, contract, vat)?;
        progress.debt = payout.figures.debt_out;
        waiting.add_reserve(HeldReserve {
            held_on: day,
            due_on: contract.reserve.due_from(day),
            amount: payout.figures.reserve_held,
            released_early: false,
        });
        self.payouts.push(payout);
        Ok(())
    }

    /// Commission counts toward the month of its orders. Where that is assessed, its fee falls.
    fn count_commission(&mut self, day: Date, due: &[Item]) -> Result<(), TooLarge> {
        let mut earned: BTreeMap<Date, i128> = BTreeMap::new();
        for item in due.iter().filter(|item| item.kind == Kind::Commission) {
            *earned.entry(item.date.first_of_month()).or_default() -= i128::from(item.amount);
        }
        for (first_day, commission) in earned {
            let month = self.month(first_day);
            let commission = i64::try_from(i128::from(month.commission) + commission)
                .map_err(|_| TooLarge { date: day })?;
            self.change_month(day, first_day, Month { commission, ..month });
        }
        Ok(())
    }

    fn assess_next_month(&mut self, day: Date) {
        let first_day = self.position.month_to_assess();
        let assessed = Some(self.position.contract.minimum_fee_for(first_day));
        let month = Month { assessed, ..self.month(first_day) };
        self.change_month(day, first_day, month);
        self.position.progress.assessed_through = Some(first_day);
        if month.fee() > 0 {
            self.monthly_fees.push(month.fee());
        }
    }

    fn month(&self, first_day: Date) -> Month {
        self.position.months.get(&first_day).copied().unwrap_or_default()
    }

    /// A change in the fee to deduct becomes an item for the next disbursement.
    fn change_month(&mut self, day: Date, first_day: Date, month: Month) {
        let change = month.to_deduct() - self.month(first_day).to_deduct();
        if change != 0 {
            self.position.waiting.add_minimum_fee(Item::minimum_fee(first_day, day, change));
        }
        let recorded = month.to_record() - self.month(first_day).to_record();
        if recorded != 0 {
            self.recorded_fees.push(Item::minimum_fee(first_day, day, recorded));
        }
        self.position.months.insert(first_day, month);
        self.changed_months.insert(first_day);
    }
}
