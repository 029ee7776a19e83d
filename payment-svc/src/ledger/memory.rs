//! Users' balances as this writer last committed them. They are only a good guess, since another
//! replica may have changed them: the write checks each against its row.

use foldhash::HashMap;

use super::balance::Balance;

/// About 20 MiB.
const MAX_ACCOUNTS: usize = 100_000;

#[derive(Default)]
pub struct Memory {
    balances: HashMap<String, Balance>,
}

impl Memory {
    /// Takes out the balances that it has, and gives the ids of those that it lacks.
    pub fn take<'a>(&mut self, ids: &[&'a str]) -> (Vec<Balance>, Vec<&'a str>) {
        let mut found = Vec::with_capacity(ids.len());
        let mut missing = Vec::new();
        for &id in ids {
            match self.balances.remove(id) {
                Some(balance) => found.push(balance),
                None => missing.push(id),
            }
        }
        (found, missing)
    }

    /// Call it once they are committed.
    pub fn keep(&mut self, balances: Vec<Balance>) {
        if self.balances.len() + balances.len() > MAX_ACCOUNTS {
            self.balances.clear();
        }
        for balance in balances {
            // After a restore a number may be another account's. Only its last entry's time tells.
            if !balance.id.is_internal() && balance.funds.last_entry_at.is_some() {
                let id = balance.id.as_str().to_owned();
                self.balances.insert(id, Balance { stored: balance.funds, ..balance });
            }
        }
    }
}
