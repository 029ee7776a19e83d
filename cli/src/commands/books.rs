//! `remit books`: the journal, the accountant's reports, and closing months.

mod codes;
mod entry;
mod months;

use proto::{
    disbursement::{BalancesRow, CoverRow, Period as Month, RevenueBridgeRow, RevenueRow, Seller},
    payment::{AccountBalance, JournalLine},
    schema::Described,
};
use serde::Serialize;
use serde_json::{Value, json};

use super::{OneMerchant, Period};
use crate::{
    api::{Request, get},
    output::{Format, View},
    session::{CommandResult, Destination, Outcome, Paging, Session, day},
};

const MONTHS: View = View::of::<Month>(
    "month status closed_by closed_at",
    "No month is closed. See what it takes with: remit books close YYYY-MM --dry-run",
);
const TRIAL_BALANCE: View =
    View::of::<AccountBalance>("account currency balance", "Nothing was booked by then.");
const JOURNAL: View = View::of::<JournalLine>(
    "date kind account category code currency debit credit message",
    "Nothing was booked on those days.",
);
const BALANCES: View = View::of::<BalancesRow>("currency", "No merchant is owed anything.");
const COVER: View = View::of::<CoverRow>("currency", "No merchant is owed anything.");
const BRIDGE: View = View::of::<RevenueBridgeRow>("currency", "No revenue in that year.");
const REVENUE: View = View::of::<RevenueRow>(
    "month currency category by_payout_date by_order_date",
    "No revenue in that year.",
);
const SELLERS: View = View::of::<Seller>(
    "merchant_reference currency orders fees credited missing",
    "No merchant had a payout in that year.",
);

#[derive(Debug, clap::Subcommand)]
pub enum Action {
    /// Lists the closed months (the default)
    #[command(alias = "periods")]
    Months(Paging),
    /// Books a month's accruals and last charges, and locks it
    Close(months::Close),
    /// Opens the latest closed month again, while it has no invoice
    Reopen(months::Reopen),
    /// Shows every account's balance at the end of a day
    TrialBalance {
        #[command(flatten)]
        day: AsOf,
        /// In this currency alone
        #[arg(long)]
        currency: Option<String>,
        #[command(flatten)]
        paging: Paging,
    },
    /// Lists every leg of every transaction, by the day that it counts for
    Journal(Journal),
    /// Posts a journal entry of your own, such as the bank's opening balance
    Entry(entry::Entry),
    /// Lists your own account codes, or replaces them with those of a file
    Codes(codes::Codes),
    /// Shows what merchants were owed at the start and the end, and what moved
    Balances {
        #[command(flatten)]
        period: Period,
        #[command(flatten)]
        merchant: OneMerchant,
    },
    /// Compares what merchants are owed with the bank's last balance
    Cover(AsOf),
    /// Shows revenue by month and category, by payout date and by order date
    Revenue {
        #[command(flatten)]
        year: Year,
        /// Shows the steps from the yearly report to the ledger instead
        #[arg(long)]
        bridge: bool,
    },
    /// Lists each merchant's figures for DAC7. CSV and JSON have its identity and quarters too
    Sellers {
        #[command(flatten)]
        year: Year,
        #[command(flatten)]
        paging: Paging,
    },
}

impl Default for Action {
    fn default() -> Self {
        Self::Months(Paging::default())
    }
}

#[derive(Debug, clap::Args, Serialize)]
pub struct AsOf {
    /// At the end of this day [default: today]
    #[arg(long, value_name = "DATE", value_parser = day)]
    as_of: Option<String>,
}

#[derive(Debug, clap::Args, Serialize)]
pub struct Year {
    /// For this year [default: the present one]
    #[arg(long)]
    year: Option<i32>,
}

#[derive(Debug, clap::Args)]
pub struct Journal {
    #[command(flatten)]
    period: Period,
    /// In this currency alone
    #[arg(long)]
    currency: Option<String>,
    /// Sums the legs by day and account, with all merchants as one
    #[arg(long)]
    summary: bool,
    /// Writes plain text that hledger reads
    #[arg(long, conflicts_with = "limit")]
    ledger: bool,
    #[command(flatten)]
    to: Destination,
    #[command(flatten)]
    paging: Paging,
}

impl Action {
    pub async fn run(self, session: &mut Session) -> CommandResult {
        let report = |name| get(&["reports", name]);
        match self {
            Self::Months(paging) => session.recent(get(&["periods"]), &MONTHS, paging).await,
            Self::Close(close) => close.run(session).await,
            Self::Reopen(reopen) => reopen.run(session).await,
            Self::TrialBalance { day, currency, paging } => {
                let request = report("trial-balance").with(day).with(json!({"currency": currency}));
                list_or_export(session, request, &TRIAL_BALANCE, paging).await
            }
            Self::Journal(journal) => journal.run(session).await,
            Self::Entry(entry) => entry.run(session).await,
            Self::Codes(codes) => codes.run(session).await,
            Self::Balances { period, merchant } => {
                let request = report("balances").with(period).with(merchant);
                by_currency::<BalancesRow>(session, request, &BALANCES).await
            }
            Self::Cover(day) => {
                by_currency::<CoverRow>(session, report("cover").with(day), &COVER).await
            }
            Self::Revenue { year, bridge: false } => {
                session.table(report("revenue").with(year), &REVENUE).await
            }
            Self::Revenue { year, bridge: true } => {
                let request = report("revenue-bridge").with(year);
                by_currency::<RevenueBridgeRow>(session, request, &BRIDGE).await
            }
            Self::Sellers { year, paging } => {
                session.list(report("sellers").with(year), &SELLERS, paging).await
            }
        }
    }
}

impl Journal {
    async fn run(self, session: &mut Session) -> CommandResult {
        let filter = json!({"currency": self.currency, "summary": self.summary});
        let request = get(&["journal"]).with(self.period).with(filter);
        let format = match session.out.format {
            _ if self.ledger => "ledger",
            _ if self.to.output.is_none() => {
                return list_or_export(session, request, &JOURNAL, self.paging).await;
            }
            Format::Json => "json",
            Format::Table | Format::Csv => "csv",
        };
        let shape = json!({"format": format, "limit": self.paging.limit});
        session.download(request.with(shape), self.to).await
    }
}

/// A script gets the whole report in one answer, which still sums to zero while others write.
async fn list_or_export(
    session: &mut Session,
    request: Request,
    view: &View,
    paging: Paging,
) -> CommandResult {
    let format = match (session.out.format, paging.limit) {
        (Format::Csv, None) => "csv",
        (Format::Json, None) => "json",
        _ => return session.list(request, view, paging).await,
    };
    session.download(request.with(json!({"format": format})), Destination { output: None }).await
}

/// A row has too many figures for one line, so a person gets each currency as a record.
async fn by_currency<Row: Described>(
    session: &mut Session,
    request: Request,
    view: &View,
) -> CommandResult {
    let answer: Value = session.api.call(request).await?;
    let rows = answer["data"].as_array().map(Vec::as_slice).unwrap_or_default();
    if session.out.format != Format::Table || rows.is_empty() {
        session.out.rows_of(&answer, "data", view)?;
        return Ok(Outcome::Success);
    }
    for (place, row) in rows.iter().enumerate() {
        if place > 0 {
            session.out.line("")?;
        }
        session.out.answer(row, Some(Row::schema()))?;
    }
    Ok(Outcome::Success)
}
