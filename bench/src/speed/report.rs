//! The table of results against their targets.

use comfy_table::{Table, presets::ASCII_MARKDOWN};

use self::Target::{AtLeast, AtMost, Reported};
use super::{Figures, merchants::console};

#[derive(Clone, Copy)]
enum Target {
    AtLeast(f64),
    AtMost(f64),
    Reported,
}

/// The work, its figure, the figure that it is divided by if any, and the target for the result.
const ROWS: &[(&str, &str, Option<&str>, Target)] = &[
    ("/pay_user, spread", "spread/s", Some("sql spread/s"), AtLeast(4.5)),
    ("/pay_user, spread: p99 against median", "spread p99 s", Some("spread p50 s"), AtMost(4.0)),
    ("/pay_user, to one account", "hot/s", Some("sql hot/s"), AtLeast(12.0)),
    ("/v1/transfers/batch", "batch/s", Some("sql spread/s"), AtLeast(8.0)),
    ("Longest wait for a seal, at full load", "seal lag s", None, AtMost(3.0)),
    ("Import orders", "orders s", Some("sql orders s"), AtMost(2.5)),
    ("Import a Shopify export", "export s", Some("sql export s"), AtMost(3.0)),
    ("Import a Shopify export: largest program", "export peak MiB", None, AtMost(256.0)),
    ("Import collections", "collections s", Some("sql collections s"), AtMost(2.0)),
    ("Payout run", "run s", Some("sql group s"), AtMost(2.0)),
    ("Payout run and its postings", "postings s", Some("sql group s"), AtMost(6.0)),
    ("Contracts: payout run", "contracts run s", Some("contracts sql group s"), AtMost(1.0)),
    (
        "Contracts: and its postings",
        "contracts postings s",
        Some("contracts sql group s"),
        Reported,
    ),
    ("Contracts: largest program, peak", "contracts peak MiB", None, AtMost(256.0)),
    ("Match 100,000 bank entries", "large statement s", Some("small statement s"), AtMost(13.0)),
    ("Bank files and entries: largest program", "large statement peak MiB", None, AtMost(256.0)),
    ("Forecast", "forecast s", Some("sql group s"), AtMost(0.1)),
    ("Yearly report", "report s", Some("sql group s"), AtMost(0.1)),
    ("Page of history", "history s", Some("sql group s"), AtMost(0.1)),
    ("Page of a statement", "statement s", Some("sql group s"), AtMost(0.1)),
    ("/pay_user during an import and run", "busy/s", None, Reported),
    ("/pay_user during an import and run: p99", "busy p99 s", None, Reported),
    ("Disbursements in the run", "disbursements", None, Reported),
    ("10x: import orders", "10x orders s", Some("orders s"), AtMost(13.0)),
    ("10x: import collections", "10x collections s", Some("collections s"), AtMost(13.0)),
    ("10x: payout run", "10x run s", Some("run s"), AtMost(13.0)),
    ("10x: forecast", "10x forecast s", Some("forecast s"), AtMost(2.0)),
    ("10x: yearly report", "10x report s", Some("report s"), AtMost(2.0)),
    ("10x: page of history", "10x history s", Some("history s"), AtMost(2.0)),
    ("10x: page of a statement", "10x statement s", Some("statement s"), AtMost(2.0)),
    ("10x: one more day's import and run", "10x next day s", Some("next day s"), AtMost(2.0)),
    ("10x: trial balance", "10x trial balance s", Some("trial balance s"), AtMost(2.0)),
    ("10x: one month's journal", "10x journal s", Some("journal s"), AtMost(2.0)),
    ("10x: one month's summary", "10x summary s", Some("summary s"), AtMost(2.0)),
    ("Whole journal: legs", "whole journal legs", None, AtLeast(1_000_000.0)),
    ("Whole journal, as CSV", "whole journal s", None, Reported),
    ("Whole journal: largest program, peak", "whole journal peak MiB", None, AtMost(256.0)),
    ("First close, of 11 months", "10x close s", None, Reported),
    (
        "10x merchants: the day's run",
        "10x merchants: day's run s",
        Some("merchants: day's run s"),
        AtMost(2.0),
    ),
    (
        "10x merchants: bank preview",
        "10x merchants: preview s",
        Some("merchants: preview s"),
        AtMost(2.0),
    ),
    (
        "10x merchants: overview",
        "10x merchants: overview s",
        Some("merchants: overview s"),
        AtMost(2.0),
    ),
    (
        "10x merchants: page of a list",
        "10x merchants: list s",
        Some("merchants: list s"),
        AtMost(2.0),
    ),
    (
        "10x merchants: import merchants",
        "10x merchants: import s",
        Some("merchants: import s"),
        AtMost(13.0),
    ),
    (
        "10x merchants: import an order for each",
        "10x merchants: import orders s",
        Some("merchants: import orders s"),
        AtMost(13.0),
    ),
    (
        "10x merchants: run that pays each",
        "10x merchants: full run s",
        Some("merchants: full run s"),
        AtMost(13.0),
    ),
    ("10x merchants: verify", "10x merchants: verify s", Some("merchants: verify s"), AtMost(13.0)),
    ("10x merchants: close", "10x merchants: close s", Some("merchants: close s"), AtMost(13.0)),
    (
        "10x merchants: invoicing",
        "10x merchants: invoicing s",
        Some("merchants: invoicing s"),
        AtMost(13.0),
    ),
    (
        "10x merchants: report by merchant",
        "10x merchants: report s",
        Some("merchants: report s"),
        AtMost(13.0),
    ),
    ("10x merchants: largest program, peak", "10x merchants: peak MiB", None, AtMost(256.0)),
    (
        "Import refunds, against orders",
        "corrections: refunds s",
        Some("corrections: orders s"),
        AtMost(3.0),
    ),
    (
        "Import adjustments, against orders",
        "corrections: adjustments s",
        Some("corrections: orders s"),
        AtMost(3.0),
    ),
    ("Refunds and adjustments: largest program", "corrections: peak MiB", None, AtMost(256.0)),
    ("One more day's import and run", "next day s", None, Reported),
    ("Largest program, idle", "idle MiB", None, AtMost(30.0)),
    ("Largest program, peak", "peak MiB", None, AtMost(256.0)),
    ("10x: largest program, peak", "10x peak MiB", None, AtMost(256.0)),
];

