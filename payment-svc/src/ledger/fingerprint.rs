//! The two hashes that make a request safe to send again. Both are stored, so what goes into one
//! must never change: every earlier request id would be forgotten, or taken for other content.

use sha2::{Digest, Sha256};
use uuid::Uuid;

use super::{Kind, Movement, Posting};

/// The id of the transaction that books the posting with this key.
pub fn posting_id(key: &str) -> Uuid {
    owned_id("route", Kind::Posting.as_str(), key)
}

/// A transaction's id follows from its request id and that id's owner.
pub(super) fn transaction_id(movement: &Movement) -> Uuid {
    let Movement { kind, request_id, sender, recipient, .. } = movement;
    match kind {
        Kind::Transfer | Kind::Conversion | Kind::Withdrawal | Kind::Pending => {
            owned_id("account", sender.as_str(), request_id)
        }
        Kind::Deposit | Kind::Capture | Kind::Release => {
            owned_id("account", recipient.as_str(), request_id)
        }
        Kind::Reversal | Kind::Posting | Kind::Journal | Kind::Expiry => {
            owned_id("route", kind.as_str(), request_id)
        }
    }
}

fn owned_id(realm: &str, owner: &str, request_id: &str) -> Uuid {
    Hash::default().with(realm).with(owner).with(request_id).finish()
}

/// Equal for requests that ask for the same thing, whoever sends them.
pub(super) fn of_movement(movement: &Movement) -> Uuid {
    let mut hash = Hash::starting(movement)
        .with(movement.sender.as_str())
        .with(movement.recipient.as_str())
        .with(movement.amount.to_be_bytes())
        .with(&movement.message)
        .with(movement.settles.unwrap_or_default());
    if let Some(seconds) = movement.expires_in {
        hash = hash.with(seconds.to_be_bytes());
    }
    hash.finish()
}

/// Over what each account gains or loses, and nothing else. So a posting is the same one when it
/// comes again in other words, or with an account's leg split by category.
pub(super) fn of_posting(movement: &Movement, posting: &Posting) -> Uuid {
    let mut hash = Hash::starting(movement);
    for (account, change) in posting.changes() {
        hash = hash.with(account.as_str()).with(change.to_be_bytes());
    }
    hash.finish()
}

/// Over all that the admin wrote.
pub(super) fn of_journal_entry(movement: &Movement, posting: &Posting) -> Uuid {
    let date = posting.effective_date.map(|date| date.to_string()).unwrap_or_default();
    let mut hash = Hash::starting(movement).with(&movement.message).with(date);
    for leg in posting.legs() {
        hash = hash.with(leg.account.as_str()).with(&leg.category).with(leg.change.to_be_bytes());
    }
    hash.finish()
}

/// A name-based UUID (version 8, from SHA-256).
#[derive(Default)]
struct Hash(Sha256);

impl Hash {
    fn starting(movement: &Movement) -> Self {
        Self::default().with(movement.kind.as_str()).with(movement.currency.code())
    }

    /// Each part has its length before it, so that no two lists of parts read the same.
    fn with(self, part: impl AsRef<[u8]>) -> Self {
        let part = part.as_ref();
        Self(self.0.chain_update((part.len() as u32).to_be_bytes()).chain_update(part))
    }

    fn finish(self) -> Uuid {
        let digest = self.0.finalize();
        uuid::Builder::from_custom_bytes(std::array::from_fn(|i| digest[i])).into_uuid()
    }
}
