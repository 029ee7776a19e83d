//! Which column of a header holds each field.

use platform::input::quoted;

use crate::{
    kind::{Column, Holds, Kind},
    options::Options,
};

/// A date, a time and a zone.
const MAX_DATE_PARTS: usize = 3;

#[derive(Debug, Clone, Default)]
pub struct Mapping {
    /// Where each of the kind's fields is, if the file has it.
    pub positions: Vec<Option<usize>>,
    /// For each field, the columns that go on from its own: a date's time and zone.
    pub continuations: Vec<Vec<usize>>,
    /// Where the column of each of the options' filters is.
    pub filters: Vec<usize>,
    /// Needed fields that no column holds.
    pub missing: Vec<&'static str>,
    /// Options that name a column which the file lacks.
    pub unmet: Vec<String>,
    /// A field that two columns claim.
    pub repeated: Option<&'static str>,
}

impl Mapping {
    pub fn new(options: &Options, names: &[String]) -> Self {
        let mut keys: Vec<String> = names.iter().map(|name| Column::key(name)).collect();
        let mut mapping = Self::default();
        for filter in &options.filters {
            match find(&filter.header, &keys).first() {
                Some(&position) => mapping.filters.push(position),
                None => {
                    mapping.unmet.push(format!("{} ({})", quoted(&filter.header), filter.name()))
                }
            }
        }
        let columns = options.kind.columns();
        let named: Vec<Option<Vec<usize>>> =
            columns.iter().map(|column| mapping.named_by_option(options, column, &keys)).collect();
        // A column that an option gives to one field, or ignores, is not found by its name.
        for (position, key) in keys.iter_mut().enumerate() {
            if options.ignores(key) || named.iter().flatten().any(|all| all.contains(&position)) {
                key.clear();
            }
        }
        for (column, named) in columns.iter().zip(named) {
            let found = named.unwrap_or_else(|| mapping.by_own_name(options, column, &keys));
            mapping.positions.push(found.first().copied());
            mapping.continuations.push(found.into_iter().skip(1).collect());
        }
        // One name alone is a title, or stands beside one that is misspelt.
        let is_update = options.kind == Kind::Merchants && options.update;
        let mut fields = columns.iter().zip(&mapping.positions);
        if is_update && !fields.any(|(column, at)| at.is_some() && !column.is_needed(options)) {
            mapping.missing.push("one to change");
        }
        mapping
    }

    pub fn fits(&self) -> bool {
        self.missing.is_empty() && self.unmet.is_empty()
    }

    /// The columns that a field or a filter reads.
    pub fn read_positions(&self) -> impl Iterator<Item = usize> {
        let fields = self.positions.iter().flatten().chain(self.continuations.iter().flatten());
        fields.chain(&self.filters).copied()
    }

    /// None where no option speaks of the field. `a|b` is whichever of the two the file has.
    fn named_by_option(
        &mut self,
        options: &Options,
        column: &Column,
        keys: &[String],
    ) -> Option<Vec<usize>> {
        let named = options.columns.get(column.name)?;
        if named.is_empty() {
            self.missing.extend(column.is_needed(options).then_some(column.name));
            return Some(Vec::new());
        }
        for choice in [named.as_str()].into_iter().chain(named.split('|')) {
            let whole = find(choice, keys);
            if let Some(&position) = whole.first() {
                self.note_repeats(column, &whole);
                return Some(vec![position]);
            }
            if column.holds == Holds::Dates
                && let Some(parts) = date_parts(choice, keys)
            {
                return Some(parts);
            }
        }
        self.unmet.push(format!("{} (column.{})", quoted(named), column.name));
        Some(Vec::new())
    }

    fn by_own_name(&mut self, options: &Options, column: &Column, keys: &[String]) -> Vec<usize> {
        if !column.is_read(options) {
            return Vec::new();
        }
        let mut found: Vec<usize> =
            (0..keys.len()).filter(|at| column.is_named(&keys[*at])).collect();
        self.note_repeats(column, &found);
        if found.is_empty() && column.is_needed(options) {
            self.missing.push(column.name);
        }
        found.truncate(1);
        found
    }

    fn note_repeats(&mut self, column: &Column, found: &[usize]) {
        if found.len() > 1 {
            self.repeated = self.repeated.or(Some(column.name));
        }
    }
}

fn find(header: &str, keys: &[String]) -> Vec<usize> {
    let key = Column::key(header);
    (0..keys.len()).filter(|at| !key.is_empty() && keys[*at] == key).collect()
}

/// Reads `Date,Time`. Also `Date+Time`, whose plus a query turns into a space.
fn date_parts(headers: &str, keys: &[String]) -> Option<Vec<usize>> {
    [',', '+', ' '].into_iter().find_map(|separator| {
        let parts = headers.split(separator).map(|header| find(header, keys).first().copied());
        parts.collect::<Option<Vec<usize>>>().filter(|parts| parts.len() <= MAX_DATE_PARTS)
    })
}
