//! An import that failed or rejected rows waits for a person, until a later one mends it or
//! somebody dismisses it.

mod store;

use platform::{Result, audit, identity::Caller};
use sqlx::{PgConnection, PgPool};

use super::Import;

/// Resolves the earlier imports whose rows this one brings again. What it rejects itself is then
/// waiting under its own name.
pub async fn note_mended(transaction: &mut PgConnection, completed: &Import) -> Result<()> {
    if completed.options.dry_run() {
        return Ok(());
    }
    if completed.layout.is_of_rejected_rows {
        store::resolve_rejected_rows(transaction, completed.id).await
    } else {
        store::resolve_same_file(transaction, completed.id).await
    }
}

pub async fn dismiss(pool: &PgPool, caller: &Caller, import: &Import) -> Result<()> {
    let mut transaction = pool.begin().await?;
    if store::dismiss(&mut transaction, import.id).await? {
        let detail = match &import.error {
            Some(error) => format!("it failed: {error}"),
            None => format!("{} of its {} rows were rejected", import.rejected, import.rows),
        };
        let id = import.id.to_string();
        audit::record(&mut transaction, caller, "import.dismissed", &id, &detail).await?;
    }
    Ok(transaction.commit().await?)
}
