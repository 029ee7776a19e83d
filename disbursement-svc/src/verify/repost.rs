//! Brings the ledger and the disbursements together again after one of them was restored.

use platform::{Result, audit, identity::Caller};
use proto::disbursement::Reposted;

use super::ledger::{Comparison, Disagreement};
use crate::{app::App, bank::recover};

pub async fn repost(app: &App, caller: &Caller) -> Result<Reposted> {
    let mut reposted = Reposted::default();
    let mut comparison = Comparison::start(app).await?;
    // One commit for all, since a payment that was delivered before its disbursement would be
    // refused for lack of funds.
    let mut transaction = app.pool.begin().await?;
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
            let again = "update postings set posted_at = null, refusal = null where key = any($1)";
            let queued = sqlx::query(again).bind(to_send).execute(&mut *transaction).await?;
            reposted.postings += queued.rows_affected();
        }
        if !to_recover.is_empty() {
            reposted.recovered += recover::replay(app, caller, &to_recover).await?;
        }
    }
    let Reposted { postings, recovered } = reposted;
    let detail = format!("{postings} postings queued again, {recovered} recovered from the ledger");
    audit::record(&mut transaction, caller, "postings.reposted", "ledger", &detail).await?;
    transaction.commit().await?;
    app.outbox.wake();
    Ok(reposted)
}
