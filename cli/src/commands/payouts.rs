use std::path::PathBuf;

use proto::{
    disbursement::{
        Disbursement, Match, MonthlyFee, ReportRow, Run, RunLine, Statement, StatementLine,
    },
    schema::Described,
};
use serde::Serialize;
use serde_json::{Value, json};

use super::{OneMerchant, Period};
use crate::{
    api::{get, post},
    output::{Format, View, counted, note, progress},
    session::{CommandResult, Destination, Outcome, Paging, Session, day},
};

const RUNS: View = View::of::<Run>(
    "id started_at through trigger status merchant_reference disbursements monthly_fees duration_ms",
    "No runs. Start one with: remit run",
);
const RUN_LINES: View = View::of::<RunLine>(
    "merchant_reference currency disbursements gross fees refunds? minimum_fees? vat? adjustments? \
     reserve_held? reserve_released? debt_in? debt_out? amount monthly_fees_amount? warnings",
    "Nothing would be paid or charged.",
);
pub const REPORT: View = View::of::<ReportRow>(
    "year month merchant_reference currency disbursements amount_disbursed amount_paid \
     order_fees monthly_fees monthly_fees_amount",
    "Nothing was paid out or charged. Import orders, then: remit run",
);
const DISBURSEMENTS: View = View::of::<Disbursement>(
    "date reference merchant_reference currency order_count gross fees refunds adjustments? vat? \
     reserve_held? reserve_released? amount status",
    "No disbursements.",
);
const STATEMENT: View =
    View::of::<StatementLine>("kind id date description gross rate fixed? fee amount", "No lines.");
const MATCHES: View =
    View::of::<Match>("kind name merchant_reference date currency amount", "Nothing was found.");
const MONTHLY_FEES: View = View::of::<MonthlyFee>(
    "month merchant_reference currency minimum commission amount mode status",
    "No month fell short of its minimum.",
);

#[derive(Debug, clap::Subcommand, Serialize)]
#[serde(untagged)]
pub enum Command {
    /// Works out the payouts that are due. Running it again changes nothing
    Run {
        /// The last payout day to run: YYYY-MM-DD, today or yesterday, in UTC
        #[arg(long, value_name = "DATE", default_value = "today", value_parser = day)]
        through: String,
        /// Also runs merchants that are more than 35 days behind, once all their history is in
        #[arg(long)]
        backfill: bool,
        /// Gives the figures and stores nothing. It may reach into the future
        #[arg(long)]
        dry_run: bool,
        /// A dry run's digest. The run is refused if it would differ from that dry run
        #[arg(long, conflicts_with = "dry_run")]
        digest: Option<String>,
        #[command(flatten)]
        #[serde(flatten)]
        merchant: OneMerchant,
    },
    /// Lists past runs, or shows one
    Runs {
        /// A run's id, or latest
        id: Option<String>,
        #[command(flatten)]
        #[serde(skip)]
        paging: Paging,
    },
    /// Shows what was worked out, paid and charged, by year, month or merchant
    Report {
        /// What each row stands for
        #[arg(default_value = "yearly", value_parser = ["yearly", "monthly", "merchants"])]
        #[serde(skip)]
        by: String,
        /// For this year alone
        #[arg(long)]
        year: Option<i32>,
        /// For this month alone
        #[arg(long, value_name = "YYYY-MM")]
        month: Option<String>,
        #[command(flatten)]
        #[serde(flatten)]
        merchant: OneMerchant,
    },
    /// Lists payouts, or shows one
    #[command(alias = "payouts")]
    Disbursements {
        /// A reference, an end-to-end id, or latest
        #[arg(conflicts_with_all = ["merchant_reference", "from", "to", "status", "run"])]
        #[serde(skip)]
        reference: Option<String>,
        #[command(flatten)]
        #[serde(flatten)]
        merchant: OneMerchant,
        #[command(flatten)]
        #[serde(flatten)]
        period: Period,
        /// Only those with this status
        #[arg(long, value_parser = ["pending", "sent", "paid", "returned"])]
        status: Option<String>,
        /// Only those that this run made: its id, or latest
        #[arg(long, value_name = "ID")]
        #[serde(skip)]
        run: Option<String>,
        #[command(flatten)]
        #[serde(skip)]
        paging: Paging,
    },
    /// Shows why a payout is the amount that it is, line by line
    Statement {
        /// The disbursement's reference, or latest
        reference: String,
        /// Downloads it as PDF
        #[arg(long)]
        pdf: bool,
        /// Saves the PDF in this file [default: standard output]
        #[arg(short, long, value_name = "FILE", requires = "pdf")]
        #[serde(skip)]
        output: Option<PathBuf>,
    },
    /// Lists the months in which commission fell short of a merchant's minimum
    MonthlyFees {
        #[command(flatten)]
        #[serde(flatten)]
        merchant: OneMerchant,
        #[command(flatten)]
        #[serde(skip)]
        paging: Paging,
    },
    /// Shows what is owed, the last and next run, and what needs a person
    Status,
    /// Shows how far the month's work has got, and the cash that is needed
    Checklist,
    /// Finds orders, refunds, adjustments, payouts and invoices by id or amount
    Search {
        /// An id or an amount. 1005 also finds the orders #1005 and shop:1005
        #[arg(value_name = "TEXT")]
        q: String,
    },
}

