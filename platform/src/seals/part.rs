//! Divides a table's columns into the parts that are hashed together.

use super::table::{EVERY_ROW, Rows, Table};

/// The part that a table's writer hashes, where it does.
pub(super) const WRITERS_PART: i32 = 1;

/// A row of `sealed_parts`.
#[derive(Debug, Clone, sqlx::FromRow)]
pub(super) struct Part {
    pub number: i32,
    pub label: String,
    pub columns: Vec<String>,
    pub hashed: String,
    pub named: String,
    pub condition: String,
    pub may_change: bool,
}

impl Part {
    /// A later release may come to update a column that was fixed when its part was made.
    pub fn may_change_in(&self, table: &Table) -> bool {
        self.may_change || self.columns.iter().any(|column| table.lets_change(column))
    }

    pub fn is_hashed_by_writer_of(&self, table: &Table) -> bool {
        table.is_hashed_by_writer() && self.number == WRITERS_PART
    }

    pub fn has_condition(&self) -> bool {
        self.condition != EVERY_ROW
    }
}

#[derive(Debug, sqlx::FromRow)]
pub(super) struct Column {
    pub name: String,
    /// SQL for its value, in a type whose binary form is the same in every Postgres.
    pub hashed: String,
    /// SQL for its value in a record's name.
    pub named: String,
    /// Its place in the primary key.
    pub key_position: Option<i32>,
}

/// The parts for those of a table's columns that are in none yet.
pub(super) fn missing_parts(table: &Table, columns: &[Column], stored: &[Part]) -> Vec<Part> {
    let is_covered = |column: &Column| stored.iter().any(|it| it.columns.contains(&column.name));
    let mut uncovered: Vec<&Column> = (columns.iter())
        .filter(|column| !is_covered(column) && table.reason_to_leave_out(&column.name).is_none())
        .collect();
    let mut take = |names: &str| {
        let mut taken = listed(columns, names);
        taken.retain(|column| uncovered.iter().any(|other| other.name == column.name));
        uncovered.retain(|column| !taken.iter().any(|other| other.name == column.name));
        taken
    };

    let may_change = table.rows == Rows::Changing;
    let mut groups = vec![
        (table.label, take(table.hashed_by_writer), may_change),
        ("", take(table.changing), true),
    ];
    for &(label, names) in table.aspects {
        groups.push((label, take(names), true));
    }
    groups.push((table.label, uncovered, may_change));
    groups.retain(|(_, own, _)| !own.is_empty());

    let key = primary_key(columns);
    let name = match table.named_by {
        "" => key.clone(),
        names => listed(columns, names),
    };
    let named = name.iter().map(|column| column.named.as_str()).collect::<Vec<_>>().join(", ");
    let first_number = stored.iter().map(|part| part.number).max().unwrap_or(0) + 1;
    let part = |(number, (label, own, may_change)): (i32, (&str, Vec<&Column>, bool))| {
        // With the key in every part, two rows cannot swap their values unnoticed.
        let mut hashed: Vec<&str> = Vec::new();
        for column in own.iter().chain(&key) {
            if !hashed.contains(&column.hashed.as_str()) {
                hashed.push(&column.hashed);
            }
        }
        Part {
            number,
            label: label.to_owned(),
            columns: own.iter().map(|column| column.name.clone()).collect(),
            hashed: hashed.join(", "),
            named: format!("replace(concat_ws('/', {named}), chr(10), ' ')"),
            condition: table.condition.to_owned(),
            may_change,
        }
    };
    (first_number..).zip(groups).map(part).collect()
}

/// In the order of `names`.
fn listed<'a>(columns: &'a [Column], names: &str) -> Vec<&'a Column> {
    let find = |name| columns.iter().find(|column| column.name == name);
    names.split_whitespace().filter_map(find).collect()
}

/// The first column stands in where there is none.
fn primary_key(columns: &[Column]) -> Vec<&Column> {
    let mut key: Vec<_> = columns.iter().filter(|column| column.key_position.is_some()).collect();
    key.sort_by_key(|column| column.key_position);
    if key.is_empty() {
        key.extend(columns.first());
    }
    key
}
