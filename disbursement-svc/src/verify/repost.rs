//! Brings the ledger and the disbursements together again after one of them was restored.

use platform::{Result, audit, identity::Caller};
use proto::disbursement::Reposted;

use crate::{
    bank::{Bank, recover},
    journal::{
        self,
        comparison::{Comparison, Disagreement},
        lock::{self, ClosedThrough},
    },
    locks::{self, Lock},
};

pub async fn repost(bank: &Bank, caller: &Caller) -> Result<Reposted> {
    let mut reposted = Reposted::default();
    let mut comparison = Comparison::start(&bank.journal).await?;
    // One commit for all, since a payment that was delivered before its disbursement would be
    // refused for lack of funds.
    let mut transaction = bank.pool.begin().await?;
    while let Some(found) = comparison.next().await? {
        let (mut to_send, mut to_recover) = (Vec::new(), Vec::new());
        for (key, disagreement) in &found {
            match disagreement {
                Disagreement::Lost | Disagreement::Refused(_) => to_send.push(key.as_str()),
                Disagreement::OnlyInLedger => to_recover.extend(recover::disbursement_of(key)),
                // Only a person can tell which side is right.
                Disagreement::Differs => {}
            }
        }
        if !to_send.is_empty() {
            reposted.postings += journal::store::send_again(&mut transaction, &to_send).await?;
        }
        if !to_recover.is_empty() {
            reposted.recovered += recover::replay(bank, caller, &to_recover).await?;
        }
    }
    let closed = lock::store::closed_through(&mut *transaction).await?;
    if ClosedThrough::in_ledger(&bank.journal).await? < closed {
        // It takes its turn behind the postings, which so return to their own months.
        locks::exclusive(&mut transaction, Lock::Periods).await?;
        lock::store::enqueue(&mut transaction, false).await?;
    }
    let Reposted { postings, recovered } = reposted;
    let detail = format!("{postings} postings queued again, {recovered} recovered from the ledger");
    audit::record(&mut transaction, caller, "postings.reposted", "ledger", &detail).await?;
    transaction.commit().await?;
    bank.journal.wake();
    Ok(reposted)
}
