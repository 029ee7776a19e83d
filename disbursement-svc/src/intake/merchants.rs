//! Stores a file of merchants.

use foldhash::{HashMap, HashSet};
use platform::{Error, Result};
use proto::disbursement::MerchantRow;
use sqlx::PgConnection;
use tokio::task::block_in_place;

use super::{
    Header,
    sorter::Sorted,
    spool,
    tally::{Outcome, Tally, Verdict},
};
use crate::{
    merchant::{
        self, Audited, Merchant,
        store::{self, Change},
        terms::{self, BankDetails, Draft, Terms},
    },
    rejection::Rejection,
};

/// The caller holds `Lock::Files` and `Lock::Terms`, so no merchant is added meanwhile.
pub async fn store(
    transaction: &mut PgConnection,
    header: &Header,
    rows: &Sorted,
    intake_id: i64,
) -> Result<Verdict> {
    if header.update {
        // All at once, since locking batch by batch would not be in id order.
        store::lock_all(transaction).await?;
    }
    let (mut merge, mut tally) = (rows.read()?, Tally::default());
    let mut settled = HashSet::default();
    while let Some(rows) = spool::next_batch::<MerchantRow>(&mut merge)? {
        let keys: Vec<String> = rows.iter().filter_map(|row| terms::key(&row.reference)).collect();
        let stored = store::by_keys(&mut *transaction, &keys).await?;
        let mut batch = Batch {
            header,
            stored: stored.into_iter().map(|merchant| (merchant.key.clone(), merchant)).collect(),
            settled: &mut settled,
            changed: HashMap::default(),
            changes: Vec::new(),
            audited: Vec::new(),
        };
        let mut outcomes = Vec::new();
        for row in rows {
            let line = row.line;
            match batch.take(transaction, row).await {
                Ok(outcome) => outcomes.push((line, Ok(outcome))),
                Err(Error::Refused(refusal)) => outcomes.push((line, Err(refusal))),
                Err(error) => return Err(error),
            }
        }
        store::save(transaction, &batch.changes, Some(intake_id), true).await?;
        for audited in batch.audited {
            audited.record(transaction, &header.actor).await?;
        }
        let mut outcomes = outcomes.into_iter();
        block_in_place(|| outcomes.try_for_each(|(line, outcome)| tally.count(line, outcome)))?;
    }
    block_in_place(|| tally.finish())
}

struct Batch<'a> {
    header: &'a Header,
    stored: HashMap<String, Merchant>,
    /// In an update, the keys that an earlier line has settled, and that no later one may change.
    settled: &'a mut HashSet<String>,
    /// Indexes into `changes`, by key.
    changed: HashMap<String, usize>,
    changes: Vec<Change>,
    audited: Vec<Audited>,
}

impl Batch<'_> {
    async fn take(&mut self, transaction: &mut PgConnection, row: MerchantRow) -> Result<Outcome> {
        let (line, key) = (row.line.cast_signed(), terms::key(&row.reference).unwrap_or_default());
        let stored = self.stored.get(&key);
        let changed = self.changed.get(&key).map(|&index| &self.changes[index].0);
        let known = changed.or(stored.map(|merchant| &merchant.terms));
        let terms = Draft::from(row).apply(known, self.header.default_currency)?;
        let outcome = match known {
            Some(known) if *known == terms => Outcome::Duplicate,
            Some(known) if !self.header.update || self.settled.contains(&key) => {
                return Err(conflict(known, &terms, self.header.update).into());
            }
            _ => {
                let actor = &self.header.actor;
                self.audited.push(merchant::authorize(transaction, actor, stored, &terms).await?);
                self.changed.insert(key.clone(), self.changes.len());
                self.changes.push((terms, Some(line)));
                Outcome::Accepted
            }
        };
        if self.header.update {
            self.settled.insert(key);
        }
        Ok(outcome)
    }
}

fn conflict(known: &Terms, given: &Terms, update: bool) -> Rejection {
    let fields = known.differences(given).join(", ");
    let hint = if update { ", from an earlier line" } else { "; update=true changes stored terms" };
    let difference = format!("another {fields}{hint}");
    Rejection::Conflict { kind: "merchant", id: known.reference.clone(), difference }
}

impl From<MerchantRow> for Draft {
    fn from(row: MerchantRow) -> Self {
        Self {
            reference: row.reference,
            external_id: row.id,
            email: row.email,
            live_on: row.live_on,
            frequency: row.disbursement_frequency,
            minimum_monthly_fee: row.minimum_monthly_fee,
            minimum_fee_mode: row.minimum_fee_mode,
            currency: row.currency,
            sign_currencies: row.sign_currencies,
            bank: BankDetails { name: row.name, iban: row.iban, bic: row.bic },
        }
    }
}
