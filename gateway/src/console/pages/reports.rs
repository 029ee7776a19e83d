//! The yearly table, opening into months and merchants.

use jiff::civil::Date;
use proto::{
    disbursement::{MerchantReportRequest, ReportRequest, ReportRow},
    rpc::reports,
};
use serde::{Deserialize, Serialize};

use super::prelude::*;

pub fn routes() -> Vec<Route> {
    vec![get("/console/reports", show), get("/console/reports.csv", download)]
}

#[derive(Clone, Copy, Default, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
enum By {
    #[default]
    Year,
    Month,
    Merchant,
}

impl By {
    fn name(self) -> &'static str {
        match self {
            Self::Year => "year",
            Self::Month => "month",
            Self::Merchant => "merchant",
        }
    }

    fn operation(self) -> &'static str {
        match self {
            Self::Year => "get_yearly_report",
            Self::Month => "get_monthly_report",
            Self::Merchant => "get_merchant_report",
        }
    }
}

#[derive(Clone, Default, Serialize, Deserialize)]
#[serde(default)]
struct Choice {
    by: By,
    year: Option<i32>,
    month: Option<String>,
}

impl Choice {
    fn request(&self) -> ReportRequest {
        ReportRequest { year: self.year, month: self.month.clone(), ..Default::default() }
    }

    fn merchant_request(&self, cursor: Option<String>) -> MerchantReportRequest {
        let (year, month) = (self.year, self.month.clone());
        MerchantReportRequest { year, month, cursor, ..Default::default() }
    }

    /// The rows to show, and the cursor of any more.
    async fn rows(&self, context: &Context) -> Result<(Vec<ReportRow>, Option<String>), Problem> {
        let rpc = match self.by {
            By::Year => reports::GET_YEARLY_REPORT,
            By::Month => reports::GET_MONTHLY_REPORT,
            By::Merchant => {
                let request = self.merchant_request(context.cursor());
                let page = context.call(reports::LIST_MERCHANT_REPORT, request).await?;
                return Ok((page.data, page.next_cursor));
            }
        };
        Ok((context.call(rpc, self.request()).await?.data, None))
    }
}

#[derive(Template)]
#[template(path = "reports.html")]
struct ReportsPage<'a> {
    context: &'a Context,
    tables: Vec<Table>,
}

struct Table {
    by: By,
    title: String,
    csv: String,
    rows: Vec<Row>,
    next_cursor: Option<String>,
}

struct Row {
    label: String,
    href: String,
    chosen: bool,
    figures: ReportRow,
}

async fn show(context: Context) -> Page {
    let opened: Choice = context.query()?;
    let mut choices = vec![("By year".to_owned(), Choice::default())];
    if let Some(year) = opened.year {
        let period = opened.month.as_deref().map_or_else(|| year.to_string(), format::month);
        let months = Choice { by: By::Month, year: Some(year), month: None };
        let merchants = Choice { by: By::Merchant, ..opened.clone() };
        choices.push((format!("{year} by month"), months));
        choices.push((format!("{period} by merchant"), merchants));
        choices.retain(|(_, choice)| context.may(choice.by.operation()));
    }
    let mut tables = Vec::new();
    for (title, choice) in choices {
        let (rows, next_cursor) = choice.rows(&context).await?;
        tables.push(Table {
            by: choice.by,
            title,
            csv: link::with_query("/console/reports.csv", &choice),
            rows: rows.into_iter().map(|figures| row(choice.by, figures, &opened)).collect(),
            next_cursor,
        });
    }
    context.show(ReportsPage { context: &context, tables })
}

fn row(by: By, figures: ReportRow, opened: &Choice) -> Row {
    let year = figures.year;
    let (label, href, chosen) = match by {
        By::Year => {
            (year.to_string(), format!("/console/reports?year={year}"), opened.year == Some(year))
        }
        By::Month => (
            format::month(figures.month()),
            format!("/console/reports?year={year}&month={}#merchant", figures.month()),
            opened.month == figures.month,
        ),
        By::Merchant => {
            let (from, to) = match opened.month.as_deref().and_then(format::first_day) {
                Some(first) => (first.to_string(), Date::last_of_month(first).to_string()),
                None => (format!("{year}-01-01"), format!("{year}-12-31")),
            };
            let merchant = figures.merchant_reference();
            let filter = [("merchant", merchant), ("from", &from), ("to", &to)];
            (merchant.to_owned(), link::with_query("/console/disbursements", &filter), false)
        }
    };
    Row { label, href, chosen, figures }
}

async fn download(context: Context) -> Page {
    let choice: Choice = context.query()?;
    let name = format!("report-by-{}.csv", choice.by.name());
    match choice.by {
        By::Year => context.csv(&name, reports::GET_YEARLY_REPORT, choice.request()).await,
        By::Month => context.csv(&name, reports::GET_MONTHLY_REPORT, choice.request()).await,
        By::Merchant => {
            context.csv(&name, reports::LIST_MERCHANT_REPORT, choice.merchant_request(None)).await
        }
    }
}
