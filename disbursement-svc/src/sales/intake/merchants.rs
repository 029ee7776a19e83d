//! Stores a file of merchants.

use foldhash::{HashMap, HashSet};
use platform::{Error, Result};
use proto::disbursement::MerchantRow;
use sqlx::PgConnection;
use tokio::task::block_in_place;

use super::{
    Header,
    held::{self, HeldMerchant},
    sorter::Sorted,
    spool::{self, BatchSize},
    tally::{Tally, Verdict},
};
use crate::{
    merchants::{
        self, Audited, Merchant, draft, proposal,
        store::{self, Change},
        terms::{self, Terms},
    },
    rejection::Rejection,
    sales::Outcome,
    spellings,
};

/// The caller holds `Lock::Files` and `Lock::Contracts`, so no merchant is added meanwhile.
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
    while let Some(rows) = spool::next_batch::<MerchantRow>(&mut merge, BatchSize::SMALL)? {
        let keys: Vec<String> = rows.iter().filter_map(|row| terms::key(&row.reference)).collect();
        let mut batch = Batch {
            header,
            stored: merchants::by_keys(&mut *transaction, &keys).await?,
            settled: &mut settled,
            changed: HashMap::default(),
            changes: Vec::new(),
            audited: Audited::default(),
            held: Vec::new(),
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
        store::save(transaction, &batch.changes, Some(intake_id)).await?;
        batch.audited.record(transaction, &header.actor).await?;
        held::hold_merchants(transaction, header, intake_id, batch.held, &mut outcomes).await?;
        let mut outcomes = outcomes.into_iter();
        block_in_place(|| outcomes.try_for_each(|(line, outcome)| tally.count(line, outcome)))?;
    }
    block_in_place(|| tally.finish())
}

struct Batch<'a> {
    header: &'a Header,
    /// By the key of the reference as the file has it.
    stored: HashMap<String, Merchant>,
    /// In an update, the keys that an earlier line has settled, and that no later one may change.
    settled: &'a mut HashSet<String>,
    /// The terms that earlier lines of the batch give, by key.
    changed: HashMap<String, Terms>,
    changes: Vec<Change>,
    audited: Audited,
    held: Vec<HeldMerchant>,
}

impl Batch<'_> {
    async fn take(&mut self, transaction: &mut PgConnection, row: MerchantRow) -> Result<Outcome> {
        let written_key = terms::key(&row.reference).unwrap_or_default();
        let stored = self.stored.get(&written_key);
        let key = stored.map_or_else(|| spellings::composed(&written_key), |it| it.key.clone());
        let changed = self.changed.get(&key);
        let known = changed.or(stored.map(|merchant| &merchant.terms));
        let terms = draft::apply(&row, known, self.header.default_currency)?;
        let outcome = match known {
            Some(known) if *known == terms => Outcome::Duplicate,
            Some(known) if !self.header.update || self.settled.contains(&key) => {
                return Err(conflict(known, &terms, self.header.update).into());
            }
            _ => {
                let actor = &self.header.actor;
                let audited = merchants::authorize(transaction, actor, stored, &terms).await?;
                self.changed.insert(key.clone(), terms.clone());
                let before = stored.map(|merchant| &merchant.terms);
                if self.header.approvals.first_required(&proposal::kinds(before, &terms)).is_some()
                {
                    self.held.push(HeldMerchant { row, before: before.cloned(), after: terms });
                } else {
                    self.audited.push(audited);
                    self.changes.push(Change { terms, line: Some(row.line.cast_signed()) });
                }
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
