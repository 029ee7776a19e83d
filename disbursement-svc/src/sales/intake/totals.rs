//! What a file added in each currency, for a person to tie to the shop's own figures.

use std::ops::RangeInclusive;

use foldhash::HashMap;
use jiff::civil::Date;
use money::Currency;
use proto::imports::ImportTotal;

use super::store::CorrectionSum;
use crate::database::minor_units;

#[derive(Clone, Default)]
pub struct Totals(HashMap<Currency, Total>);

#[derive(Clone, Default)]
struct Total {
    orders: i128,
    refunds: i128,
    chargebacks: i128,
    adjustments: i128,
    days_of_rows: Option<RangeInclusive<Date>>,
    /// Shown only where no row was accepted.
    days_of_other_refunds: Option<RangeInclusive<Date>>,
}

impl Totals {
    pub fn add_orders(&mut self, currency: Currency, day: Date, gross: i64) {
        let total = self.0.entry(currency).or_default();
        total.orders += i128::from(gross);
        widen(&mut total.days_of_rows, day, day);
    }

    pub fn add_corrections(&mut self, sum: &CorrectionSum) {
        let total = self.0.entry(*sum.currency).or_default();
        let amount = minor_units(sum.amount);
        match sum.kind.as_str() {
            "refund" => total.refunds += amount,
            "chargeback" => total.chargebacks -= amount,
            _ => total.adjustments += amount,
        }
        let days = if sum.is_from_total {
            &mut total.days_of_other_refunds
        } else {
            &mut total.days_of_rows
        };
        widen(days, *sum.first_day, *sum.last_day);
    }

    pub fn to_wire(&self) -> Vec<ImportTotal> {
        let shown = |(currency, total): (&Currency, &Total)| {
            let days = total.days_of_rows.as_ref().or(total.days_of_other_refunds.as_ref())?;
            Some(ImportTotal {
                currency: currency.to_string(),
                amount: currency.format(total.orders),
                refunds: currency.format(total.refunds),
                chargebacks: currency.format(total.chargebacks),
                adjustments: currency.format(total.adjustments),
                first_date: days.start().to_string(),
                last_date: days.end().to_string(),
            })
        };
        let mut totals: Vec<ImportTotal> = self.0.iter().filter_map(shown).collect();
        totals.sort_by(|one, other| one.currency.cmp(&other.currency));
        totals
    }
}

fn widen(days: &mut Option<RangeInclusive<Date>>, first: Date, last: Date) {
    *days = Some(match days.take() {
        Some(days) => first.min(*days.start())..=last.max(*days.end()),
        None => first..=last,
    });
}
