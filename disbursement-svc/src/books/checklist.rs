//! How far the month's work has got, from its orders to its invoices. Unlike a dry run of the
//! close, it verifies nothing, so that it is quick enough for every look at the home page.

mod store;

use jiff::civil::Date;
use platform::{Result, identity::Caller, input};
use proto::{
    common::Empty,
    disbursement::{CashNeeded, Checklist, checklists_server::Checklists},
};
use rules::calendar::{add_days, month_name};
use sqlx::PgPool;
use tonic::{Request, Response};

use self::store::{Cash, Start};
use crate::{
    access::{Reply, STAFF},
    database::{self, minor_units},
};

pub struct ChecklistService {
    pub pool: PgPool,
}

#[tonic::async_trait]
impl Checklists for ChecklistService {
    async fn get_checklist(&self, request: Request<Empty>) -> Reply<Checklist> {
        Caller::of(&request, STAFF)?;
        Ok(Response::new(get(&self.pool, input::today()).await?))
    }
}

async fn get(pool: &PgPool, today: Date) -> Result<Checklist> {
    let mut snapshot = database::begin_snapshot_by_index(pool).await?;
    let start = store::start(&mut snapshot).await?;
    let month = month_in_hand(&start, today);
    let last_day = month.last_of_month();
    let run_through = last_day.min(add_days(today, -1));
    let progress = store::progress(&mut snapshot, month, last_day, run_through).await?;
    let cash = store::cash(&mut snapshot).await?;
    Ok(Checklist {
        month: month_name(month),
        has_ended: last_day < today,
        latest_order: progress.latest_order.map(|day| day.to_string()),
        is_run: progress.is_run,
        unsent_disbursements: progress.unsent.unsigned_abs(),
        sent_disbursements: progress.sent.unsigned_abs(),
        statements_through: progress.statements_through.map(|day| day.to_string()),
        unmatched_bank_entries: progress.unmatched_entries.unsigned_abs(),
        is_closed: start.closed_through.is_some_and(|day| *day >= last_day),
        missing_invoices: progress.missing_invoices.unsigned_abs(),
        cash: cash.into_iter().map(cash_to_wire).collect(),
    })
}

/// By its first day.
fn month_in_hand(start: &Start, today: Date) -> Date {
    let this_month = today.first_of_month();
    let last_month = add_days(this_month, -1).first_of_month();
    match start.closed_through {
        Some(closed) => add_days(*closed, 1).min(last_month),
        None if start.first_order.is_some_and(|day| *day < this_month) => last_month,
        None => this_month,
    }
}

fn cash_to_wire(cash: Cash) -> CashNeeded {
    let currency = cash.currency;
    let (unsent, in_transit) = (minor_units(cash.unsent), minor_units(cash.in_transit));
    let bank_balance = cash.bank_balance.map(minor_units);
    let shortfall = bank_balance.map(|balance| unsent + in_transit - balance);
    CashNeeded {
        currency: currency.to_string(),
        unsent: currency.format(unsent),
        in_transit: currency.format(in_transit),
        needed: currency.format(unsent + in_transit),
        bank_balance: bank_balance.map(|balance| currency.format(balance)),
        balance_date: cash.balance_date.map(|day| day.to_string()),
        shortfall: shortfall.filter(|&short| short > 0).map(|short| currency.format(short)),
    }
}
