//! The options that say how to read a file, by the names that they have in a query or a profile.

use std::collections::BTreeMap;

use crate::imports::ImportOptions;

impl ImportOptions {
    /// Those that are set, such as `column.amount` and `timezone`. It leaves out `profile`, and the
    /// options that say what to do with the rows.
    pub fn named(&self) -> BTreeMap<String, String> {
        let mut copy = self.clone();
        let mut named = BTreeMap::new();
        for (name, value) in copy.single_values() {
            named.extend(value.take().map(|value| (name.to_owned(), value)));
        }
        for (prefix, values) in copy.keyed_values() {
            named.extend(
                values.iter().map(|(key, value)| (format!("{prefix}.{key}"), value.clone())),
            );
        }
        named
    }

    /// Undoes `named` for one option. False if there is none of that name.
    pub fn set_named(&mut self, name: &str, value: String) -> bool {
        if let Some((prefix, key)) = name.split_once('.') {
            let found = self.keyed_values().into_iter().find(|(known, _)| *known == prefix);
            return found.map(|(_, values)| values.insert(key.to_owned(), value)).is_some();
        }
        let found = self.single_values().into_iter().find(|(known, _)| *known == name);
        found.map(|(_, place)| place.replace(value)).is_some()
    }

    fn single_values(&mut self) -> [(&'static str, &mut Option<String>); 10] {
        [
            ("encoding", &mut self.encoding),
            ("date_order", &mut self.date_order),
            ("decimal", &mut self.decimal),
            ("currency", &mut self.currency),
            ("merchant", &mut self.merchant),
            ("ignore", &mut self.ignore),
            ("ids", &mut self.ids),
            ("lines", &mut self.lines),
            ("negative", &mut self.negative),
            ("timezone", &mut self.timezone),
        ]
    }

    fn keyed_values(&mut self) -> [(&'static str, &mut BTreeMap<String, String>); 4] {
        [
            ("column", &mut self.column),
            ("keep", &mut self.keep),
            ("chargeback", &mut self.chargeback),
            ("review", &mut self.review),
        ]
    }
}
