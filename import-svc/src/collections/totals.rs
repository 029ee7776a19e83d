//! The sums that the forecast reads, gathered over the batches of an import.
//!
//! Each write of a sum leaves a dead row that the next forecast must step over, so they are held
//! back for as long as memory allows.

use foldhash::HashMap;
use money::Currency;
use platform::Result;
use sqlx::PgConnection;

use super::store;
use crate::kind::collections::Collections;

const QUARTER_SECONDS: i64 = 15 * 60;
const MAX_HELD: usize = 20_000;

#[derive(Default, Clone, Copy)]
struct Sum {
    amount: i128,
    count: i64,
}

impl std::ops::AddAssign for Sum {
    fn add_assign(&mut self, other: Self) {
        self.amount += other.amount;
        self.count += other.count;
    }
}

/// By quarter hour, merchant and currency.
#[derive(Default)]
pub struct Totals(HashMap<(i64, String, Currency), Sum>);

impl Totals {
    pub fn of(batch: &Collections, accepted: &[usize]) -> Self {
        let mut sums: HashMap<(i64, &str, Currency), Sum> = HashMap::default();
        for row in accepted.iter().map(|at| &batch.rows[*at]) {
            let quarter = row.due - row.due.rem_euclid(QUARTER_SECONDS);
            let key = (quarter, batch.identity(row.merchant_id), row.amount.currency());
            *sums.entry(key).or_default() += Sum { amount: row.amount.minor().into(), count: 1 };
        }
        let owned = sums.into_iter().map(|((quarter, merchant, currency), sum)| {
            ((quarter, merchant.to_owned(), currency), sum)
        });
        Self(owned.collect())
    }

    pub async fn add(&mut self, transaction: &mut PgConnection, more: Self) -> Result<()> {
        for (key, sum) in more.0 {
            *self.0.entry(key).or_default() += sum;
        }
        if self.0.len() > MAX_HELD {
            std::mem::take(self).store(transaction).await?;
        }
        Ok(())
    }

    pub async fn store(self, transaction: &mut PgConnection) -> Result<()> {
        let columns = (self.0.into_iter())
            .map(|((quarter, merchant, currency), sum)| {
                (quarter, merchant, currency.code(), sum.amount.to_string(), sum.count)
            })
            .collect();
        store::add_to_totals(transaction, columns).await
    }
}
