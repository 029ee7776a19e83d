//! Lays the forecast out with days down and merchants across, one grid for each currency.

use std::collections::BTreeMap;

use money::Currency;
use proto::imports::ForecastRow;

use super::{
    chart::{Chart, Point},
    format::{self, Figure},
};

/// Days times merchants. A grid stops at the last whole day that fits.
pub const MAX_CELLS: usize = 25_000;

pub struct Grid {
    pub currency: Currency,
    /// In order of name.
    pub merchants: Vec<Column>,
    pub days: Vec<Day>,
    pub total: i128,
    pub collections: u64,
    /// The first day that did not fit. The totals leave out that day and those after it.
    pub continues_on: Option<String>,
}

pub struct Column {
    pub id: String,
    pub name: String,
    pub total: i128,
}

pub struct Day {
    pub date: String,
    /// Minor units for each merchant.
    pub cells: Vec<Option<i128>>,
    pub total: i128,
}

/// None if a row's currency or amount cannot be read.
pub fn grids(mut rows: Vec<ForecastRow>) -> Option<Vec<Grid>> {
    rows.sort_by(|a, b| (&a.currency, &a.day).cmp(&(&b.currency, &b.day)));
    rows.chunk_by(|a, b| a.currency == b.currency).map(Grid::new).collect()
}

impl Grid {
    /// `rows` are in one currency, in order of day.
    fn new(rows: &[ForecastRow]) -> Option<Self> {
        let names: BTreeMap<_, _> = rows.iter().map(|r| (&r.merchant_id, &r.merchant)).collect();
        let mut merchants: Vec<_> = names.into_iter().collect();
        merchants.sort_by_cached_key(|(_, name)| name.to_lowercase());
        let places: BTreeMap<_, _> =
            merchants.iter().enumerate().map(|(place, (id, _))| (*id, place)).collect();
        let column = |(id, name): (&String, &String)| Column {
            id: id.clone(),
            name: name.clone(),
            total: 0,
        };
        let mut grid = Self {
            currency: Currency::from_stored(&rows.first()?.currency).ok()?,
            merchants: merchants.into_iter().map(column).collect(),
            days: Vec::new(),
            total: 0,
            collections: 0,
            continues_on: None,
        };

        let mut days = rows.chunk_by(|a, b| a.day == b.day);
        for rows in days.by_ref().take((MAX_CELLS / places.len()).max(1)) {
            let mut day =
                Day { date: rows[0].day.clone(), cells: vec![None; places.len()], total: 0 };
            for row in rows {
                let (place, minor) = (places[&row.merchant_id], format::minor_units(&row.amount)?);
                *day.cells[place].get_or_insert(0) += minor;
                day.total += minor;
                grid.merchants[place].total += minor;
                grid.total += minor;
                grid.collections += row.count;
            }
            grid.days.push(day);
        }
        grid.continues_on = days.next().map(|rows| rows[0].day.clone());
        Some(grid)
    }

    pub fn figure(&self, minor: &i128) -> Figure {
        format::money(&self.currency.format(*minor), self.currency.code()).short()
    }

    pub fn chart(&self) -> Chart {
        let point = |day: &Day| Point {
            label: format::date_as(&day.date, "%-d %b"),
            name: format::weekday(&day.date),
            minor: day.total,
        };
        Chart::new("Due each day", self.currency, self.days.iter().map(point).collect())
    }
}
