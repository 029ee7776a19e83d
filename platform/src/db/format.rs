//! The format of stored data, and which formats this program can work with.
//!
//! A release changes the data only in ways that the release before can live with. So replicas one
//! format apart work side by side, and an upgrade by one format can be rolled back.

use std::time::Duration;

use sqlx::{PgConnection, PgPool};

use crate::{Error, Result};

/// The format that this program's migrations leave, as stored in `data_format`.
pub const FORMAT: i32 = 2;
const NEWEST_USABLE: i32 = FORMAT + 1;
const CHECK_EVERY: Duration = Duration::from_secs(1);

/// None where the database is empty or of format 1, which had no number.
async fn stored(connection: &mut PgConnection) -> sqlx::Result<Option<i32>> {
    let exists = sqlx::query_scalar::<_, bool>("select to_regclass('data_format') is not null");
    if !exists.fetch_one(&mut *connection).await? {
        return Ok(None);
    }
    sqlx::query_scalar("select format from data_format").fetch_optional(connection).await
}

fn too_new(format: i32) -> Error {
    Error::internal(format!(
        "the database is in format {format}, which is too new: this version of Remit writes \
         format {FORMAT} and works with nothing past {NEWEST_USABLE}. Run a newer version, or \
         restore a backup from before the upgrade"
    ))
}

/// Refuses data that is too new. Otherwise says whether a later release has migrated it.
pub(super) async fn is_ahead(connection: &mut PgConnection) -> Result<bool> {
    match stored(connection).await? {
        Some(format) if format > NEWEST_USABLE => Err(too_new(format)),
        Some(format) => Ok(format > FORMAT),
        None => Ok(false),
    }
}

/// Returns once another replica has migrated the data to a format that is too new.
pub(crate) async fn until_too_new(pool: &PgPool) -> Error {
    loop {
        tokio::time::sleep(CHECK_EVERY).await;
        // A database that does not answer is the health check's concern.
        if let Ok(mut connection) = pool.acquire().await
            && let Ok(Some(format)) = stored(&mut connection).await
            && format > NEWEST_USABLE
        {
            return too_new(format);
        }
    }
}