/// A ratio is taken within each round, and the table shows the median of those.
pub fn table(rounds: &[Figures]) -> Table {
    let median = |of: &dyn Fn(&Figures) -> Option<f64>| {
        let mut values: Vec<f64> = rounds.iter().filter_map(of).collect();
        values.sort_by(f64::total_cmp);
        values.get(values.len() / 2).copied()
    };
    let figure = |name: &str| median(&|round| round.get(name).copied());
    let mut table = Table::new();
    table.load_style(ASCII_MARKDOWN);
    table.set_header(["Work", "Remit", "Against", "Ratio", "Target", "Met"]);
    let mut add_row = |work: &str, name: &str, against: Option<&str>, target: Target| {
        let Some(measured) = figure(name) else { return };
        let ratio = median(&|round| Some(round.get(name)? / round.get(against?)?));
        let judged = ratio.unwrap_or(measured);
        let (target, met) = match target {
            AtLeast(least) => (format!("at least {least}"), Some(judged >= least)),
            AtMost(most) => (format!("at most {most}"), Some(judged <= most)),
            Reported => (String::new(), None),
        };
        table.add_row([
            work.to_owned(),
            with_unit(name, measured),
            against.and_then(|name| Some(with_unit(name, figure(name)?))).unwrap_or_default(),
            ratio.map(|ratio| format!("{ratio:.2}")).unwrap_or_default(),
            target,
            met.map(|met| if met { "yes" } else { "NO" }).unwrap_or_default().to_owned(),
        ]);
    };
    for &(work, name, against, target) in ROWS {
        add_row(work, name, against, target);
    }
    for (kind, pages) in [("console page", console::PAGES), ("accountant's page", console::REPORTS)]
    {
        let ratios = pages.iter().filter_map(|page| {
            let (more, fewer) =
                (format!("10x merchants: {page} s"), format!("merchants: {page} s"));
            let ratio = median(&|round| Some(round.get(&more)? / round.get(&fewer)?))?;
            Some((ratio, page, more, fewer))
        });
        if let Some((_, page, more, fewer)) = ratios.max_by(|a, b| a.0.total_cmp(&b.0)) {
            let work = format!("10x merchants: worst {kind}, {page}");
            add_row(&work, &more, Some(fewer.as_str()), AtMost(2.0));
        }
    }
    table
}

/// A figure's name ends in its unit.
fn with_unit(name: &str, value: f64) -> String {
    match name.rsplit(' ').next().unwrap_or(name) {
        "s" if value < 0.1 => format!("{:.1} ms", value * 1000.0),
        "s" => format!("{value:.2} s"),
        "MiB" => format!("{value:.0} MiB"),
        rate if rate.ends_with("/s") => format!("{value:.0}/s"),
        _ => format!("{value:.0}"),
    }
}
