//! How a service declares a table. Lists of columns are separated by spaces.

/// A table, and how Remit itself changes it. Columns that are not named are sealed too.
#[derive(Debug, Clone, Copy)]
pub struct Table {
    pub name: &'static str,
    pub(super) rows: Rows,
    pub(super) label: &'static str,
    pub(super) changing: &'static str,
    pub(super) aspects: &'static [Aspect],
    pub(super) named_by: &'static str,
    pub(super) hashed_by_writer: &'static str,
    pub(super) condition: &'static str,
    pub(super) faults: Option<&'static str>,
    unsealed_columns: &'static str,
    reason: &'static str,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Rows {
    Fixed,
    Changing,
    LeftOut,
}

/// What verify calls some columns that change, and those columns.
pub(super) type Aspect = (&'static str, &'static str);

pub(super) const EVERY_ROW: &str = "true";

impl Table {
    const fn new(name: &'static str, rows: Rows) -> Self {
        Self {
            name,
            rows,
            label: "",
            changing: "",
            aspects: &[],
            named_by: "",
            hashed_by_writer: "",
            condition: EVERY_ROW,
            faults: None,
            unsealed_columns: "",
            reason: "",
        }
    }

    /// Remit adds rows and never deletes one. It updates only the columns given to `changing`.
    pub const fn fixed(name: &'static str) -> Self {
        Self::new(name, Rows::Fixed)
    }

    /// Remit may update or delete any row.
    pub const fn editable(name: &'static str) -> Self {
        Self::new(name, Rows::Changing)
    }

    /// Not sealed, since it decides nothing or since verify recomputes it from what is sealed.
    pub const fn left_out(name: &'static str, reason: &'static str) -> Self {
        Self { reason, ..Self::new(name, Rows::LeftOut) }
    }

    /// The columns of a fixed table that Remit updates.
    pub const fn changing(self, columns: &'static str) -> Self {
        Self { changing: columns, ..self }
    }

    pub const fn leaving_out(self, columns: &'static str, reason: &'static str) -> Self {
        Self { unsealed_columns: columns, reason, ..self }
    }

    /// Columns that Remit updates, in groups that verify tells apart.
    pub const fn with_aspects(self, aspects: &'static [Aspect]) -> Self {
        Self { aspects, ..self }
    }

    /// What verify calls the columns that are in no such group.
    pub const fn rest_called(self, label: &'static str) -> Self {
        Self { label, ..self }
    }

    /// The columns by which verify names a record, where the primary key would tell people little.
    pub const fn named_by(self, columns: &'static str) -> Self {
        Self { named_by: columns, ..self }
    }

    /// For a table that is written too fast for a trigger: every insert comes with the `Records`
    /// of these columns, in this order. Once released, the list never changes.
    pub const fn hashed_by_writer(self, columns: &'static str) -> Self {
        Self { hashed_by_writer: columns, ..self }
    }

    /// A row is sealed from when it meets this SQL condition, which it then does for good.
    pub const fn once(self, condition: &'static str) -> Self {
        Self { condition, ..self }
    }

    /// For a table that is left out: SQL that selects one line of text for each row at fault.
    pub const fn checked_by(self, faults: &'static str) -> Self {
        Self { faults: Some(faults), ..self }
    }

    pub fn is_sealed(&self) -> bool {
        self.rows != Rows::LeftOut
    }

    pub fn is_hashed_by_writer(&self) -> bool {
        !self.hashed_by_writer.is_empty()
    }

    /// None if the column is sealed.
    pub fn reason_to_leave_out(&self, column: &str) -> Option<&'static str> {
        (!self.is_sealed() || lists(self.unsealed_columns, column)).then_some(self.reason)
    }

    /// Every column that this declaration names.
    pub fn named_columns(&self) -> Vec<&'static str> {
        let own = [self.changing, self.named_by, self.hashed_by_writer, self.unsealed_columns];
        let of_aspects = self.aspects.iter().map(|(_, columns)| *columns);
        own.into_iter().chain(of_aspects).flat_map(str::split_whitespace).collect()
    }

    pub(super) fn lets_change(&self, column: &str) -> bool {
        self.rows == Rows::Changing
            || lists(self.changing, column)
            || self.aspects.iter().any(|(_, columns)| lists(columns, column))
    }
}

fn lists(columns: &str, column: &str) -> bool {
    columns.split_whitespace().any(|listed| listed == column)
}
