//! The SQL for the restore guard.

use platform::Result;
use sqlx::PgConnection;

/// Deleting the guard's row counts too, which is how to tell Remit of a restore of files or disks.
pub async fn is_unconfirmed(db: &mut PgConnection) -> Result<bool> {
    Ok(sqlx::query_scalar(
        "select not exists (
             select from restore_guard
             where written_by = xmin and table_id = tableoid
               and cluster_id = (pg_control_system()).system_identifier)",
    )
    .fetch_one(db)
    .await?)
}

pub async fn confirm(db: &mut PgConnection) -> Result<()> {
    sqlx::query(
        "insert into restore_guard (table_id) values ('restore_guard'::regclass)
         on conflict (only_row) do update
         set table_id = excluded.table_id, cluster_id = default, written_by = default",
    )
    .execute(db)
    .await?;
    Ok(())
}
