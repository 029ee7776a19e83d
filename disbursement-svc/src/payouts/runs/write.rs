//! Stores settlements, with as many statements for a year of payouts as for one. Each item marks
//! the record that it stands for as paid, or becomes one.

mod store;

use std::collections::BTreeMap;

use jiff::civil::Date;
use platform::{Result, copy::column};
use rules::{
    item::{Item, Kind, Source},
    minimum_fee::Month,
    payout::Payout,
};
use sqlx::PgConnection;

use super::settle::Settled;
use crate::{
    journal::{self, lock::ClosedThrough},
    merchants::{self, Merchant},
    payouts::disbursements,
};

/// A payout, and the reference that it is stored under.
struct Named<'a> {
    reference: String,
    merchant: &'a Merchant,
    payout: &'a Payout,
}

/// The caller holds the merchants' locks, and held them while it loaded their positions.
pub async fn settlements(
    transaction: &mut PgConnection,
    all: &[Settled],
    actor: &str,
    closed: ClosedThrough,
) -> Result<()> {
    let mut payouts = Vec::new();
    for Settled { merchant, settlement, .. } in all {
        for payout in &settlement.payouts {
            let reference = disbursements::reference(&merchant.code, payout.date);
            payouts.push(Named { reference, merchant, payout });
        }
    }
    let mut records = Records::default();
    for named in &payouts {
        for item in &named.payout.items {
            records.add(named, item);
        }
    }
    for Settled { merchant, settlement, .. } in all {
        for item in settlement.position.waiting.items() {
            records.add_minimum_fee(merchant, item, None);
        }
    }

    store::insert_disbursements(transaction, &payouts).await?;
    store::insert_commissions(transaction, &records.commissions).await?;
    store::pay_lots(transaction, &records.lots).await?;
    store::pay_refunds(transaction, &records.refunds).await?;
    store::pay_adjustments(transaction, &records.adjustments).await?;
    store::save_minimum_fees(transaction, &records.minimum_fees).await?;
    store::insert_recorded_fees(transaction, all, closed).await?;
    store::save_reserves(transaction, &Vec::from_iter(records.reserves.into_values())).await?;
    store::save_months(transaction, &months(all)).await?;

    let posting = |one: &Named| disbursements::posting(one.merchant, one.payout, actor);
    journal::store::enqueue_after(transaction, payouts.iter().map(posting).collect(), closed)
        .await?;
    let progress = column(all, |one| (one.merchant.id, one.settlement.position.progress));
    merchants::store::save_progress(transaction, &progress).await
}

/// What the items of some payouts stand for.
#[derive(Default)]
struct Records<'a> {
    lots: Vec<PaidLot<'a>>,
    commissions: Vec<PayoutCommission<'a>>,
    /// Each key or id is beside the reference of its disbursement.
    refunds: Vec<(&'a str, &'a str)>,
    adjustments: Vec<(i64, &'a str)>,
    minimum_fees: Vec<FeeEntry<'a>>,
    /// By merchant and the day on which they were held. One run may both hold and release one.
    reserves: BTreeMap<(i32, Date), Reserve<'a>>,
}

struct PaidLot<'a> {
    id: i64,
    merchant_id: i32,
    day: Date,
    disbursement: &'a str,
}

struct PayoutCommission<'a> {
    disbursement: &'a str,
    plan_id: i32,
    day: Date,
    gross: i64,
    fee: i64,
}

struct FeeEntry<'a> {
    merchant_id: i32,
    month: Date,
    day: Date,
    amount: i64,
    disbursement: Option<&'a str>,
}

struct Reserve<'a> {
    merchant_id: i32,
    held_on: Date,
    amount: i64,
    due_on: Date,
    released_by: Option<&'a str>,
}

impl<'a> Records<'a> {
    fn add(&mut self, named: &'a Named, item: &'a Item) {
        let disbursement = named.reference.as_str();
        let merchant_id = named.merchant.id;
        let &Item { kind, date, amount, .. } = item;
        match item.source {
            // These have the source of the lot or the correction that they go with.
            Source::Lot { .. } if kind == Kind::Commission => {}
            _ if kind == Kind::CommissionReturned => {}

            Source::Lot { id, .. } => {
                self.lots.push(PaidLot { id, merchant_id, day: date, disbursement });
            }
            Source::PlanTotal { plan_id, gross } => {
                let fee = -amount;
                self.commissions.push(PayoutCommission {
                    disbursement,
                    plan_id,
                    day: date,
                    gross,
                    fee,
                });
            }
            Source::Refund { ref key } => self.refunds.push((key, disbursement)),
            Source::Adjustment { id } => self.adjustments.push((id, disbursement)),
            Source::Month(_) => self.add_minimum_fee(named.merchant, item, Some(disbursement)),
            Source::Reserve { held_on } => {
                let released_by = Some(disbursement);
                self.add_reserve(Reserve {
                    merchant_id,
                    held_on,
                    amount,
                    due_on: date,
                    released_by,
                });
            }
            Source::Payout if kind == Kind::ReserveHeld => self.add_reserve(Reserve {
                merchant_id,
                held_on: date,
                amount: -amount,
                due_on: named.merchant.terms.contract.reserve.due_from(date),
                released_by: None,
            }),
            // VAT and debt are only figures of the disbursement.
            Source::Payout => {}
        }
    }

    /// Passes over an item that is no minimum fee.
    fn add_minimum_fee(&mut self, merchant: &Merchant, item: &Item, disbursement: Option<&'a str>) {
        if let Source::Month(month) = item.source {
            self.minimum_fees.push(FeeEntry {
                merchant_id: merchant.id,
                month,
                day: item.date,
                amount: -item.amount,
                disbursement,
            });
        }
    }

    fn add_reserve(&mut self, reserve: Reserve<'a>) {
        self.reserves.insert((reserve.merchant_id, reserve.held_on), reserve);
    }
}

/// A month as it now stands, and what this run's disbursements add to its totals.
#[derive(Default)]
struct MonthChange {
    merchant_id: i32,
    first_day: Date,
    month: Month,
    disbursements: i64,
    amount_disbursed: i64,
    order_fees: i64,
}

fn months(all: &[Settled]) -> Vec<MonthChange> {
    let mut changes = Vec::new();
    for Settled { merchant, settlement, .. } in all {
        let unpaid = |first_day: Date| MonthChange {
            merchant_id: merchant.id,
            first_day,
            month: settlement.position.months.get(&first_day).copied().unwrap_or_default(),
            ..MonthChange::default()
        };
        let mut own: BTreeMap<Date, MonthChange> =
            settlement.changed_months.iter().map(|&day| (day, unpaid(day))).collect();
        for payout in &settlement.payouts {
            let first_day = payout.date.first_of_month();
            let change = own.entry(first_day).or_insert_with(|| unpaid(first_day));
            change.disbursements += 1;
            change.amount_disbursed += payout.figures.amount;
            change.order_fees += payout.figures.fees;
        }
        changes.extend(own.into_values());
    }
    changes
}
