//! Makes a cursor carry its list's filters, so that it can be given alone.
//!
//! A service's cursor says only where a page ended. The filters follow it, as an encoded query.

use base64::{Engine, engine::general_purpose::URL_SAFE_NO_PAD};
use url::form_urlencoded;

use crate::Problem;

/// No service's cursor holds it, and a URL takes it as it is.
const SEPARATOR: char = '~';

pub(super) fn add_filters(cursor: &mut String, filters: &[(String, String)]) {
    if !filters.is_empty() {
        let query = form_urlencoded::Serializer::new(String::new()).extend_pairs(filters).finish();
        cursor.push(SEPARATOR);
        URL_SAFE_NO_PAD.encode_string(query, cursor);
    }
}

/// Moves the filters from the query's cursor back into the query. One that it has already stays.
pub(super) fn restore_filters(query: &mut Vec<(String, String)>) -> Result<(), Problem> {
    let Some((_, cursor)) = query.iter_mut().find(|(name, _)| name == "cursor") else {
        return Ok(());
    };
    let Some((position, encoded)) = cursor.split_once(SEPARATOR) else { return Ok(()) };
    let carried = URL_SAFE_NO_PAD.decode(encoded).ok().filter(|_| !position.is_empty());
    let carried = carried.ok_or_else(|| {
        Problem::invalid("invalid_cursor", "cursor is not a next_cursor of this list")
    })?;
    cursor.truncate(position.len());
    let mut filters: Vec<_> = form_urlencoded::parse(&carried).into_owned().collect();
    filters.retain(|(name, _)| query.iter().all(|(given, _)| given != name));
    query.extend(filters);
    Ok(())
}
