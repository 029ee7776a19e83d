//! Compares the postings that this database has queued with those that the ledger has booked.
//!
//! The two cannot be read in one snapshot, and need not be. A posting is committed here before it
//! is sent, so each page of the ledger is read before our rows for it. It is marked as posted only
//! once it is booked, so one that seems to be missing is asked for again after our row was read.

use std::collections::{BTreeMap, HashMap, HashSet};

use platform::Result;
use proto::{
    common::Empty,
    payment::{self, PostingKeys, PostingList},
};
use rules::matching::names::merchant_code;
use tonic::Streaming;

use super::{
    Journal,
    store::{self, Queued},
};
use crate::locks::{self, Lock};

/// The most keys that the ledger looks up at once.
const PAGE: usize = 1000;
const AFTER_EVERY_KEY: &str = "\u{10FFFF}";

#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
pub enum Disagreement {
    #[error("is in the ledger and unknown to the disbursements")]
    OnlyInLedger,
    #[error("is in the ledger with other amounts")]
    Differs,
    #[error("was posted, and is missing from the ledger")]
    Lost,
    #[error("was refused by the ledger ({0})")]
    Refused(String),
}

fn disagreement(ours: Queued, booked: Option<&payment::Posting>) -> Option<Disagreement> {
    match booked {
        Some(booked) if !agree(booked, &ours.message) => Some(Disagreement::Differs),
        None if ours.posted => Some(Disagreement::Lost),
        _ => ours.refusal.map(Disagreement::Refused),
    }
}

/// Walks both sides in key order, a page at a time.
pub struct Comparison<'a> {
    journal: &'a Journal,
    /// None once it has ended.
    ledger: Option<Streaming<PostingList>>,
    /// What is left of the ledger's latest page.
    booked: BTreeMap<String, payment::Posting>,
    /// The last key that is dealt with.
    after: String,
    /// How many of our postings that is.
    pub compared: usize,
}

impl<'a> Comparison<'a> {
    pub async fn start(journal: &'a Journal) -> Result<Self> {
        let ledger = Some(journal.ledger().stream_postings(Empty {}).await?.into_inner());
        Ok(Self { journal, ledger, booked: BTreeMap::new(), after: String::new(), compared: 0 })
    }

    /// The keys that disagree in the next stretch, which may be none.
    pub async fn next(&mut self) -> Result<Option<Vec<(String, Disagreement)>>> {
        if self.after == AFTER_EVERY_KEY {
            return Ok(None);
        }
        self.read_ledger().await?;
        let page_end = self.booked.keys().next_back().map_or(AFTER_EVERY_KEY, String::as_str);
        let ours =
            store::by_key_range(&self.journal.pool, &self.after, page_end, PAGE as i64).await?;
        // Where our rows fill a page first, the rest of the ledger's waits for the next stretch.
        self.after = ours.get(PAGE - 1).map_or(page_end, |last| &last.message.key).to_owned();
        self.compared += ours.len();

        let is_absent = |row: &&Queued| row.posted && !self.booked.contains_key(&row.message.key);
        let absent = ours.iter().filter(is_absent).map(|row| row.message.key.clone()).collect();
        let mut booked_since = find(self.journal, absent).await?;
        let mut found = Vec::new();
        for row in ours {
            let key = row.message.key.clone();
            let booked = self.booked.remove(&key).or_else(|| booked_since.remove(&key));
            found
                .extend(disagreement(row, booked.as_ref()).map(|disagreement| (key, disagreement)));
        }
        let unknown = self.booked.extract_if(..=self.after.clone(), |_, _| true);
        found.extend(unknown.map(|(key, _)| (key, Disagreement::OnlyInLedger)));
        Ok(Some(found))
    }

    async fn read_ledger(&mut self) -> Result<()> {
        while self.booked.is_empty() {
            let Some(ledger) = &mut self.ledger else { break };
            match ledger.message().await? {
                Some(page) => self.booked = by_key(page),
                None => self.ledger = None,
            }
        }
        Ok(())
    }
}

/// Those of at most 1000 keys that the ledger has booked.
pub async fn find(
    journal: &Journal,
    keys: Vec<String>,
) -> Result<HashMap<String, payment::Posting>> {
    if keys.is_empty() {
        return Ok(HashMap::new());
    }
    Ok(by_key(journal.ledger().find_postings(PostingKeys { keys }).await?.into_inner()))
}

fn by_key<Map: FromIterator<(String, payment::Posting)>>(list: PostingList) -> Map {
    list.postings.into_iter().map(|posting| (posting.key.clone(), posting)).collect()
}

/// Whether two postings move the same money. The ledger may hold one from before categories.
pub fn agree(booked: &payment::Posting, ours: &payment::Posting) -> bool {
    booked.currency == ours.currency && by_account(booked) == by_account(ours)
}

fn by_account(posting: &payment::Posting) -> BTreeMap<&str, i128> {
    let mut changes = BTreeMap::new();
    for leg in &posting.legs {
        *changes.entry(leg.account_id.as_str()).or_default() += i128::from(leg.change);
    }
    changes.retain(|_, change| *change != 0);
    changes
}

/// Signs that one of the two databases is older than the other.
#[derive(Default)]
pub struct Drift {
    /// The codes of the merchants for whom the ledger has booked something that this database has not.
    pub ledger_ahead: HashSet<String>,
    /// The ledger has lost postings that it once booked.
    pub ledger_behind: bool,
}

/// Looking up only the payments about to be made would not do: when days are run again after a
/// restore, an order that was paid under one reference can turn up under another.
pub async fn drift(journal: &Journal) -> Result<Drift> {
    let mut drift = Drift::default();
    if tallies_agree(journal).await? {
        return Ok(drift);
    }
    let mut comparison = Comparison::start(journal).await?;
    while let Some(found) = comparison.next().await? {
        for (key, disagreement) in found {
            match disagreement {
                Disagreement::OnlyInLedger | Disagreement::Differs => {
                    let code = key.split_once(':').map(|(_, id)| merchant_code(id).to_owned());
                    drift.ledger_ahead.extend(code);
                }
                Disagreement::Lost => drift.ledger_behind = true,
                Disagreement::Refused(_) => {}
            }
        }
    }
    Ok(drift)
}

/// Whether the ledger has booked exactly the postings that are marked as posted here. Each tally is
/// committed with what it counts, so a restore of any kind takes it back too.
async fn tallies_agree(journal: &Journal) -> Result<bool> {
    let ours = store::tally(&journal.pool).await?;
    if ours == Some(ledger_tally(journal).await?) {
        return Ok(true);
    }
    // A batch may be booked and not yet marked, so look again between two batches.
    let mut pause = journal.pool.begin().await?;
    locks::shared(&mut pause, Lock::Delivery).await?;
    let agree = store::tally(&mut *pause).await? == Some(ledger_tally(journal).await?);
    pause.rollback().await?;
    journal.wake();
    Ok(agree)
}

async fn ledger_tally(journal: &Journal) -> Result<payment::PostingTally> {
    Ok(journal.ledger().get_posting_tally(Empty {}).await?.into_inner())
}
