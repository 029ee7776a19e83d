//! Matching: loads what the bank names, lets `rules::matching` decide, and stores its findings.

mod findings;
mod known;
mod store;

use bank_formats::amounts_like;
use platform::{Result, approvals::Gate, identity::Caller};
use proto::disbursement::BankSuggestion;
use rules::matching::{Choice, Entry, Report, Suggestion, Unsettled, names::Name};
use uuid::Uuid;

use self::known::Wanted;
use super::{BATCH, Bank, Change, Rejection, alerts, entries, file, file_approval, settle};

/// An entry can wait for one that comes after it, as a return waits for its debit.
const MAX_WHOLE_PASSES: usize = 3;

#[derive(Clone, Copy, PartialEq, Eq)]
enum Pass {
    /// Most entries name their payment, and then their file need not be loaded.
    WithoutFiles,
    Whole,
}

/// Matches as much as it can of each unmatched entry that names something of ours.
pub async fn match_open_entries(change: &mut Change<'_>) -> Result<()> {
    match_all(change, Pass::WithoutFiles).await?;
    for _ in 0..MAX_WHOLE_PASSES {
        if !match_all(change, Pass::Whole).await? {
            break;
        }
    }
    settle::close_settled_files(change).await
}

/// After a restore, a debit can name disbursements that a run has only since made again.
pub async fn settle_doubts(bank: &Bank, caller: &Caller) -> Result<()> {
    if store::has_doubts(&bank.pool).await? {
        let mut change = Change::begin(bank, caller).await?;
        match_open_entries(&mut change).await?;
        change.commit().await?;
    }
    Ok(())
}

/// Says whether anything was matched.
async fn match_all(change: &mut Change<'_>, pass: Pass) -> Result<bool> {
    let mut has_matched = false;
    for ids in store::open_with_names(&mut change.db).await?.chunks(BATCH) {
        let mut entries = store::entries(&mut change.db, ids).await?;
        if pass == Pass::WithoutFiles {
            for detail in entries.iter_mut().flat_map(|entry| &mut entry.details) {
                detail.names.retain(|name| !matches!(name, Name::File { .. }));
            }
        }
        let mut known = Wanted::by_entries(&entries).load(&mut change.db).await?;
        let mut open = Vec::new();
        for entry in entries {
            let (id, currency) = (entry.id.clone(), entry.currency.clone());
            open.extend(known.match_entry(entry).map(|unsettled| (id, currency, unsettled)));
        }
        let found = known.into_findings();
        has_matched |= !found.matches.is_empty();
        findings::store(change, found).await?;
        if pass == Pass::Whole {
            note_unsettled(change, open).await?;
        }
    }
    Ok(has_matched)
}

/// Each is an entry's id and currency, and why it is still open.
async fn note_unsettled(
    change: &mut Change<'_>,
    open: Vec<(String, String, Unsettled)>,
) -> Result<()> {
    let (mut all_suggestions, mut all_doubts, mut all_alerts) =
        (Vec::new(), Vec::new(), Vec::new());
    for (id, currency, Unsettled { suggestions, doubts, alerts }) in open {
        let mut shown = Vec::new();
        for suggestion in suggestions {
            shown.push(show(change, suggestion, &currency).await?);
        }
        all_doubts.extend(doubts.into_iter().map(|doubt| (id.clone(), doubt)));
        all_alerts.extend(alerts);
        all_suggestions.push((id, shown));
    }
    store::set_suggestions(&mut change.db, &all_suggestions).await?;
    store::insert_doubts(&mut change.db, &all_doubts).await?;
    alerts::raise(change, &all_alerts).await
}

async fn show(
    change: &mut Change<'_>,
    suggestion: Suggestion,
    currency: &str,
) -> Result<BankSuggestion> {
    let mut shown = BankSuggestion {
        amount: amounts_like(currency).format(suggestion.amount),
        reason: suggestion.reason.to_owned(),
        ..BankSuggestion::default()
    };
    match suggestion.choice {
        Choice::Payment(id) => shown.end_to_end_id = Some(id),
        Choice::Payouts(references) => shown.references = references,
        Choice::File(message_id) => {
            shown.bank_file_id = store::file_id(&mut change.db, &message_id).await?
        }
    }
    Ok(shown)
}

/// Gives the ids in the report that name nothing here.
pub async fn take_report(change: &mut Change<'_>, report: &Report) -> Result<Vec<String>> {
    let mut known = Wanted::by_report(report).load(&mut change.db).await?;
    let unknown = known.take_report(report, change.today);
    findings::store(change, known.into_findings()).await?;
    Ok(unknown)
}

/// What a person says that an entry is.
pub enum Target {
    Payment(String),
    File(Uuid),
    Disbursements(Vec<String>),
}

pub async fn match_by_hand(
    bank: &Bank,
    gate: &Gate,
    id: Uuid,
    target: Target,
) -> Result<entries::Entry> {
    let mut change = Change::begin(bank, gate.caller()).await?;
    let before = entries::store::get(&mut change.db, id).await?;
    before.check_open()?;
    let mut proposal = None;
    let (choice, detail) = match target {
        Target::Payment(id) => {
            if let Some(file) = file::store::of_payment(&mut change.db, &id).await? {
                file_approval::check_approved(&file)?;
            }
            (Choice::Payment(id.clone()), format!("payment {id}"))
        }
        Target::Disbursements(references) => {
            // They are in no file, so this says that they were paid another way.
            proposal = Some(entries::proposal::of_payouts_paid(&before, &references));
            let detail = format!("disbursements {}", references.join(", "));
            (Choice::Payouts(references), detail)
        }
        Target::File(id) => {
            let file = file::store::get(&mut *change.db, id).await?;
            file_approval::check_approved(&file)?;
            (
                Choice::File(file.message_id.ok_or(Rejection::NoContent(id))?),
                format!("bank file {id}"),
            )
        }
    };
    let entry: Entry = store::entries(&mut change.db, &[id]).await?.remove(0);
    let mut known = Wanted::by_choice(&choice).load(&mut change.db).await?;
    known.match_by_hand(entry, &choice).map_err(Rejection::from)?;
    findings::store(&mut change, known.into_findings()).await?;
    settle::close_settled_files(&mut change).await?;
    let entry = entries::store::get(&mut change.db, id).await?;
    change.record(entry.audit_entry("bank_entry.matched", &before).detail(detail));
    change.commit_through(gate, proposal).await?;
    Ok(entry)
}
