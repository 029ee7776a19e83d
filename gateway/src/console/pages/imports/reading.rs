//! How a file was read, as a form in which that can be put right.

use std::collections::BTreeMap;

use proto::imports::{Import, ImportOptions, ImportProfile};
use serde::{Deserialize, Serialize};

use crate::console::pages::given;

pub type Fields = BTreeMap<String, String>;

/// The fields that come first, in this order. Any others follow by name.
const LEADING_FIELDS: [&str; 8] = [
    "id",
    "reference",
    "merchant_reference",
    "order_id",
    "created_at",
    "amount",
    "currency",
    "refunded",
];
/// What these options mean when they are not set. A drop-down has to show something.
const DEFAULTS: [(&str, &str); 3] = [("ids", "global"), ("lines", "each"), ("negative", "reject")];

/// What to do with the rows. An import does not say, so the address of its page carries it.
#[derive(Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Switches {
    pub update: bool,
    pub append: bool,
}

impl Switches {
    pub fn of(options: &ImportOptions) -> Self {
        Self { update: options.update(), append: options.append() }
    }
}

/// The options in force: a profile's, and those given beside it.
#[derive(Default)]
pub struct Reading {
    pub profile: String,
    pub switches: Switches,
    options: Fields,
}

impl Reading {
    /// For the upload form.
    pub fn asked(options: &ImportOptions) -> Self {
        let profile = options.profile().to_owned();
        Self { profile, switches: Switches::of(options), options: options.named() }
    }

    pub fn of(import: &Import, profiles: &[ImportProfile], switches: Switches) -> Self {
        let profile = profiles.iter().find(|profile| profile.name == import.profile());
        let mut options = profile.map(|profile| profile.options.clone()).unwrap_or_default();
        options.extend(import.options.clone());
        Self { profile: import.profile().to_owned(), switches, options }
    }

    pub fn value(&self, name: &str) -> String {
        let default = DEFAULTS.iter().find(|(option, _)| *option == name);
        let default = default.map_or("", |(_, value)| value);
        self.options.get(name).map_or(default, String::as_str).to_owned()
    }

    /// The header and the values of each `keep`.
    pub fn keeps(&self) -> Vec<(&str, &str)> {
        let set = self.options.iter().filter(|(_, values)| !values.is_empty());
        set.filter_map(|(name, values)| Some((name.strip_prefix("keep.")?, &**values))).collect()
    }

    /// Without the merchant, or another shop's file that fits the profile would be paid to it.
    pub fn into_profile(mut self, name: String) -> ImportProfile {
        self.options.remove("merchant");
        ImportProfile { name, options: self.options, ..Default::default() }
    }

    /// The options of a new dry run: those of `import`, and whatever `form` has changed.
    pub fn changed_by(&self, import: &Import, form: &Fields) -> ImportOptions {
        let typed = |name: &str| form.get(name).and_then(|value| given(value));
        let mut options = ImportOptions {
            kind: import.kind.clone(),
            filename: import.filename.clone(),
            profile: import.profile.clone(),
            update: typed("update").map(|_| true),
            append: typed("append").map(|_| true),
            ..Default::default()
        };
        let mut named = import.options.clone();
        if form.contains_key("profile") {
            // Another profile starts afresh, but the file's bytes are the same.
            options.profile = typed("profile");
            named.retain(|name, _| name == "encoding");
            named.extend(typed("merchant").map(|merchant| ("merchant".to_owned(), merchant)));
        } else {
            named.extend(self.changes(import, form));
        }
        for (name, value) in named {
            options.set_named(&name, value);
        }
        options
    }

    fn changes(&self, import: &Import, form: &Fields) -> Fields {
        let typed = |name: &str| form.get(name).and_then(|value| given(value));
        let is_changed = |name: &str, value: &str| match name.strip_prefix("column.") {
            // The columns of a file that failed are only suggestions.
            Some(_) if import.status == "failed" && !value.is_empty() => true,
            Some(field) => import.columns.get(field).is_some_and(|shown| shown != value),
            None => self.value(name) != value,
        };
        let mut changes = form.clone();
        changes.retain(|name, value| is_changed(name, value));
        if let Some((date, time)) = typed("column.created_at").zip(typed("time_column")) {
            changes.insert("column.created_at".to_owned(), format!("{date},{time}"));
        }
        if let Some((header, values)) = typed("keep_column").zip(typed("keep_values")) {
            changes.insert(format!("keep.{header}"), values);
        }
        changes
    }
}

/// One field's drop-down.
pub struct ColumnChoice {
    pub field: String,
    pub chosen: String,
    pub headers: Vec<String>,
}

pub fn column_choices(import: &Import) -> Vec<ColumnChoice> {
    let choice = |field: String| {
        let chosen = import.columns[&field].clone();
        let mut headers = import.header.clone();
        // A date and its time are two columns, and one choice.
        if !chosen.is_empty() && !headers.contains(&chosen) {
            headers.insert(0, chosen.clone());
        }
        ColumnChoice { field, chosen, headers }
    };
    in_order(import.columns.keys()).into_iter().map(choice).collect()
}

/// The fields that any of a dry run's first rows has.
pub fn preview_fields(import: &Import) -> Vec<String> {
    in_order(import.preview.iter().flat_map(|row| row.fields.keys()))
}

fn in_order<'a>(fields: impl Iterator<Item = &'a String>) -> Vec<String> {
    let rank = |field: &str| LEADING_FIELDS.iter().position(|leading| *leading == field);
    let mut fields: Vec<String> = fields.cloned().collect();
    fields.sort_by_key(|field| (rank(field).unwrap_or(usize::MAX), field.clone()));
    fields.dedup();
    fields
}
