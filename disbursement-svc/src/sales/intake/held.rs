//! The rows of a file that need a second person. The rest of the file is stored at once. These
//! wait together, as one request for each batch, and the file's report says so of each.

use foldhash::HashSet;
use platform::{
    Error, Result,
    approvals::{Gate, Kind, Proposal},
    audit,
    error::Refusal,
    identity::Role,
    input,
};
use prost::Message;
use proto::disbursement::{AdjustmentRow, AdjustmentRows, MerchantRow, MerchantRows};
use serde_json::json;
use sqlx::{Connection, PgConnection, PgPool};

use super::Header;
use crate::{
    asked::{Asked, HeldRows},
    database, ids,
    locks::{self, Lock},
    merchants::{
        self, draft, proposal,
        store::Change,
        terms::{self, Terms},
    },
    sales::{Outcome, adjustments},
};

/// A row of merchants that passed its checks.
pub struct HeldMerchant {
    pub row: MerchantRow,
    pub before: Option<Terms>,
    pub after: Terms,
}

/// Stores the request, and marks the rows' outcomes. `outcomes` has each line of the batch.
pub(super) async fn hold_merchants(
    transaction: &mut PgConnection,
    header: &Header,
    intake_id: i64,
    held: Vec<HeldMerchant>,
    outcomes: &mut [(u32, Result<Outcome, Refusal>)],
) -> Result<()> {
    if held.is_empty() {
        return Ok(());
    }
    let proposal = merchants_proposal(&header.import_id, &held);
    let lines: HashSet<u32> = held.iter().map(|one| one.row.line).collect();
    let rows = MerchantRows { rows: held.into_iter().map(|one| one.row).collect() };
    let asked = Asked::MerchantRows(held_rows(header, intake_id, &rows));
    let waiting = file(transaction, header, &asked, &proposal).await?;
    for (_, outcome) in outcomes.iter_mut().filter(|(line, _)| lines.contains(line)) {
        *outcome = Err(waiting.clone());
    }
    Ok(())
}

/// As `adjustments::take`, but the rows that pass wait.
pub(super) async fn hold_adjustments(
    transaction: &mut PgConnection,
    header: &Header,
    intake_id: i64,
    rows: &[AdjustmentRow],
) -> Result<Vec<Result<Outcome, Refusal>>> {
    let Header { actor, today, import_id, .. } = header;
    let mut trial = transaction.begin().await?;
    let outcomes =
        adjustments::take(&mut trial, rows, Some(intake_id), &actor.subject, *today).await?;
    let passed =
        rows.iter().zip(&outcomes).filter(|(_, outcome)| **outcome == Ok(Outcome::Accepted));
    // Once approved they stand alone, like those sent singly, and are no part of the import.
    let rows: Vec<_> = passed.map(|(row, _)| AdjustmentRow { line: 0, ..row.clone() }).collect();
    let proposal = adjustments_proposal(&mut trial, import_id, &rows).await?;
    trial.rollback().await?;
    if rows.is_empty() {
        return Ok(outcomes);
    }
    let asked = Asked::AdjustmentRows(held_rows(header, intake_id, &AdjustmentRows { rows }));
    let waiting = file(transaction, header, &asked, &proposal).await?;
    let mark =
        |outcome| if outcome == Ok(Outcome::Accepted) { Err(waiting.clone()) } else { outcome };
    Ok(outcomes.into_iter().map(mark).collect())
}

/// On approval.
pub async fn store_merchants(pool: &PgPool, gate: &Gate, held: &HeldRows) -> Result<()> {
    let MerchantRows { rows } = decode(held)?;
    let default_currency = input::currency("default_currency", &held.default_currency)?;
    let mut transaction = pool.begin().await?;
    locks::stop_orders(&mut transaction).await?;
    merchants::store::lock_all(&mut transaction).await?;
    let keys: Vec<String> = rows.iter().filter_map(|row| terms::key(&row.reference)).collect();
    let stored = merchants::by_keys(&mut *transaction, &keys).await?;

    let (mut all, mut changes, mut entries) = (Vec::new(), Vec::new(), Vec::new());
    for row in rows {
        let merchant = terms::key(&row.reference).and_then(|key| stored.get(&key));
        let before = merchant.map(|merchant| merchant.terms.clone());
        let after = draft::apply(&row, before.as_ref(), default_currency)?;
        entries
            .push(merchants::authorize(&mut transaction, gate.caller(), merchant, &after).await?);
        changes.push(Change { terms: after.clone(), line: Some(row.line.cast_signed()) });
        all.push(HeldMerchant { row, before, after });
    }
    merchants::store::save(&mut transaction, &changes, Some(held.intake_id)).await?;
    for audited in entries {
        audited.record(&mut transaction, gate.caller()).await?;
    }
    gate.commit(transaction, Some(merchants_proposal(&held.import_id, &all))).await
}

