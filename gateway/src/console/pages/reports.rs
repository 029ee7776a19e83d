//! The yearly table, opening into months and merchants.

use askama::Template;
use axum::{Router, extract::Query, routing::get};
use jiff::civil::Date;
use proto::disbursement::{ReportRequest, ReportRow};
use serde::{Deserialize, Serialize};

use crate::{
    Problem,
    console::{Page, format, link, visit::Visit},
    csv,
};

pub fn routes() -> Router {
    Router::new().route("/console/reports", get(show)).route("/console/reports.csv", get(download))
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

#[derive(Template)]
#[template(path = "reports.html")]
struct ReportsPage<'a> {
    visit: &'a Visit,
    tables: Vec<Table>,
}

struct Table {
    by: By,
    title: String,
    csv: String,
    rows: Vec<Row>,
}

struct Row {
    label: String,
    href: String,
    chosen: bool,
    figures: ReportRow,
}

async fn show(visit: Visit, Query(opened): Query<Choice>) -> Page {
    let mut choices = vec![("By year".to_owned(), Choice::default())];
    if let Some(year) = opened.year {
        let period = opened.month.as_deref().map_or_else(|| year.to_string(), format::month);
        let months = Choice { by: By::Month, year: Some(year), month: None };
        let merchants = Choice { by: By::Merchant, ..opened.clone() };
        choices.push((format!("{year} by month"), months));
        choices.push((format!("{period} by merchant"), merchants));
        choices.retain(|(_, choice)| visit.may(choice.by.operation()));
    }
    let mut tables = Vec::new();
    for (title, choice) in choices {
        let rows = fetch(&visit, &choice).await?;
        tables.push(Table {
            by: choice.by,
            title,
            csv: link::with_query("/console/reports.csv", &choice),
            rows: rows.into_iter().map(|figures| row(choice.by, figures, &opened)).collect(),
        });
    }
    visit.show(ReportsPage { visit: &visit, tables })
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

async fn download(visit: Visit, Query(choice): Query<Choice>) -> Page {
    let unused: &[&str] = match choice.by {
        By::Year => &["month", "merchant_reference"],
        By::Month => &["merchant_reference"],
        By::Merchant => &[],
    };
    let name = format!("report-by-{}.csv", choice.by.name());
    csv::table(&name, unused, &fetch(&visit, &choice).await?)
}

async fn fetch(visit: &Visit, choice: &Choice) -> Result<Vec<ReportRow>, Problem> {
    let mut client = visit.permit(choice.by.operation()).await?.reports();
    let request =
        ReportRequest { year: choice.year, month: choice.month.clone(), merchant_reference: None };
    let report = match choice.by {
        By::Year => client.get_yearly_report(request).await,
        By::Month => client.get_monthly_report(request).await,
        By::Merchant => client.get_merchant_report(request).await,
    };
    Ok(report?.into_inner().data)
}
