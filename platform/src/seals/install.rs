//! Starts to seal the tables and columns that are not sealed yet. It follows the migrations.

use sqlx::{Connection, PgConnection};

use super::{
    Sealing, Table,
    part::missing_parts,
    store::{parts, triggers},
};
use crate::Result;

/// Where all is in place it locks no table, so a replica can start beside others that are busy.
pub(crate) async fn install(connection: &mut PgConnection, sealing: &Sealing) -> Result<()> {
    for table in sealing.tables() {
        if table.is_sealed() {
            let mut transaction = connection.begin().await?;
            install_table(&mut transaction, table).await?;
            transaction.commit().await?;
        }
    }
    Ok(())
}

async fn install_table(transaction: &mut PgConnection, table: &Table) -> Result<()> {
    parts::begin_install(transaction).await?;
    let columns = parts::columns(transaction, table).await?;
    if columns.is_empty() {
        // The service still starts, so that verify can report it.
        tracing::error!(table = table.name, "a sealed table is missing");
        return Ok(());
    }
    let mut all_parts = parts::of_table(transaction, table).await?;
    for part in missing_parts(table, &columns, &all_parts) {
        parts::add(transaction, table, &part).await?;
        all_parts.push(part);
    }
    triggers::ensure(transaction, table, &all_parts).await
}
