//! Unicode writes an accent as one character (NFC), or as a letter and a mark (NFD). Both name the
//! same record. A new id is stored in NFC, but older data may hold either form, or even both.

mod store;

use foldhash::{HashMap, HashSet};
use platform::Result;
use sqlx::PgExecutor;
use unicode_normalization::UnicodeNormalization;

/// Each kind has ids of its own.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Record {
    Order,
    Refund,
    Adjustment,
}

pub fn composed(text: &str) -> String {
    if text.is_ascii() { text.to_owned() } else { text.nfc().collect() }
}

/// The forms under which a text may be stored, the one to prefer first.
pub fn forms(text: &str) -> Vec<String> {
    let mut forms = vec![text.to_owned()];
    if !text.is_ascii() {
        forms.extend([composed(text), text.nfd().collect()]);
    }
    forms
}

/// Gives each id the form that it is stored under, or else the form that it will be stored under.
pub async fn respell(
    database: impl PgExecutor<'_>,
    record: Record,
    mut ids: Vec<&mut String>,
) -> Result<()> {
    // Postgres cannot be asked for a NUL. Such an id is refused later.
    ids.retain(|id| !id.is_ascii() && !id.contains('\0'));
    if ids.is_empty() {
        return Ok(());
    }
    let candidates: HashSet<String> = ids.iter().flat_map(|id| forms(id.trim())).collect();
    let stored = owners(database, record, &Vec::from_iter(candidates)).await?;
    for id in ids {
        let known = forms(id.trim()).into_iter().find(|form| stored.contains_key(form));
        *id = known.unwrap_or_else(|| composed(id));
    }
    Ok(())
}

/// The merchant of each key that is stored.
pub async fn owners(
    database: impl PgExecutor<'_>,
    record: Record,
    keys: &[String],
) -> Result<HashMap<String, i32>> {
    Ok(store::owners(database, record, keys).await?.into_iter().collect())
}
