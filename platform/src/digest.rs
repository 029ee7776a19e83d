//! A short text that stands for the hash chains of all four databases, as they were when it was made.
//!
//! It is the number of each chain's latest seal, and then in hexadecimal: 2 bytes of each of those
//! seals, which only say which database has changed; 4 bytes that say whether the services still
//! have the same keys; and 16 bytes of a SHA-256 over it all, which are the proof.

use std::{fmt, str::FromStr};

use jiff::Timestamp;
use proto::common::{AuditDigest, ChainHead, Check, SealReport};
use sha2::{Digest as _, Sha256};

use crate::{
    error::Refusal,
    identity::{AUTH_SVC, DISBURSEMENT_SVC, IMPORT_SVC, PAYMENT_SVC},
};

/// The order of every array of four here.
pub const SERVICES: [&str; 4] = [AUTH_SVC, PAYMENT_SVC, DISBURSEMENT_SVC, IMPORT_SVC];

/// Stands in place of the seal of a service that the digest does not cover.
const NOT_COVERED: &str = "x";

/// None for a service that is not covered.
pub type Heads = [Option<ChainHead>; 4];

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Digest {
    pub seals: [Option<i64>; 4],
    hints: [[u8; 2]; 4],
    keys: [u8; 4],
    proof: [u8; 16],
}

/// `auth` for `auth-svc`.
pub fn database_of(service: &str) -> &str {
    service.trim_end_matches("-svc")
}

impl Digest {
    pub fn of(heads: &Heads) -> Self {
        Self::with_keys(heads, keys_of(heads))
    }

    fn with_keys(heads: &Heads, keys: [u8; 4]) -> Self {
        let mut proof = Sha256::new().chain_update(keys);
        for head in heads {
            let ChainHead { seal, hash, .. } = head.clone().unwrap_or_default();
            proof.update(format!("{seal}:{}.", hex::encode(hash)));
        }
        let hint = |head: &Option<ChainHead>| head.as_ref().map_or([0; 2], |it| start(&it.hash));
        Self {
            seals: heads.each_ref().map(|head| head.as_ref().map(|head| head.seal)),
            hints: heads.each_ref().map(hint),
            keys,
            proof: start(&proof.finalize()),
        }
    }

    pub fn to_wire(&self, created_at: Timestamp) -> AuditDigest {
        let covered = SERVICES.into_iter().zip(self.seals).filter(|(_, seal)| seal.is_some());
        AuditDigest {
            digest: self.to_string(),
            created_at: format!("{created_at:.0}"),
            services: covered.map(|(service, _)| service.to_owned()).collect(),
        }
    }

    /// `reports` are the services' answers when they were asked about this digest's `seals`.
    pub fn check(&self, reports: &[SealReport; 4]) -> Check {
        let heads = reports.each_ref().map(|report| report.head.clone());
        let now = Self::with_keys(&heads, self.keys);
        let has_same_keys = keys_of(&heads) == self.keys;

        let mut faults = Vec::new();
        for (index, report) in reports.iter().enumerate() {
            let Some(head) = &report.head else { continue };
            let database = database_of(SERVICES[index]);
            if head.hash.is_empty() || now.hints[index] != self.hints[index] {
                faults.push(format!(
                    "the chain of the {database} database is not the one that the digest was made \
                     of: it was rewritten, or restored to an earlier point"
                ));
                continue;
            }
            for check in report.checks.iter().filter(|check| !check.ok) {
                faults.push(format!("{} fails", check.name));
            }
            for record in &report.repairs {
                faults.push(format!("in {record} was repaired by hand since"));
            }
            for record in report.keyless_changes.iter().filter(|_| has_same_keys) {
                faults.push(format!(
                    "in {record} has a change that {} did not record",
                    SERVICES[index]
                ));
            }
        }
        if faults.is_empty() && now != *self {
            faults.push(
                "the chains do not give this digest: one was rewritten, or it is mistyped".into(),
            );
        }

        let ok = faults.is_empty();
        let detail = match (ok, has_same_keys) {
            (false, _) => faults.join("; "),
            (true, true) => {
                "nothing that the digest covers has changed, but by Remit's own work".into()
            }
            (true, false) => "the history that the digest covers is unchanged; the service secret \
                              is another now, so who recorded the later changes was not checked"
                .into(),
        };
        Check { name: "digest_still_holds".to_owned(), ok, detail }
    }
}

fn keys_of(heads: &Heads) -> [u8; 4] {
    let mut hash = Sha256::new();
    for head in heads.iter().flatten() {
        hash.update(&head.key_mark);
    }
    start(&hash.finalize())
}

/// The first bytes, with zeros for any that are lacking.
fn start<const N: usize>(bytes: &[u8]) -> [u8; N] {
    std::array::from_fn(|at| bytes.get(at).copied().unwrap_or_default())
}

impl fmt::Display for Digest {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        for seal in self.seals {
            match seal {
                Some(seal) => write!(f, "{seal}.")?,
                None => write!(f, "{NOT_COVERED}.")?,
            }
        }
        f.write_str(&hex::encode([self.hints.as_flattened(), &self.keys, &self.proof].concat()))
    }
}

impl FromStr for Digest {
    type Err = Refusal;

    fn from_str(text: &str) -> Result<Self, Refusal> {
        parse(text.trim()).ok_or_else(|| {
            let detail = "digest is not one that Remit made: copy the whole of it, which is four \
                          numbers and 56 hexadecimal digits with dots between them";
            Refusal::invalid("invalid_digest", detail)
        })
    }
}

fn parse(text: &str) -> Option<Digest> {
    let mut pieces = text.splitn(SERVICES.len() + 1, '.');
    let mut seals = [None; 4];
    for seal in &mut seals {
        *seal = match pieces.next()? {
            NOT_COVERED => None,
            number => Some(number.parse().ok()?),
        };
    }
    let bytes = hex::decode(pieces.next()?).ok()?;
    let (hints, rest) = bytes.split_first_chunk::<8>()?;
    let (keys, proof) = rest.split_first_chunk::<4>()?;
    let hints = std::array::from_fn(|index| start(&hints[2 * index..]));
    let digest = Digest { seals, hints, keys: *keys, proof: proof.try_into().ok()? };
    seals.iter().any(Option::is_some).then_some(digest)
}
