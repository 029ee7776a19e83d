//! Twelve months of payouts and fees, as charts.

use std::collections::BTreeMap;

use jiff::{ToSpan, civil::Date};
use money::Currency;
use proto::disbursement::ReportRow;

use crate::console::{
    chart::{Chart, Point},
    format,
};

const CHART_MONTHS: i32 = 12;

pub struct Trend {
    pub currency: Currency,
    pub until: String,
    pub payouts: Chart,
    pub fees: Chart,
}

/// For each currency, the twelve months up to its latest. None if a row cannot be read.
pub fn of(rows: &[ReportRow]) -> Option<Vec<Trend>> {
    let mut currencies: BTreeMap<Currency, BTreeMap<Date, [i128; 2]>> = BTreeMap::new();
    for row in rows {
        let paid = format::minor_units(&row.amount_disbursed)?;
        let fees =
            format::minor_units(&row.order_fees)? + format::minor_units(&row.monthly_fees_amount)?;
        let months = currencies.entry(Currency::from_stored(&row.currency).ok()?).or_default();
        months.insert(format::first_day(row.month())?, [paid, fees]);
    }
    let trend = |(currency, months): (Currency, BTreeMap<Date, [i128; 2]>)| {
        let latest = *months.keys().next_back()?;
        let chart = |caption, series: usize| {
            let point = |back: i32| {
                let month = latest.saturating_sub(back.months());
                Point {
                    label: month.strftime("%b").to_string(),
                    name: month.strftime("%B %Y").to_string(),
                    minor: months.get(&month).map_or(0, |figures| figures[series]),
                }
            };
            Chart::new(caption, currency, (0..CHART_MONTHS).rev().map(point).collect())
        };
        let (payouts, fees) = (chart("Payouts", 0), chart("Commission and monthly fees", 1));
        Some(Trend { currency, until: latest.strftime("%B %Y").to_string(), payouts, fees })
    };
    currencies.into_iter().map(trend).collect()
}
