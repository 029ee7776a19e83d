//! The SQL that finds which ids are stored.

use platform::Result;
use sqlx::PgExecutor;

use super::Record;

pub async fn owners(
    database: impl PgExecutor<'_>,
    record: Record,
    keys: &[String],
) -> Result<Vec<(String, i32)>> {
    // The subquery hides how many keys there are, so that each is looked up in the index.
    let query = sqlx::query_as(match record {
        Record::Order => {
            "select key, merchant_id from orders where key = any(array(select unnest($1)))"
        }
        Record::Refund => {
            "select key, merchant_id from refunds where key = any(array(select unnest($1)))"
        }
        Record::Adjustment => {
            "select key, merchant_id from adjustments
             where origin = 'entered' and key = any(array(select unnest($1)))"
        }
    });
    Ok(query.bind(keys).fetch_all(database).await?)
}
