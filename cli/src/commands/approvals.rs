//! Requests that wait for a second person.

use proto::{
    common::{Approval, ApprovalChange},
    disbursement::BankPayment,
};
use serde_json::json;

use crate::{
    api::{get, post},
    output::{Format, View},
    session::{CommandResult, Outcome, Paging, Session},
};

const APPROVALS: &str = "approvals";
const COLUMNS: &str = "id requested_at requested_by summary status decided_by";
const WAITING: View = View::of::<Approval>(COLUMNS, "Nothing waits for approval.");
const HISTORY: View = View::of::<Approval>(COLUMNS, "No such requests.");
const CHANGES: View = View::of::<ApprovalChange>("record field before after", "");
const PAYMENTS: View =
    View::of::<BankPayment>("merchant_reference account currency amount end_to_end_id", "");

#[derive(Debug, clap::Subcommand)]
pub enum Action {
    /// Lists those that wait (the default)
    List {
        /// Lists others than those that wait
        #[arg(long, value_parser = ["pending", "approved", "rejected", "outdated", "any"])]
        status: Option<String>,
        #[command(flatten)]
        paging: Paging,
    },
    /// Shows exactly what one would change
    Show {
        /// The request's id
        id: String,
    },
    /// Approves one that someone else made. It takes effect at once
    Approve(Decision),
    /// Rejects one, or withdraws your own. A rejected bank file is cancelled
    Reject(Decision),
}

#[derive(Debug, clap::Args)]
pub struct Decision {
    /// The request's id
    id: String,
    /// What whoever looks later should know
    #[arg(long, value_name = "TEXT")]
    note: Option<String>,
}

impl Default for Action {
    fn default() -> Self {
        Self::List { status: None, paging: Paging::default() }
    }
}

impl Action {
    pub async fn run(self, session: &mut Session) -> CommandResult {
        let decide = |Decision { id, note }, verdict: &str| {
            post(&[APPROVALS, &id, verdict]).with(json!({"note": note}))
        };
        let request = match self {
            Self::List { status: None, paging } => {
                let request = get(&[APPROVALS]).with(json!({"status": "pending"}));
                return session.list(request, &WAITING, paging).await;
            }
            Self::List { status, paging } => {
                let status = status.filter(|status| status != "any");
                let request = get(&[APPROVALS]).with(json!({"status": status}));
                return session.recent(request, &HISTORY, paging).await;
            }
            Self::Show { id } => get(&[APPROVALS, &id]),
            Self::Approve(decision) => decide(decision, "approve"),
            Self::Reject(decision) => decide(decision, "reject"),
        };
        let approval = session.api.call(request).await?;
        print(session, approval).await
    }
}

async fn print(session: &mut Session, approval: Approval) -> CommandResult {
    if session.out.format != Format::Table {
        session.out.record(&approval)?;
        return Ok(Outcome::Success);
    }
    let Approval { id, summary, status, role, requested_by, .. } = &approval;
    session.out.line(summary)?;
    session.out.line(match &approval.decided_by {
        Some(decider) => format!("Asked by {requested_by}, and {status} by {decider}"),
        None if status == "pending" => format!("Asked by {requested_by}; it waits for an {role}"),
        None => format!("Asked by {requested_by}; it is {status}, and must be asked again"),
    })?;
    if let Some(note) = &approval.note {
        session.out.line(format!("Note: {note}"))?;
    }
    session.out.line("")?;
    session.out.rows_of(&json!(approval), "changes", &CHANGES)?;
    if approval.action == "bank_file.download" && status == "pending" {
        session.out.line("")?;
        let payments = get(&["bank-files", &approval.subject, "payments"]);
        session.list(payments, &PAYMENTS, Paging { limit: None, all: true }).await?;
    }
    if approval.may_approve() {
        session.out.hint(format!("To approve it: remit approvals approve {id}"));
    }
    Ok(Outcome::Success)
}
