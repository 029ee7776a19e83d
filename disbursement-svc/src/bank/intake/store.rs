//! The SQL that remembers which files and status reports were taken.

use platform::{Error, Result};
use prost::Message;
use proto::disbursement::BankIntakeResponse;
use sqlx::PgConnection;

pub async fn answer(db: &mut PgConnection, import_id: &str) -> Result<Option<BankIntakeResponse>> {
    let query = sqlx::query_scalar("select answer from bank_imports where import_id = $1");
    let stored: Option<Vec<u8>> = query.bind(import_id).fetch_optional(db).await?;
    stored.map(|bytes| Message::decode(bytes.as_slice()).map_err(Error::internal)).transpose()
}

pub async fn save_answer(
    db: &mut PgConnection,
    import_id: &str,
    answer: &BankIntakeResponse,
) -> Result<()> {
    let query = sqlx::query("insert into bank_imports (import_id, answer) values ($1, $2)");
    query.bind(import_id).bind(answer.encode_to_vec()).execute(db).await?;
    Ok(())
}

/// None for a report that is new.
pub async fn is_applied(db: &mut PgConnection, fingerprint: &[u8]) -> Result<Option<bool>> {
    let query = sqlx::query_scalar("select is_applied from bank_reports where fingerprint = $1");
    Ok(query.bind(fingerprint).fetch_optional(db).await?)
}

pub async fn save_report(
    db: &mut PgConnection,
    fingerprint: &[u8],
    is_applied: bool,
) -> Result<()> {
    let query = sqlx::query(
        "insert into bank_reports (fingerprint, is_applied) values ($1, $2)
         on conflict (fingerprint) do update set is_applied = $2",
    );
    query.bind(fingerprint).bind(is_applied).execute(db).await?;
    Ok(())
}
