//! The restore guard. A backup does not know what was paid after it, so no file goes out of a
//! restored database until an admin has confirmed that those payments are accounted for.

mod store;

use platform::{Result, identity::Caller};
use proto::disbursement::RestoreConfirmation;
use sqlx::PgConnection;
pub use store::is_unconfirmed;

use super::{Bank, Change, Rejection, entries, matching};

pub(super) async fn check(db: &mut PgConnection) -> Result<()> {
    if is_unconfirmed(db).await? {
        return Err(Rejection::Restored.into());
    }
    Ok(())
}

pub(super) async fn confirm(bank: &Bank, caller: &Caller) -> Result<RestoreConfirmation> {
    let mut change = Change::begin(bank, caller).await?;
    matching::match_open_entries(&mut change).await?;
    let restored = is_unconfirmed(&mut change.db).await?;
    let unmatched_debits = entries::store::count_unmatched_debits(&mut change.db).await?;
    if restored {
        store::confirm(&mut change.db).await?;
        let detail = format!("{unmatched_debits} debits are unmatched");
        change.audit("restore.confirmed", "disbursements", detail);
    }
    change.commit().await?;
    Ok(RestoreConfirmation { restored, unmatched_debits })
}
