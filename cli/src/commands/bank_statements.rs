//! What the bank has said: its statements, their entries, and the reconciliation.

use proto::{
    disbursement::{BankAlert, BankEntry, BankRule, BankStatement, ExplainBankEntryRequest},
    schema::Described,
};
use reqwest::Method;
use serde::Serialize;

use crate::{
    api::{Request, get, post},
    output::{View, note},
    session::{CommandResult, Outcome, Paging, Session, day},
};

const STATEMENTS: View = View::of::<BankStatement>(
    "id date account currency opening credits debits closing entries balanced gap foreign",
    "No statements. Send some with: remit import bank-statements FILE",
);
const ENTRIES: View = View::of::<BankEntry>(
    "id booked_on currency amount status counterparty text",
    "No entries match.",
);
const RULES: View = View::of::<BankRule>(
    "id kind direction counterparty text merchant_reference",
    "No rules. Save one with: remit bank explain --rule-text",
);
const ALERTS: View = View::of::<BankAlert>("id raised_at code detail resolved_by", "No alerts.");

#[derive(Debug, clap::Subcommand, Serialize)]
#[serde(untagged)]
pub enum Action {
    /// Lists the statements that were imported
    Statements {
        /// Only this account's
        #[arg(long, value_name = "IBAN")]
        account: Option<String>,
        #[command(flatten)]
        #[serde(skip)]
        paging: Paging,
    },
    /// Lets the entries of a statement that does not balance count
    Accept {
        /// The statement's id
        id: String,
    },
    /// Lists entries
    Entries {
        /// Only those with this status
        #[arg(long, value_parser = ["unmatched", "matched", "explained", "held"])]
        status: Option<String>,
        /// Only those of this statement
        #[arg(long, value_name = "ID")]
        statement: Option<String>,
        #[command(flatten)]
        #[serde(skip)]
        paging: Paging,
    },
    /// Shows one entry, and what it may be
    Entry {
        /// The entry's id
        id: String,
    },
    /// Says which payment, file or payouts an entry is
    #[command(group = clap::ArgGroup::new("target").required(true))]
    Match {
        /// The entry's id
        #[serde(skip)]
        id: String,
        /// The payment's end-to-end id
        #[arg(long = "payment", value_name = "ID", group = "target")]
        end_to_end_id: Option<String>,
        /// A whole bank file
        #[arg(long = "file", value_name = "ID", group = "target")]
        bank_file_id: Option<String>,
        /// Pending payouts that the debit paid
        #[arg(long = "payouts", value_name = "REFERENCE", num_args = 1.., group = "target")]
        references: Vec<String>,
    },
    /// Posts an entry that is no payout, and may save that as a rule
    Explain(Explanation),
    /// Undoes an explanation and its posting
    Unexplain {
        /// The entry's id
        id: String,
    },
    /// Lists the rules that explain entries as they arrive
    #[serde(skip)]
    Rules(Paging),
    /// Deletes a rule. What it has explained stays explained
    DeleteRule {
        /// The rule's id
        id: String,
    },
    /// Lists what the bank said that needs a decision
    Alerts {
        /// Only those that are resolved, or with false those that are not
        #[arg(long, value_name = "BOOL")]
        resolved: Option<bool>,
        #[command(flatten)]
        #[serde(skip)]
        paging: Paging,
    },
    /// Resolves an alert, so that the payouts it held back can be sent
    Resolve {
        /// The alert's id
        #[serde(skip)]
        id: String,
        /// What was found out
        #[arg(long, value_name = "TEXT")]
        note: String,
    },
    /// Compares the bank's balance with the books, and lists what makes up the difference
    Reconcile {
        /// The paying account, if there are several
        #[arg(long = "account", value_name = "ID")]
        paying_account_id: Option<String>,
        /// The day to compare on [default: today]
        #[arg(long, value_name = "DATE", value_parser = day)]
        as_of: Option<String>,
    },
    /// Allows bank files again after a restore, once the payments since the backup are accounted for
    ConfirmRestore,
}

#[derive(Debug, clap::Args, Serialize)]
pub struct Explanation {
    /// The entry's id
    #[serde(skip)]
    id: String,
    /// What it is
    #[arg(value_parser = ExplainBankEntryRequest::words("kind"))]
    kind: String,
    /// For a settlement: what the processor kept
    #[arg(long, value_name = "AMOUNT")]
    fee: Option<String>,
    /// For a repayment: whose debt it repays
    #[arg(long = "merchant", value_name = "REFERENCE")]
    merchant_reference: Option<String>,
    /// For a repayment that is already entered
    #[arg(long = "adjustment", value_name = "ID")]
    adjustment_id: Option<String>,
    /// For an invoice: its number
    #[arg(long, value_name = "NUMBER")]
    invoice: Option<String>,
    /// For whoever looks next
    #[arg(long, value_name = "TEXT")]
    note: Option<String>,
    /// Saves a rule for entries whose counterparty holds this
    #[arg(long, value_name = "TEXT")]
    rule_counterparty: Option<String>,
    /// Saves a rule for entries whose text holds this
    #[arg(long, value_name = "TEXT")]
    rule_text: Option<String>,
}

impl Action {
    pub async fn run(self, session: &mut Session) -> CommandResult {
        let list = |path: &str| get(&[path]).with(&self);
        let request = match &self {
            Self::Statements { paging, .. } => {
                return session.recent(list("bank-statements"), &STATEMENTS, *paging).await;
            }
            Self::Entries { paging, .. } => {
                return session.list(list("bank-entries"), &ENTRIES, *paging).await;
            }
            Self::Alerts { paging, .. } => {
                return session.list(list("bank-alerts"), &ALERTS, *paging).await;
            }
            Self::Rules(paging) => {
                return session.list(get(&["bank-rules"]), &RULES, *paging).await;
            }
            Self::DeleteRule { id } => {
                session.api.send(Request::new(Method::DELETE, &["bank-rules", id])).await?;
                note("The rule is deleted.");
                return Ok(Outcome::Success);
            }
            Self::Accept { id } => post(&["bank-statements", id, "accept"]),
            Self::Entry { id } => get(&["bank-entries", id]),
            Self::Match { id, .. } => post(&["bank-entries", id, "match"]).with(&self),
            Self::Explain(given) => post(&["bank-entries", &given.id, "explain"]).with(given),
            Self::Unexplain { id } => post(&["bank-entries", id, "unexplain"]),
            Self::Resolve { id, .. } => post(&["bank-alerts", id, "resolve"]).with(&self),
            Self::Reconcile { .. } => get(&["reports", "reconciliation"]).with(&self),
            Self::ConfirmRestore => post(&["audit", "confirm-restore"]),
        };
        session.show(request).await
    }
}
