//! The `import_resolutions` table.

use platform::Result;
use sqlx::PgConnection;
use uuid::Uuid;

/// For a file of rejected rows: the latest import under the same header that rejected as many.
pub async fn resolve_rejected_rows(transaction: &mut PgConnection, later: Uuid) -> Result<()> {
    let query = sqlx::query(
        "insert into import_resolutions (import_id, mended_by)
         select earlier.id, later.id
         from unresolved_imports join imports earlier using (id), imports later
         where later.id = $1 and earlier.sequence < later.sequence and earlier.kind = later.kind
           and earlier.header = later.header and earlier.rejected = later.rows
         order by earlier.sequence desc limit 1
         on conflict do nothing",
    );
    query.bind(later).execute(transaction).await?;
    Ok(())
}

/// For a whole file that is sent again. It is known by bringing back the rows that got in before,
/// or by its name where none did.
pub async fn resolve_same_file(transaction: &mut PgConnection, later: Uuid) -> Result<()> {
    let query = sqlx::query(
        "insert into import_resolutions (import_id, mended_by)
         select earlier.id, later.id
         from unresolved_imports join imports earlier using (id), imports later
         where later.id = $1 and earlier.sequence < later.sequence and earlier.kind = later.kind
           and (earlier.status = 'failed' or earlier.rows = later.rows)
           and case when earlier.accepted + earlier.duplicates > 0
                    then later.duplicates >= earlier.accepted + earlier.duplicates
                    else earlier.options ->> 'filename' = later.options ->> 'filename' end
         on conflict do nothing",
    );
    query.bind(later).execute(transaction).await?;
    Ok(())
}

/// False if it was not waiting.
pub async fn dismiss(transaction: &mut PgConnection, id: Uuid) -> Result<bool> {
    let query = sqlx::query(
        "insert into import_resolutions (import_id) select id from unresolved_imports where id = $1
         on conflict do nothing",
    );
    Ok(query.bind(id).execute(transaction).await?.rows_affected() == 1)
}
