//! What is printed of an import that has ended.

use std::path::PathBuf;

use proto::imports::{Import, ImportTotal, PreviewRow};
use serde_json::{Value, json};

use super::{PROBLEMS, errors, finish, save_errors};
use crate::{
    output::{Format, Output, View, counted, grouped, note},
    session::{CommandResult, Outcome, Session},
};

const REJECTED_ROWS_SHOWN: u64 = 10;
const TOTALS: View = View::of::<ImportTotal>(
    "currency first_date last_date amount refunds chargebacks adjustments",
    "",
);
const FIRST_ROWS: View = View::plain(
    "line read_as id reference merchant_reference order_id kind created_at date live_on amount \
     currency refunded disbursement_frequency minimum_monthly_fee",
);

pub fn summary(import: &Import) -> String {
    let Import { rows, accepted, duplicates, rejected, skipped, ref kind, .. } = *import;
    let rows = counted(rows, "row");
    let duplicates = counted(duplicates, "duplicate");
    let accepted = grouped(accepted);
    let rejected = grouped(rejected);
    let counts =
        format!("{rows} of {kind}: {accepted} accepted, {duplicates}, {rejected} rejected");
    if skipped == 0 { counts } else { format!("{counts}, {} skipped", grouped(skipped)) }
}

pub async fn report(
    session: &mut Session,
    import: Import,
    save_in: Option<PathBuf>,
) -> CommandResult {
    let import = finish(&session.api, import).await?;
    let id = &import.id;
    if session.out.format == Format::Table {
        print_as_read(&mut session.out, &import)?;
        if import.rejected > 0 {
            let first = errors(id).with(json!({"limit": REJECTED_ROWS_SHOWN}));
            let first: Value = session.api.call(first).await?;
            session.out.line("")?;
            session.out.rows_of(&first, "data", &PROBLEMS)?;
        }
    } else {
        session.out.record(&import)?;
    }
    if import.warnings > 0 {
        note(format!("{}: remit imports warnings {id}", counted(import.warnings, "warning")));
    }
    if import.skipped > 0 {
        session.out.hint(format!("To see why rows were skipped: remit imports skipped {id}"));
    }
    if import.dry_run {
        session.out.hint(format!("Nothing was stored. To import it: remit imports confirm {id}"));
    }
    if import.rejected == 0 {
        return Ok(Outcome::Success);
    }
    match save_in {
        Some(path) => drop(save_errors(session, errors(id), path).await?),
        None => session.out.hint(format!("To mend them: remit imports errors {id} -o FILE")),
    }
    session.out.hint("Send them with the same options, and --append for orders without ids.");
    Ok(Outcome::RejectedRows)
}

fn print_as_read(out: &mut Output, import: &Import) -> anyhow::Result<()> {
    out.line(format!("{} (import {})", summary(import), import.id))?;
    if let Some(profile) = &import.profile {
        out.line(format!("Read by the profile {profile}"))?;
    }
    if !import.ignored_columns.is_empty() {
        out.line(format!("Columns not read: {}", import.ignored_columns.join(", ")))?;
    }
    // A collection's fields are keys and hashes, which no table has room for.
    if !import.preview.is_empty() && import.kind != "collections" {
        let rows: Vec<Value> = import.preview.iter().map(flattened).collect();
        out.line("")?;
        out.rows_of(&json!({"data": rows}), "data", &FIRST_ROWS)?;
    }
    if !import.totals.is_empty() {
        let totals: Vec<Value> = import.totals.iter().map(without_zeros).collect();
        out.line("")?;
        out.rows_of(&json!({"data": totals}), "data", &TOTALS)?;
    }
    Ok(())
}

fn flattened(row: &PreviewRow) -> Value {
    let mut cells = json!(row.fields);
    cells["line"] = row.line.to_string().into();
    cells["read_as"] = row.read_as.clone().into();
    cells
}

/// A table leaves out a column that is empty in every row.
fn without_zeros(total: &ImportTotal) -> Value {
    let is_zero = |amount: &str| amount.bytes().all(|byte| matches!(byte, b'0' | b'.'));
    let mut cells = json!(total);
    for field in ["amount", "refunds", "chargebacks", "adjustments"] {
        if cells[field].as_str().is_some_and(is_zero) {
            cells[field] = Value::Null;
        }
    }
    cells
}
