//! Takes a status report (pain.002).

use bank_formats::{BatchStatus, PaymentStatus, Status, StatusReport};
use platform::{Result, input::quoted};
use rules::matching::{Report, ReportedPayment, ReportedStatus};
use serde_json::json;
use sha2::{Digest, Sha256};

use super::{Tally, store};
use crate::bank::{Change, matching};

pub async fn take(change: &mut Change<'_>, sent: &StatusReport, tally: &mut Tally) -> Result<()> {
    let batches = batches(sent);
    let fingerprint = fingerprint(&batches);
    let was_applied = store::is_applied(&mut change.db, &fingerprint).await?;
    tally.count(usize::from(was_applied.is_none()), usize::from(was_applied.is_some()));
    if was_applied == Some(true) {
        return Ok(());
    }
    let mut unknown = Vec::new();
    for batch in &batches {
        unknown.extend(matching::take_report(change, batch).await?);
    }
    for id in &unknown {
        let detail = format!("the report names {}, which is no file or payment here", quoted(id));
        tally.warn("unknown_payment", detail);
    }
    store::save_report(&mut change.db, &fingerprint, unknown.is_empty()).await
}

/// A report with no batches answers its whole file.
fn batches(sent: &StatusReport) -> Vec<Report> {
    let of_file = status(&sent.status);
    let payment = |payment: &PaymentStatus| ReportedPayment {
        ids: ids(payment.end_to_end_id.iter().chain(&payment.instruction_id)),
        status: status(&payment.status),
    };
    let report = |batch: &BatchStatus| Report {
        file_ids: ids([&batch.batch_id, &sent.file_id]),
        status: status(&batch.status).under(&of_file),
        payments: batch.payments.iter().map(payment).collect(),
    };
    if sent.batches.is_empty() {
        return vec![report(&BatchStatus::default())];
    }
    sent.batches.iter().map(report).collect()
}

fn ids<'a>(written: impl IntoIterator<Item = &'a String>) -> Vec<String> {
    written.into_iter().filter(|id| !id.is_empty()).map(|id| id.to_ascii_uppercase()).collect()
}

fn status(sent: &Status) -> ReportedStatus {
    ReportedStatus {
        code: sent.code.to_ascii_uppercase(),
        reason_codes: ids(&sent.reasons),
        reason: sent.reason_in_words(),
    }
}

fn fingerprint(batches: &[Report]) -> [u8; 32] {
    let mut hash = Sha256::new();
    let mut add = |ids: &[String], status: &ReportedStatus| {
        hash.update(json!([ids, status.code, status.reason_codes]).to_string());
    };
    for batch in batches {
        add(&batch.file_ids, &batch.status);
        batch.payments.iter().for_each(|payment| add(&payment.ids, &payment.status));
    }
    hash.finalize().into()
}
