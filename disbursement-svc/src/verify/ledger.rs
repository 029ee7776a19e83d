//! Compares the postings that this database has queued with those that the ledger has booked.
//!
//! The two cannot be read in one snapshot, and need not be. A posting is committed here before it
//! is sent, so each page of the ledger is read before our rows for it. It is marked as posted only
//! once it is booked, so one that seems to be missing is asked for again after our row was read.

use std::collections::{BTreeMap, HashMap, HashSet};

use platform::Result;
use proto::{
    common::{Check, Empty},
    payment::{self, PostingKeys, PostingList},
};
use tonic::Streaming;

use super::faults::Faults;
use crate::{app::App, outbox::Posting};

/// The most keys that the ledger looks up at once.
const PAGE: usize = 1000;
const AFTER_EVERY_KEY: &str = "\u{10FFFF}";
const MERCHANT_CODE_LENGTH: usize = 12;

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

#[derive(sqlx::FromRow)]
struct Ours {
    #[sqlx(flatten)]
    posting: Posting,
    merchant_reference: String,
    posted: bool,
    refusal: Option<String>,
}

impl Ours {
    fn against(self, booked: Option<&payment::Posting>) -> Option<Disagreement> {
        let ours = self.posting.into_message(&self.merchant_reference);
        match booked {
            Some(booked) if !agree(booked, &ours) => Some(Disagreement::Differs),
            None if self.posted => Some(Disagreement::Lost),
            _ => self.refusal.map(Disagreement::Refused),
        }
    }
}

/// Walks both sides in key order, a page at a time.
pub struct Comparison<'a> {
    app: &'a App,
    /// None once it has ended.
    ledger: Option<Streaming<PostingList>>,
    /// What is left of the ledger's latest page.
    booked: BTreeMap<String, payment::Posting>,
    /// The last key that is dealt with.
    after: String,
    compared: usize,
}

impl<'a> Comparison<'a> {
    pub async fn start(app: &'a App) -> Result<Self> {
        let ledger = Some(app.ledger().stream_postings(Empty {}).await?.into_inner());
        Ok(Self { app, ledger, booked: BTreeMap::new(), after: String::new(), compared: 0 })
    }

    /// The keys that disagree in the next stretch, which may be none.
    pub async fn next(&mut self) -> Result<Option<Vec<(String, Disagreement)>>> {
        if self.after == AFTER_EVERY_KEY {
            return Ok(None);
        }
        self.read_ledger().await?;
        let page_end = self.booked.keys().next_back().map_or(AFTER_EVERY_KEY, String::as_str);
        let ours = self.read_ours(page_end).await?;
        // Where our rows fill a page first, the rest of the ledger's waits for the next stretch.
        self.after = ours.get(PAGE - 1).map_or(page_end, |last| &last.posting.key).to_owned();
        self.compared += ours.len();

        let is_absent = |row: &&Ours| row.posted && !self.booked.contains_key(&row.posting.key);
        let absent = ours.iter().filter(is_absent).map(|row| row.posting.key.clone()).collect();
        let mut booked_since = find(self.app, absent).await?;
        let mut found = Vec::new();
        for row in ours {
            let key = row.posting.key.clone();
            let booked = self.booked.remove(&key).or_else(|| booked_since.remove(&key));
            found.extend(row.against(booked.as_ref()).map(|disagreement| (key, disagreement)));
        }
        let unknown = self.booked.extract_if(..=self.after.clone(), |_, _| true);
        found.extend(unknown.map(|(key, _)| (key, Disagreement::OnlyInLedger)));
        Ok(Some(found))
    }

    async fn read_ledger(&mut self) -> Result<()> {
        while let (true, Some(ledger)) = (self.booked.is_empty(), &mut self.ledger) {
            match ledger.message().await? {
                Some(page) => self.booked = by_key(page),
                None => self.ledger = None,
            }
        }
        Ok(())
    }

    async fn read_ours(&self, through: &str) -> Result<Vec<Ours>> {
        Ok(sqlx::query_as(
            "select key, merchant_id, currency, message, merchant, clearing, debt, revenue, bank,
                    posted_at is not null posted, refusal,
                    coalesce((select reference from merchants where id = merchant_id), '')
                        merchant_reference
             from postings where key > $1 and key <= $2 order by key limit $3",
        )
        .bind(&self.after)
        .bind(through)
        .bind(PAGE as i64)
        .persistent(false)
        .fetch_all(&self.app.pool)
        .await?)
    }
}

/// Those of at most 1000 keys that the ledger has booked.
pub async fn find(app: &App, keys: Vec<String>) -> Result<HashMap<String, payment::Posting>> {
    if keys.is_empty() {
        return Ok(HashMap::new());
    }
    Ok(by_key(app.ledger().find_postings(PostingKeys { keys }).await?.into_inner()))
}

fn by_key<Map: FromIterator<(String, payment::Posting)>>(list: PostingList) -> Map {
    list.postings.into_iter().map(|posting| (posting.key.clone(), posting)).collect()
}

/// Whether two postings move the same money.
pub fn agree(booked: &payment::Posting, ours: &payment::Posting) -> bool {
    booked.currency == ours.currency
        && booked.legs.len() == ours.legs.len()
        && ours.legs.iter().all(|leg| booked.legs.contains(leg))
}

pub(super) async fn check(app: &App) -> Result<Check> {
    let (mut comparison, mut faults) = (Comparison::start(app).await?, Faults::default());
    while let Some(found) = comparison.next().await? {
        for (key, disagreement) in found {
            faults.add(format!("posting {key} {disagreement}"));
        }
    }
    let holds = format!("{} postings are in the ledger or on their way", comparison.compared);
    Ok(faults.into_check("ledger_agrees_with_disbursements", &holds))
}

/// The codes of the merchants for whom the ledger has booked something that this database has not.
///
/// Looking up only the payments about to be made would not do: when days are run again after a
/// restore, an order that was paid under one reference can turn up under another.
pub async fn merchants_in_doubt(app: &App) -> Result<HashSet<String>> {
    let (mut comparison, mut codes) = (Comparison::start(app).await?, HashSet::new());
    while let Some(found) = comparison.next().await? {
        for (key, disagreement) in found {
            if let Disagreement::OnlyInLedger | Disagreement::Differs = disagreement {
                codes.extend(key.split_once(':').map(|(_, id)| merchant_code(id).to_owned()));
            }
        }
    }
    Ok(codes)
}

/// The start of a disbursement's reference, or of an end-to-end id, which names the merchant.
pub fn merchant_code(reference: &str) -> &str {
    reference.get(..MERCHANT_CODE_LENGTH).unwrap_or(reference)
}
