//! The legs of a posting or a journal entry, which its sender lists.

use std::collections::{BTreeMap, BTreeSet};

use jiff::civil::Date;

use crate::{account::AccountId, rejection::Rejection};

const MAX_LEGS: usize = 64;

#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord)]
pub struct PostingLeg {
    pub account: AccountId,
    pub category: String,
    /// Minor units added to the balance.
    pub change: i64,
}

/// Legs that sum to zero, with what they are for and the day that they count for.
#[derive(Debug, Clone)]
pub struct Posting {
    /// Empty if its sender did not say.
    pub kind: String,
    /// None for the day on which it is booked.
    pub effective_date: Option<Date>,
    /// In order of account and category.
    pub(super) legs: Vec<PostingLeg>,
    /// The legs summed for each account, which may give zero.
    pub(super) totals: BTreeMap<AccountId, i64>,
    /// The sum of the totals that are above zero.
    pub(super) amount: i64,
}

impl Posting {
    pub fn new(
        kind: String,
        effective_date: Option<Date>,
        mut legs: Vec<PostingLeg>,
    ) -> Result<Self, Rejection> {
        check_each(&legs)?;
        let too_large = || Rejection::InvalidPosting("the legs are too large".into());
        legs.sort();
        let mut totals = BTreeMap::<AccountId, i64>::new();
        for leg in &legs {
            let total = totals.entry(leg.account.clone()).or_default();
            *total = total.checked_add(leg.change).ok_or_else(too_large)?;
        }
        let changes = || totals.values().copied().map(i128::from);
        if changes().sum::<i128>() != 0 {
            return Err(Rejection::InvalidPosting("the legs do not sum to zero".into()));
        }
        let credited: i128 = changes().filter(|change| *change > 0).sum();
        let amount = credited.try_into().map_err(|_| too_large())?;
        Ok(Self { kind, effective_date, legs, totals, amount })
    }

    pub fn legs(&self) -> &[PostingLeg] {
        &self.legs
    }

    /// The accounts whose balances change, in order of id, each with its change.
    pub(super) fn changes(&self) -> impl Iterator<Item = (&AccountId, i64)> {
        let totals = self.totals.iter().map(|(account, &total)| (account, total));
        totals.filter(|(_, total)| *total != 0)
    }

    /// The account that gives the most, and the one that gets the most.
    pub(super) fn parties(&self) -> [AccountId; 2] {
        let sender = self.changes().min_by_key(|(_, change)| *change);
        let recipient = self.changes().max_by_key(|(_, change)| *change);
        [sender, recipient].map(|party| party.map_or(AccountId::NOBODY, |(id, _)| id).clone())
    }
}

fn check_each(legs: &[PostingLeg]) -> Result<(), Rejection> {
    let invalid = |why: String| Err(Rejection::InvalidPosting(why));
    if legs.len() > MAX_LEGS {
        return invalid(format!("there are {} legs, and the limit is {MAX_LEGS}", legs.len()));
    }
    let mut seen = BTreeSet::new();
    for PostingLeg { account, category, change } in legs {
        if *change == 0 {
            return invalid(format!("a leg of account {account} is zero"));
        }
        if !seen.insert((account, category)) {
            return invalid(format!("account {account} has two legs of one category"));
        }
    }
    Ok(())
}
