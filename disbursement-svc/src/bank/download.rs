//! Handing a file out. From then on, the bank may have it.

use std::time::Duration;

use futures::Stream;
use platform::{Error, Result, audit::Entry, identity::Caller};
use serde_json::json;
use tokio::time::{Instant, sleep};
use uuid::Uuid;

use super::{
    Bank, Change, Rejection,
    file::{self, Format, Status},
    file_approval, restore, warnings,
};

const WAIT_FOR_LEDGER: Duration = Duration::from_secs(20);
const POLL_EVERY: Duration = Duration::from_millis(50);

/// The download is on record before its first byte leaves. `confirmed` is a person's word that the
/// file is to go out although its merchants have changed.
pub async fn download(
    bank: &Bank,
    caller: &Caller,
    id: Uuid,
    format: Format,
    confirmed: bool,
) -> Result<impl Stream<Item = Result<Vec<u8>>> + use<>> {
    // An approval is never taken back, so this need not be under the lock.
    file_approval::check_approved(&file::store::get(&bank.pool, id).await?)?;
    until_posted(bank, id).await?;
    let mut change = Change::begin(bank, caller).await?;
    let file = file::store::get(&mut *change.db, id).await?;
    match file.status {
        Status::Cancelled | Status::Rejected => return Err(Rejection::FileCancelled(id).into()),
        Status::Sent => restore::check(&mut change.db).await?,
        Status::Paid | Status::Preview => {}
    }
    file.request.as_ref().ok_or(Rejection::NoContent(id))?;
    let is_intact = file::store::is_intact(&mut change.db, id, format).await?;
    if !is_intact.ok_or(Rejection::NoCsv(id))? {
        return Err(Rejection::FileDamaged(id).into());
    }
    if file.downloaded_at.is_none()
        && let Some(warning) = warnings::changed_since(&mut change.db, id).await?
    {
        let what = format!("{} ({})", warning.detail, warning.merchant_references.join(", "));
        if !confirmed {
            return Err(Rejection::FileOutdated(what).into());
        }
        change.audit("bank_file.downloaded_outdated", id, what);
    }
    file::store::note_download(&mut change.db, id).await?;
    let form = if format == Format::Xml { "xml" } else { "csv" };
    let entry = Entry::new("bank_file.downloaded", id).detail(file.describe());
    change.record(entry.after(&json!({"format": form, "digest": file.digest})));
    change.commit().await?;

    // A query for each chunk, so that a slow reader holds no connection.
    let start = (bank.pool.clone(), 0_i32);
    Ok(futures::stream::try_unfold(start, move |(pool, position)| async move {
        let data = file::store::chunk(&pool, id, format, position).await?;
        Ok::<_, Error>(data.map(|data| (data, (pool, position + 1))))
    }))
}

/// If this database is then lost, the ledger still knows what went out.
async fn until_posted(bank: &Bank, id: Uuid) -> Result<()> {
    let deadline = Instant::now() + WAIT_FOR_LEDGER;
    while !file::store::is_posted(&bank.pool, id).await? {
        if Instant::now() > deadline {
            return Err(Rejection::NotPosted(id).into());
        }
        sleep(POLL_EVERY).await;
    }
    Ok(())
}
