//! What waits for a person.

use proto::{disbursement::Overview, imports::Import};

use crate::console::{format, link, pages::imports};

pub struct Task {
    pub what: String,
    pub advice: String,
    pub href: String,
    pub urgent: bool,
    /// The id of the import that it is about, which a person can dismiss.
    pub import_id: Option<String>,
}

pub fn of_approvals(pending: u64) -> Option<Task> {
    (pending > 0).then(|| Task {
        what: format!("{} waiting for approval", format::counted(pending, "request")),
        advice: "None takes effect until a second person has approved it.".into(),
        href: "/console/approvals".into(),
        urgent: false,
        import_id: None,
    })
}

pub fn of_import(import: &Import) -> Task {
    let (name, urgent) = (imports::name(import), import.status == "failed");
    let (what, advice) = if urgent {
        (format!("{name} failed to import"), format::sentence(import.error()))
    } else {
        let rows = format::counted(import.rejected, "rejected row");
        (format!("{rows} in {name}"), "Download, mend and send again.".into())
    };
    let import_id = Some(import.id.clone());
    Task { what, advice, href: link::import(&import.id), urgent, import_id }
}

pub fn of_payouts(overview: &Overview) -> Vec<Task> {
    let mut tasks = Vec::new();
    let mut add = |count: u64, noun, state, advice: &str, href: &str, urgent| {
        if count > 0 {
            let what = format!("{} {state}", format::counted(count, noun));
            tasks.push(Task {
                what,
                advice: advice.into(),
                href: href.into(),
                urgent,
                import_id: None,
            });
        }
    };
    if let Some(run) = &overview.last_run {
        let (count, advice) = (run.failures.len() as u64, "Read why, then run again.");
        add(count, "merchant", "failed in the last run", advice, &link::run(&run.id), true);
    }
    add(
        overview.restored.into(),
        "restore",
        "to confirm before any bank file is made",
        "Import the statements since the backup first.",
        "/console/bank-files",
        true,
    );
    add(
        overview.open_bank_alerts,
        "alert",
        "from the bank",
        "Money may have left twice, or not at all.",
        "/console/bank-statements",
        true,
    );
    add(
        overview.unmatched_bank_entries,
        "bank booking",
        "not yet matched",
        "Match each to a payment, or explain it.",
        "/console/bank-statements/entries?status=unmatched",
        false,
    );
    add(
        overview.returned_disbursements,
        "payout",
        "returned by the bank",
        "Correct the bank details, then lift the hold.",
        "/console/disbursements?status=returned",
        true,
    );
    add(
        overview.merchants_behind,
        "merchant",
        "too far behind for the schedule",
        "Once all their orders are in, run with “Catch up on history”.",
        "/console/runs?backfill=true",
        false,
    );
    add(
        overview.merchants_on_hold,
        "merchant",
        "on hold",
        "Left out of bank files until the hold is lifted.",
        "/console/merchants?status=on_hold",
        false,
    );
    add(
        overview.merchants_without_iban,
        "merchant",
        "owed money and without an IBAN",
        "An administrator can add bank details.",
        "/console/merchants",
        false,
    );
    add(
        overview.open_bank_files,
        "bank file",
        "not yet marked as paid",
        "Import the statement, or check with the bank.",
        "/console/bank-files",
        false,
    );
    tasks
}
