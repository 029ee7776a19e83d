//! What a request would change, as its approver is shown it.

use jiff::civil::Date;
pub use proto::common::ApprovalChange as Change;
use serde::Serialize;
use serde_json::{Map, Value, json};
use sha2::{Digest, Sha256};

use super::Kind;
use crate::{identity::Role, input};

#[derive(Debug, Clone)]
pub struct Proposal {
    /// Such as `merchant.update`.
    pub action: &'static str,
    /// It waits if `REMIT_APPROVALS` has any of these.
    pub kinds: Vec<Kind>,
    /// The role that the approver needs. It need not be one that the requester has.
    pub role: Role,
    pub subject: String,
    /// One line, which goes into the audit log and to webhooks. So it has no whole account number.
    pub summary: String,
    pub changes: Vec<Change>,
    /// What is not shown as a change, and must be the same on approval all the same.
    pub basis: Value,
    /// The day that it would count for in the books.
    pub day: Date,
    /// The request's idempotency key, if it has one.
    pub request_key: Option<String>,
    /// Its approval outdates other requests of the same kind for the same subject. They would
    /// otherwise hold good again if the subject came back to what it was.
    pub outdates_rivals: bool,
}

impl Proposal {
    pub fn new(action: &'static str, kind: Kind, role: Role, subject: impl ToString) -> Self {
        Self {
            action,
            kinds: vec![kind],
            role,
            subject: subject.to_string(),
            summary: String::new(),
            changes: Vec::new(),
            basis: Value::Null,
            day: input::today(),
            request_key: None,
            outdates_rivals: false,
        }
    }

    pub(super) fn digest(&self) -> Vec<u8> {
        let covered = json!([self.action, self.role, self.changes, self.basis]);
        Sha256::digest(covered.to_string()).to_vec()
    }
}

/// A value that was not there before.
pub fn change(record: &str, field: &str, after: impl ToString) -> Change {
    Change {
        record: record.to_owned(),
        field: field.to_owned(),
        before: None,
        after: Some(after.to_string()),
    }
}

/// The fields in which two JSON objects differ. `None` stands for a record that does not exist.
pub fn differences<T: Serialize>(
    record: &str,
    before: Option<&T>,
    after: Option<&T>,
) -> Vec<Change> {
    let (before, after) = (fields(before), fields(after));
    let removed = before.keys().filter(|field| !after.contains_key(*field));
    let compared = after.keys().chain(removed).map(|field| Change {
        record: record.to_owned(),
        field: field.clone(),
        before: before.get(field).and_then(as_text),
        after: after.get(field).and_then(as_text),
    });
    compared.filter(|change| change.before != change.after).collect()
}

fn fields(record: Option<&impl Serialize>) -> Map<String, Value> {
    match json!(record) {
        Value::Object(fields) => fields,
        _ => Map::new(),
    }
}

fn as_text(value: &Value) -> Option<String> {
    match value {
        Value::Null => None,
        Value::String(text) => Some(text.clone()).filter(|text| !text.is_empty()),
        other => Some(other.to_string()),
    }
}
