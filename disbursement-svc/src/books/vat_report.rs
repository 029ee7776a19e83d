//! Net and VAT by month, rate and category, with reverse charge by VAT id.

mod store;

use jiff::civil::Date;
use platform::{Result, error::Refusal, input::DateRange, page::Page};
use proto::disbursement::{VatReport, VatRow};
use rules::calendar;
use sqlx::PgPool;

use super::reports;
use crate::database::minor_units;

/// A row's month, and the text by which it is sorted within that month.
type Place = (Date, String);

/// The months that all three leave, by their first days.
pub fn months(
    year: Option<i32>,
    from: Option<&str>,
    to: Option<&str>,
) -> Result<DateRange, Refusal> {
    let year = reports::period(year, None)?;
    let from = from.map(|month| reports::month("from", month)).transpose()?;
    let to = to.map(|month| reports::month("to", month)).transpose()?;
    if from.zip(to).is_some_and(|(from, to)| from > to) {
        return Err(Refusal::invalid("invalid_range", "from is a later month than to"));
    }
    Ok(DateRange {
        from: from.map_or(year.from, |from| from.max(year.from)),
        to: to.map_or(year.to, |to| to.min(year.to)),
    })
}

pub async fn list(pool: &PgPool, months: DateRange, page: Page<Place>) -> Result<VatReport> {
    let mut rows = Vec::new();
    for month in store::months_with_data(pool, months).await? {
        let after = match &page.after {
            Some((reached, _)) if month < *reached => continue,
            Some((reached, place)) if month == *reached => place.as_str(),
            _ => "",
        };
        rows.extend(store::rows(pool, month, after, page.fetch()).await?);
        if rows.len() > page.limit {
            break;
        }
    }
    let next_cursor = page.finish(&mut rows, |row| (*row.month, row.place.clone()));
    let show = |row: store::Row| VatRow {
        month: calendar::month_name(*row.month),
        currency: row.currency.to_string(),
        vat_category: row.vat_category,
        vat_rate: row.vat_rate.normalize().to_string(),
        vat_id: row.vat_id,
        net: row.currency.format(minor_units(row.net)),
        vat: row.currency.format(minor_units(row.vat)),
        closed: row.closed,
    };
    Ok(VatReport { data: rows.into_iter().map(show).collect(), next_cursor })
}
