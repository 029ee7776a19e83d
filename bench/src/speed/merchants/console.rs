//! How long the console's pages take.

use std::time::Instant;

use anyhow::{Context, ensure};
use testkit::{ADMIN_KEY, Call, Stack};

/// Each page's figure is the median of this many looks.
const LOOKS: usize = 11;

/// The pages of the daily work.
pub const PAGES: &[&str] = &[
    "/console",
    "/console/merchants",
    "/console/merchants/shop7",
    "/console/merchants/shop7/plans",
    "/console/search?q=shop",
    "/console/search?q=nobody",
    "/console/plans",
    "/console/imports",
    "/console/orders",
    "/console/refunds",
    "/console/adjustments",
    "/console/runs",
    "/console/disbursements",
    "/console/disbursements?status=pending",
    "/console/bank-files",
    "/console/bank-files/external",
    "/console/bank-statements",
    "/console/reports",
    "/console/reports?year=2024",
    "/console/books",
    "/console/books/journal",
    "/console/invoices",
    "/console/accounts",
    "/console/approvals",
    "/console/audit",
    "/console/events",
    "/console/forecast",
];

/// The accountant's reports, on the month that has the data.
pub const REPORTS: &[&str] = &[
    "/console/books/trial-balance",
    "/console/books/balances?from=2024-12-01&to=2024-12-31",
    "/console/books/cover",
    "/console/books/revenue?year=2024",
    "/console/books/sellers?year=2024",
    "/console/invoices/receivables",
    "/console/invoices/vat?from=2024-12",
    "/console/reconciliation",
];

/// Each look at a page, and its seconds.
pub async fn times(stack: &Stack) -> anyhow::Result<Vec<(&'static str, f64)>> {
    let browser = stack.anonymous();
    let sign_in =
        browser.request("POST", "/console/sign-in").header("sec-fetch-site", "same-origin");
    let signed_in = Call(sign_in.0.form(&[("key", ADMIN_KEY)])).send().await;
    let cookie = signed_in.header("set-cookie").and_then(|cookie| cookie.split(';').next());
    let cookie = cookie.context("signing in to the console set no cookie")?;

    let mut times = Vec::new();
    for &page in PAGES.iter().chain(REPORTS) {
        for _ in 0..LOOKS {
            let started = Instant::now();
            let reply = browser.request("GET", page).header("cookie", cookie).send().await;
            times.push((page, started.elapsed().as_secs_f64()));
            ensure!(reply.status == 200, "{page} answered {}", reply.status);
        }
    }
    Ok(times)
}
