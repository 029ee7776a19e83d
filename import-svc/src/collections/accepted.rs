//! What an import of collections adds up to, in each currency.

use std::collections::BTreeMap;

use money::Currency;
use proto::imports::ImportTotal;

use crate::{cell::date, kind::collections::Collection};

struct Sum {
    amount: i128,
    first_due: i64,
    last_due: i64,
}

#[derive(Default)]
pub struct Accepted(BTreeMap<Currency, Sum>);

impl Accepted {
    pub fn add(&mut self, collection: &Collection) {
        let Collection { amount, due, .. } = *collection;
        let empty = Sum { amount: 0, first_due: due, last_due: due };
        let sum = self.0.entry(amount.currency()).or_insert(empty);
        sum.amount += i128::from(amount.minor());
        sum.first_due = sum.first_due.min(due);
        sum.last_due = sum.last_due.max(due);
    }

    pub fn totals(self) -> Vec<ImportTotal> {
        let total = |(currency, sum): (Currency, Sum)| ImportTotal {
            currency: currency.to_string(),
            amount: currency.format(sum.amount),
            refunds: currency.format(0),
            chargebacks: currency.format(0),
            adjustments: currency.format(0),
            first_date: date::iso_date(sum.first_due),
            last_date: date::iso_date(sum.last_due),
        };
        self.0.into_iter().map(total).collect()
    }
}