impl Command {
    pub async fn run(self, session: &mut Session) -> CommandResult {
        let fields = json!(self);
        match self {
            Self::Run { .. } => run(session, fields).await,
            Self::Runs { id: None, paging } => session.recent(get(&["runs"]), &RUNS, paging).await,
            Self::Runs { id: Some(id), .. } => {
                session.show(get(&["runs", &session.resolve("runs", &id).await?])).await
            }
            Self::Report { by, .. } => {
                session.table(get(&["reports", &by]).with(fields), &REPORT).await
            }
            Self::Disbursements { reference: None, run, paging, .. } => {
                let mut request = get(&["disbursements"]).with(fields);
                if let Some(run) = run {
                    request = request.with(json!({"run_id": session.resolve("runs", &run).await?}));
                }
                session.recent(request, &DISBURSEMENTS, paging).await
            }
            Self::Disbursements { reference: Some(reference), .. } => {
                let reference = session.resolve("disbursements", &reference).await?;
                session.show(get(&["disbursements", &reference])).await
            }
            Self::Statement { reference, pdf: true, output } => {
                let reference = session.resolve("disbursements", &reference).await?;
                session
                    .download(get(&["disbursements", &reference, "pdf"]), Destination { output })
                    .await
            }
            Self::Statement { reference, .. } => {
                statement(session, &session.resolve("disbursements", &reference).await?).await
            }
            Self::MonthlyFees { paging, .. } => {
                session.list(get(&["monthly-fees"]).with(fields), &MONTHLY_FEES, paging).await
            }
            Self::Search { .. } => session.table(get(&["search"]).with(fields), &MATCHES).await,
            Self::Checklist => session.show(get(&["checklist"])).await,
            Self::Status => session.show(get(&["overview"])).await,
        }
    }
}

async fn run(session: &mut Session, fields: Value) -> CommandResult {
    let spinner = progress("Running the payouts", None);
    let run: Run = session.api.call(post(&["runs"]).with(fields)).await?;
    drop(spinner);
    if run.dry_run && session.out.format == Format::Table {
        preview(session, &run)?;
    } else {
        session.out.record(&run)?;
    }
    if !run.skipped.is_empty() {
        let skipped = counted(run.skipped.len() as u64, "merchant");
        note(format!("Skipped {skipped}. Once all their orders are imported, add --backfill."));
    }
    if run.failures.is_empty() {
        return Ok(Outcome::Success);
    }
    note(format!("error: {} could not be run", counted(run.failures.len() as u64, "merchant")));
    Ok(Outcome::Failure)
}

/// The lines come first, so that hundreds of them do not push the totals off the screen.
fn preview(session: &mut Session, run: &Run) -> anyhow::Result<()> {
    session.out.rows_of(&json!(run), "lines", &RUN_LINES)?;
    if run.more_lines() > 0 {
        session.out.line(format!("and {}", counted(run.more_lines(), "more merchant")))?;
    }
    session.out.line("")?;
    let rest = Run { lines: Vec::new(), more_lines: None, warnings: Vec::new(), ..run.clone() };
    session.out.record(&rest)?;
    for warning in &run.warnings {
        note(format!("warning: {}", warning.detail));
    }
    session
        .out
        .hint(format!("To pay exactly this, replace --dry-run with --digest {}", run.digest()));
    Ok(())
}

/// Always whole, since its lines are there to add up.
async fn statement(session: &mut Session, reference: &str) -> CommandResult {
    let request = get(&["disbursements", reference, "statement"]);
    let mut statement: Value = session.api.call(request).await?;
    session.out.rows_of(&statement, "lines", &STATEMENT)?;
    if session.out.format == Format::Table {
        statement["lines"].take();
        session.out.line("")?;
        session.out.answer(&statement, Some(Statement::schema()))?;
    }
    Ok(Outcome::Success)
}
