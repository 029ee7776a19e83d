//! How one merchant's disbursements become transfers: one each or combined, and split at a maximum.

use jiff::civil::Date;

use crate::matching::{Share, names};

/// A disbursement that is to be paid.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Owed {
    pub reference: String,
    pub date: Date,
    /// What no live payment covers.
    pub unsent: i64,
    /// The number of its latest try, or 0.
    pub attempts: i32,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Transfer {
    pub end_to_end_id: String,
    pub shares: Vec<Share>,
    /// The dates of its first and last disbursements.
    pub days: (Date, Date),
}

impl Transfer {
    pub fn amount(&self) -> i64 {
        self.shares.iter().map(|share| share.amount).sum()
    }

    /// What the merchant reads on its bank statement.
    pub fn remittance(&self) -> String {
        let (first, last) = self.days;
        match &self.shares[..] {
            [only] => format!("{} payout of {last}", only.reference),
            shares => {
                format!("{} {} payouts of {first} to {last}", self.end_to_end_id, shares.len())
            }
        }
    }
}

/// Pays `together`, which is in order of date, in as few transfers as `maximum` allows. Each part
/// of a split disbursement is a try of its own.
pub fn transfers(together: &[Owed], maximum: i64) -> Vec<Transfer> {
    let mut transfers: Vec<Transfer> = Vec::new();
    let mut room = 0;
    for owed in together {
        let (mut left, mut attempt) = (owed.unsent, owed.attempts);
        while left > 0 {
            let mut shares = Vec::new();
            let mut first_day = owed.date;
            match transfers.pop_if(|_| room > 0) {
                Some(open) => (shares, first_day) = (open.shares, open.days.0),
                None => room = maximum,
            }
            let amount = left.min(room);
            left -= amount;
            room -= amount;
            attempt += 1;
            let end_to_end_id = if shares.is_empty() {
                names::single_id(&owed.reference, attempt)
            } else {
                names::combined_id(&owed.reference, attempt, first_day)
            };
            shares.push(Share { reference: owed.reference.clone(), attempt, amount });
            transfers.push(Transfer { end_to_end_id, shares, days: (first_day, owed.date) });
        }
    }
    transfers
}

/// Whether disbursements that come to `total` must wait for more. A merchant who has left gets all.
pub fn is_below_minimum(total: i128, minimum: i64, ends_on: Option<Date>, today: Date) -> bool {
    total < i128::from(minimum) && ends_on.is_none_or(|last_day| today <= last_day)
}
