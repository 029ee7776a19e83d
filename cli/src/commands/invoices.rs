//! Invoices and credit notes, and the reports that follow from them.

use proto::disbursement::{Invoice, IssuedInvoices, Receivable, VatRow};
use serde::Serialize;

use super::OneMerchant;
use crate::{
    api::{get, post},
    output::{View, counted, note, progress},
    session::{CommandResult, Destination, Outcome, Paging, Session, day},
};

const INVOICES: &str = "invoices";
const LIST: View = View::of::<Invoice>(
    "number kind month merchant_reference currency net vat total due outstanding due_on status",
    "No invoices. Close a month, then: remit invoices issue YYYY-MM",
);
const RECEIVABLES: View = View::of::<Receivable>(
    "merchant_reference kind number month due_on days_overdue age currency amount",
    "Nothing is owed.",
);
const VAT: View = View::of::<VatRow>(
    "month currency vat_category vat_rate vat_id net vat closed",
    "Nothing was charged.",
);

#[derive(Debug, clap::Subcommand, Serialize)]
#[serde(untagged)]
pub enum Action {
    /// Lists invoices and credit notes (the default)
    List(Filter),
    /// Issues those of a closed month that are missing
    Issue {
        /// The month
        #[arg(value_name = "YYYY-MM")]
        month: String,
        /// Says what would be issued and who would be skipped, and stores nothing
        #[arg(long)]
        dry_run: bool,
    },
    /// Shows one invoice
    #[serde(skip)]
    Show(Named),
    /// Downloads an invoice as PDF
    #[serde(skip)]
    Pdf(Download),
    /// Downloads an invoice as UBL
    #[serde(skip)]
    Xml(Download),
    /// Downloads a month's invoices together, as a zip file
    #[serde(skip)]
    Zip {
        /// The month
        #[arg(value_name = "YYYY-MM")]
        month: String,
        #[command(flatten)]
        destination: Destination,
    },
    /// Marks what is outstanding as paid
    Paid {
        #[command(flatten)]
        #[serde(skip)]
        invoice: Named,
        /// The day on which the money came [default: today]
        #[arg(long = "on", value_name = "DATE", value_parser = day)]
        paid_on: Option<String>,
        /// How you know
        #[arg(long)]
        note: Option<String>,
    },
    /// Takes back that an invoice was marked as paid
    #[serde(skip)]
    Unpaid(Named),
    /// Cancels an invoice by a credit note, so that it can be issued again
    Cancel {
        #[command(flatten)]
        #[serde(skip)]
        invoice: Named,
        /// The credit note shows it
        #[arg(long)]
        reason: String,
    },
    /// Shows what merchants owe, by age
    Receivables {
        /// At the end of this day [default: today]
        #[arg(long, value_name = "DATE", value_parser = day)]
        as_of: Option<String>,
        #[command(flatten)]
        #[serde(flatten)]
        merchant: OneMerchant,
        /// Adds the rows up by currency, kind and age
        #[arg(long)]
        summary: bool,
        #[command(flatten)]
        #[serde(skip)]
        paging: Paging,
    },
    /// Shows net and VAT by month, rate and category
    Vat {
        /// For this year alone
        #[arg(long)]
        year: Option<i32>,
        /// The first month
        #[arg(long, value_name = "YYYY-MM")]
        from: Option<String>,
        /// The last month
        #[arg(long, value_name = "YYYY-MM")]
        to: Option<String>,
    },
}

#[derive(Debug, Default, clap::Args, Serialize)]
pub struct Filter {
    #[command(flatten)]
    #[serde(flatten)]
    merchant: OneMerchant,
    /// For this month alone
    #[arg(long, value_name = "YYYY-MM")]
    month: Option<String>,
    /// Only those with this status
    #[arg(long, value_parser = ["open", "paid", "cancelled", "applied"])]
    status: Option<String>,
    #[command(flatten)]
    #[serde(skip)]
    paging: Paging,
}

#[derive(Debug, clap::Args)]
pub struct Named {
    /// The invoice's number or id, or latest
    number: String,
}

#[derive(Debug, clap::Args)]
pub struct Download {
    #[command(flatten)]
    invoice: Named,
    #[command(flatten)]
    destination: Destination,
}

impl Default for Action {
    fn default() -> Self {
        Self::List(Filter::default())
    }
}

impl Action {
    pub async fn run(self, session: &mut Session) -> CommandResult {
        // The commands that serde skips have no fields to send.
        let fields = serde_json::to_value(&self).unwrap_or_default();
        match self {
            Self::List(filter) => {
                session.recent(get(&[INVOICES]).with(fields), &LIST, filter.paging).await
            }
            Self::Issue { .. } => issue(session, fields).await,
            Self::Show(invoice) => {
                session.show(get(&[INVOICES, &invoice.id(session).await?])).await
            }
            Self::Pdf(download) => download.run(session, "pdf").await,
            Self::Xml(download) => download.run(session, "xml").await,
            Self::Zip { month, destination } => {
                session.download(get(&["invoice-archives", &month]), destination).await
            }
            Self::Paid { invoice, .. } => {
                let id = invoice.id(session).await?;
                session.show(post(&[INVOICES, &id, "paid"]).with(fields)).await
            }
            Self::Unpaid(invoice) => {
                session.show(post(&[INVOICES, &invoice.id(session).await?, "unpaid"])).await
            }
            Self::Cancel { invoice, .. } => {
                let id = invoice.id(session).await?;
                session.show(post(&[INVOICES, &id, "cancel"]).with(fields)).await
            }
            Self::Receivables { paging, .. } => {
                let report = get(&["reports", "receivables"]).with(fields);
                session.list(report, &RECEIVABLES, paging).await
            }
            Self::Vat { .. } => session.table(get(&["reports", "vat"]).with(fields), &VAT).await,
        }
    }
}

impl Named {
    async fn id(&self, session: &Session) -> anyhow::Result<String> {
        session.resolve(INVOICES, &self.number).await
    }
}

impl Download {
    async fn run(self, session: &mut Session, format: &str) -> CommandResult {
        let id = self.invoice.id(session).await?;
        session.download(get(&[INVOICES, &id, format]), self.destination).await
    }
}

async fn issue(session: &mut Session, fields: serde_json::Value) -> CommandResult {
    let spinner = progress("Issuing the invoices", None);
    let issued: IssuedInvoices = session.api.call(post(&[INVOICES]).with(fields)).await?;
    drop(spinner);
    session.out.record(&issued)?;
    if issued.skipped_count > 0 {
        let skipped = counted(issued.skipped_count, "merchant");
        note(format!("Skipped {skipped}. Correct their details, then issue the month again."));
    }
    Ok(Outcome::Success)
}
