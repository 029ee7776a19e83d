//! The audit log: who did what, with the values before and after.

use prost::Message;
use proto::common::{AuditEntry, AuditEntryList, AuditLogRequest};
use serde::Deserialize;
use serde_json::{Map, Value};

use super::prelude::*;
use crate::api::audit_log;

const PAGE: &str = "/console/audit";
const OPERATION: &str = "list_audit_log";

pub fn routes() -> Vec<Route> {
    vec![get(PAGE, list), get("/console/audit.csv", download)]
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Filter {
    actor: String,
    action: String,
    subject: String,
    from: String,
    to: String,
}

impl Filter {
    fn request(&self) -> AuditLogRequest {
        AuditLogRequest {
            actor: given(&self.actor),
            action: given(&self.action),
            subject: given(&self.subject),
            from: given(&self.from),
            to: given(&self.to),
            ..AuditLogRequest::default()
        }
    }
}

#[derive(Template)]
#[template(path = "audit.html")]
struct LogPage<'a> {
    context: &'a Context,
    filter: Filter,
    log: AuditEntryList,
}

/// One field of an entry's values.
struct Change {
    field: String,
    before: String,
    after: String,
}

/// The fields that differ. For a new or a removed record, that is all that have a value.
fn changes(entry: &AuditEntry) -> Vec<Change> {
    let object = |json| serde_json::from_str::<Map<String, Value>>(json).unwrap_or_default();
    let (before, after) = (object(entry.before()), object(entry.after()));
    let mut fields: Vec<&String> = before.keys().chain(after.keys()).collect();
    fields.sort();
    fields.dedup();
    let change = |field: &String| Change {
        field: field.clone(),
        before: shown(before.get(field)),
        after: shown(after.get(field)),
    };
    fields.into_iter().map(change).filter(|change| change.before != change.after).collect()
}

fn shown(value: Option<&Value>) -> String {
    match value {
        None | Some(Value::Null) => String::new(),
        Some(Value::String(text)) => text.clone(),
        Some(Value::Bool(flag)) => if *flag { "yes" } else { "no" }.to_owned(),
        Some(Value::Array(items)) => {
            items.iter().map(|item| shown(Some(item))).collect::<Vec<_>>().join(", ")
        }
        Some(other) => other.to_string(),
    }
}

/// The log, with only one filter set.
fn only(filter: &str, value: &str) -> String {
    link::with_query(PAGE, &[(filter, value)])
}

async fn list(context: Context) -> Page {
    let filter: Filter = context.query()?;
    let request = AuditLogRequest {
        limit: PAGE_ROWS,
        cursor: context.cursor(),
        newest_first: Some(true),
        ..filter.request()
    };
    let session = context.permit(OPERATION).await?;
    let log = context.listing(audit_log::page(&session, request).await)?;
    context.show(LogPage { context: &context, filter, log })
}

async fn download(context: Context) -> Page {
    let request = context.query::<Filter>()?.request().encode_to_vec();
    audit_log::list()?.csv(context.permit(OPERATION).await?, request, "audit-log.csv").await
}
