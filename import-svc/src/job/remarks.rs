//! Warnings about a file as a whole, which can be given only once all of its rows have been seen.

use platform::{Result, input::quoted};

use super::pass::Findings;
use crate::{
    cell::survey::Survey,
    kind::Warning,
    options::{Effect, Options},
    row::Row,
    walk,
};

const MAX_VALUES_SHOWN: usize = 8;

/// A row that a warning is about.
struct Place {
    line: u32,
    text: String,
}

impl Place {
    fn of(row: Row) -> Self {
        Self { line: row.record.line, text: row.record.raw().to_owned() }
    }
}

/// A `keep` that has matched no row so far.
struct IdleKeep {
    /// Counts the options' `keep`s.
    index: usize,
    option: String,
    values_seen: Vec<String>,
}

pub struct Remarks {
    pub header_line: u32,
    hidden_rows: u64,
    first_hidden: Option<Place>,
    idle_keeps: Vec<IdleKeep>,
    total: Option<Place>,
}

impl Remarks {
    pub fn new(options: &Options) -> Self {
        let keeps = options.filters.iter().filter(|filter| filter.effect == Effect::Keep);
        let idle_keeps = (keeps.map(ToString::to_string).enumerate())
            .map(|(index, option)| IdleKeep { index, option, values_seen: Vec::new() })
            .collect();
        Self { header_line: 0, hidden_rows: 0, first_hidden: None, idle_keeps, total: None }
    }

    #[inline]
    pub fn see(&mut self, row: Row) {
        if row.record.is_hidden {
            self.hidden_rows += 1;
            self.first_hidden.get_or_insert_with(|| Place::of(row));
        }
        if !self.idle_keeps.is_empty() {
            self.idle_keeps.retain_mut(|keep| keep.stays_idle(row));
        }
    }

    pub fn see_total(&mut self, row: Row) {
        self.total = Some(Place::of(row));
    }

    pub fn warn(self, survey: &Survey, findings: &mut Findings) -> Result<()> {
        let problems = &mut findings.problems;
        if let Some(Place { line, text }) = self.first_hidden {
            let detail = match self.hidden_rows {
                1 => "1 hidden or filtered row was read like the others".to_owned(),
                count => format!("{count} hidden or filtered rows were read like the others"),
            } + ". To leave rows out, delete them, or skip them with keep.<header>=<values>";
            problems.warn(line, &text, &Warning { code: "hidden_rows", detail })?;
        }
        for IdleKeep { option, values_seen, .. } in self.idle_keeps {
            if findings.rows > 0 {
                let seen = values_seen.join(", ");
                let detail = format!("{option} matches no row. That column has {seen}");
                let warning = Warning { code: "keep_matches_nothing", detail };
                problems.warn(self.header_line, &findings.header, &warning)?;
            }
        }
        if let Some(Place { line, text }) = self.total {
            problems.warn(line, &text, &walk::check_total(survey, line)?)?;
        }
        Ok(())
    }
}

impl IdleKeep {
    fn stays_idle(&mut self, row: Row) -> bool {
        let Some((filter, cell)) = row.filters(Effect::Keep).nth(self.index) else { return false };
        if self.values_seen.len() < MAX_VALUES_SHOWN && !self.values_seen.contains(&quoted(cell)) {
            self.values_seen.push(quoted(cell));
        }
        !filter.matches(cell)
    }
}