/// On approval.
pub async fn store_adjustments(pool: &PgPool, gate: &Gate, held: &HeldRows) -> Result<()> {
    let AdjustmentRows { rows } = decode(held)?;
    let caller = gate.caller();
    let mut transaction = database::begin_by_index(pool).await?;
    locks::shared(&mut transaction, Lock::Contracts).await?;
    locks::exclusive(&mut transaction, Lock::Corrections).await?;
    let outcomes =
        adjustments::take(&mut transaction, &rows, None, &caller.subject, held.today).await?;
    for (row, outcome) in rows.iter().zip(outcomes) {
        if outcome? == Outcome::Duplicate {
            let detail = format!("adjustment {} has been entered since", input::quoted(&row.id));
            return Err(Refusal::conflict("conflict", detail).into());
        }
    }
    let detail = format!("{} from a file", rows.len());
    audit::record(&mut transaction, caller, "adjustments.imported", &held.import_id, &detail)
        .await?;
    let proposal = adjustments_proposal(&mut transaction, &held.import_id, &rows).await?;
    gate.commit(transaction, Some(proposal)).await
}

fn merchants_proposal(import_id: &str, held: &[HeldMerchant]) -> Proposal {
    let kinds = held.iter().flat_map(|one| proposal::kinds(one.before.as_ref(), &one.after));
    let kinds: Vec<Kind> = kinds.collect();
    let role = if kinds.contains(&Kind::BankDetails) { Role::Admin } else { Role::Operator };
    let changes = held.iter().flat_map(|one| proposal::changes(one.before.as_ref(), &one.after));
    let before: Vec<_> = held.iter().map(|one| one.before.as_ref().map(Terms::values)).collect();
    Proposal {
        kinds,
        summary: format!("Add or change {} from a file", counted(held.len(), "merchant")),
        changes: changes.collect(),
        basis: json!(before),
        ..Proposal::new("merchants.import", Kind::BankDetails, role, import_id)
    }
}

/// Of rows that are stored in this transaction.
async fn adjustments_proposal(
    transaction: &mut PgConnection,
    import_id: &str,
    rows: &[AdjustmentRow],
) -> Result<Proposal> {
    let keys = ids::keys(rows.iter().map(|row| row.id.as_str()));
    let stored = adjustments::store::find_all(transaction, &keys).await?;
    let proposal =
        Proposal::new("adjustments.import", Kind::Adjustments, Role::Operator, import_id);
    Ok(Proposal {
        summary: format!("Enter {} from a file", counted(stored.len(), "adjustment")),
        changes: stored.iter().map(adjustments::proposal::as_one_change).collect(),
        day: stored.iter().map(|shown| shown.adjustment.day).min().unwrap_or(proposal.day),
        ..proposal
    })
}

/// Gives what the report says of each of the request's rows.
async fn file(
    transaction: &mut PgConnection,
    header: &Header,
    asked: &Asked,
    proposal: &Proposal,
) -> Result<Refusal> {
    let Header { approvals, actor, dry_run, .. } = header;
    let kind = approvals.first_required(&proposal.kinds);
    let kind = kind.ok_or_else(|| Error::internal("a row was held that needs no approval"))?;
    let detail = if *dry_run {
        "this row needs a second person, and would wait for approval".to_owned()
    } else {
        let id = approvals.file(transaction, actor, asked, kind, proposal).await?.id;
        format!("not stored yet: this row waits for a second person to approve request {id}")
    };
    Ok(Refusal::conflict("approval_needed", detail))
}

fn held_rows(header: &Header, intake_id: i64, rows: &impl Message) -> HeldRows {
    HeldRows {
        import_id: header.import_id.clone(),
        intake_id,
        default_currency: header.default_currency.to_string(),
        today: header.today,
        encoded: hex::encode(rows.encode_to_vec()),
    }
}

fn decode<Rows: Message + Default>(held: &HeldRows) -> Result<Rows> {
    let bytes = hex::decode(&held.encoded).map_err(Error::internal)?;
    Rows::decode(bytes.as_slice()).map_err(Error::internal)
}

fn counted(count: usize, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}
