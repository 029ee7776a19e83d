//! The files in e2e/cases: each is one way in which a file could be misread, or a shop's export.

use std::path::Path;

use serde_json::Value;
use testkit::Stack;

use super::{assert_books_agree, fields, outcome, path, problems, totals, void};
use crate::stack;

struct Case {
    file: &'static str,
    options: &'static str,
    /// Accepted, duplicates, rejected and skipped.
    counts: [u64; 4],
    /// The amount, refunds and chargebacks, then the first and last date.
    totals: &'static str,
    /// The line and code of each rejection, then of each warning.
    problems: &'static [&'static str],
    /// What each of those must say.
    advice: &'static str,
}

const PLAIN: Case =
    Case { file: "", options: "", counts: [0; 4], totals: "", problems: &[], advice: "" };

const FAULTS: &[Case] = &[
    Case {
        file: "again-without-ids.csv",
        counts: [0, 0, 2, 0],
        problems: &["2 possible_duplicate", "3 possible_duplicate"],
        advice: "append=true",
        ..PLAIN
    },
    Case {
        file: "again-without-ids.csv",
        options: "append=true",
        counts: [2, 0, 0, 0],
        totals: "EUR 140.47 0.00 0.00 2026-04-15 2026-04-15",
        ..PLAIN
    },
    Case {
        file: "formula-ids.xlsx",
        counts: [0, 0, 2, 0],
        problems: &["2 formula_without_result", "3 formula_without_result"],
        advice: "save it",
        ..PLAIN
    },
    Case {
        file: "failed-orders.csv",
        counts: [1, 0, 2, 0],
        totals: "EUR 100.00 0.00 0.00 2026-04-15 2026-04-15",
        problems: &["3 not_paid", "4 not_paid"],
        advice: "keep.status=",
        ..PLAIN
    },
    Case {
        file: "failed-orders.csv",
        options: "keep.status=completed",
        counts: [1, 0, 0, 2],
        totals: "EUR 100.00 0.00 0.00 2026-04-15 2026-04-15",
        ..PLAIN
    },
    Case {
        file: "other-currency.csv",
        counts: [0, 0, 1, 0],
        problems: &["2 currency_mismatch"],
        advice: "column.currency=order_currency",
        ..PLAIN
    },
    Case {
        file: "currency-format.xlsx",
        counts: [0, 0, 1, 0],
        problems: &["2 currency_mismatch"],
        advice: "ignore=formats",
        ..PLAIN
    },
    Case {
        file: "line-items.csv",
        counts: [1, 0, 2, 0],
        totals: "EUR 20.00 0.00 0.00 2026-04-15 2026-04-15",
        problems: &["3 repeated_id", "4 repeated_id"],
        advice: "lines=sum",
        ..PLAIN
    },
    Case {
        file: "line-items.csv",
        options: "lines=sum",
        counts: [1, 0, 0, 2],
        totals: "EUR 60.00 0.00 0.00 2026-04-15 2026-04-15",
        ..PLAIN
    },
    Case {
        file: "hidden-rows.xlsx",
        counts: [3, 0, 0, 0],
        totals: "EUR 60.00 0.00 0.00 2026-04-15 2026-04-15",
        problems: &["3 hidden_rows"],
        advice: "2 hidden",
        ..PLAIN
    },
    Case {
        file: "half-swapped-dates.xlsx",
        counts: [2, 0, 2, 0],
        totals: "EUR 20.00 0.00 0.00 2026-04-13 2026-04-14",
        problems: &["2 ambiguous_date", "3 ambiguous_date"],
        advice: "date_order=",
        ..PLAIN
    },
    Case {
        file: "early-dates.csv",
        counts: [2, 0, 0, 0],
        totals: "EUR 20.00 0.00 0.00 1970-01-01 2015-04-26",
        problems: &["2 early_date", "3 early_date"],
        advice: "live_on",
        ..PLAIN
    },
    Case {
        file: "subtraction.xlsx",
        counts: [2, 0, 0, 0],
        totals: "EUR 52.46 0.00 0.00 2026-04-15 2026-04-15",
        ..PLAIN
    },
    Case {
        file: "shared-numbers.csv",
        counts: [1, 0, 1, 0],
        totals: "EUR 10.00 0.00 0.00 2026-04-15 2026-04-15",
        problems: &["3 conflict"],
        advice: "ids=per_merchant",
        ..PLAIN
    },
    Case {
        file: "shared-numbers.csv",
        options: "ids=per_merchant",
        counts: [2, 0, 0, 0],
        totals: "EUR 30.00 0.00 0.00 2026-04-15 2026-04-15",
        ..PLAIN
    },
    Case {
        file: "negative-refunds.csv",
        counts: [0, 0, 2, 0],
        problems: &["2 invalid_amount", "3 invalid_amount"],
        advice: "negative=refund",
        ..PLAIN
    },
    Case {
        file: "negative-refunds.csv",
        options: "negative=refund",
        counts: [2, 0, 0, 0],
        totals: "EUR 0.00 20.00 0.00 2026-04-16 2026-04-16",
        ..PLAIN
    },
    Case {
        file: "zone-names.csv",
        counts: [0, 0, 2, 0],
        problems: &["2 invalid_date", "3 invalid_date"],
        advice: "timezone=",
        ..PLAIN
    },
    Case {
        file: "zone-names.csv",
        options: "timezone=Europe/Berlin",
        counts: [2, 0, 0, 0],
        totals: "EUR 20.00 0.00 0.00 2026-03-20 2026-06-19",
        ..PLAIN
    },
];

const EXPORTS: &[Case] = &[
    Case {
        file: "shopify.csv",
        options: "profile=shopify&merchant=shop",
        counts: [3, 0, 0, 3],
        totals: "EUR 245.90 100.00 0.00 2026-04-15 2026-04-16",
        ..PLAIN
    },
    Case {
        file: "woocommerce.csv",
        options: "profile=woocommerce&merchant=shop",
        counts: [3, 0, 0, 2],
        totals: "EUR 239.90 45.00 0.00 2026-04-15 2026-04-16",
        ..PLAIN
    },
    Case {
        file: "stripe.csv",
        options: "profile=stripe&merchant=shop",
        counts: [3, 0, 0, 1],
        totals: "EUR 400.20 100.00 0.00 2026-04-15 2026-04-16",
        ..PLAIN
    },
    Case {
        file: "stripe-balance.csv",
        options: "profile=stripe-balance&merchant=shop",
        counts: [3, 0, 0, 1],
        totals: "EUR 119.00 19.00 100.00 2026-04-15 2026-04-17",
        ..PLAIN
    },
    Case {
        file: "paypal.csv",
        options: "profile=paypal&merchant=shop&timezone=Europe/Berlin",
        counts: [2, 0, 0, 3],
        totals: "EUR 1120.00 120.00 0.00 2026-04-15 2026-04-16",
        ..PLAIN
    },
    Case {
        file: "etsy.csv",
        options: "profile=etsy&merchant=shop",
        counts: [2, 0, 0, 0],
        totals: "EUR 51.50 0.00 0.00 2026-04-02 2026-04-15",
        ..PLAIN
    },
];

pub fn case_file(name: &str) -> Vec<u8> {
    std::fs::read(Path::new(env!("CARGO_MANIFEST_DIR")).join("cases").join(name)).unwrap()
}

/// With the merchants `shop` and `other`, and two orders of the first.
pub async fn stack_with_shops() -> Stack {
    let stack = stack(&[]).await;
    super::import(&stack, "merchants", case_file("merchants.csv")).await;
    super::import(&stack, "orders", case_file("stored.csv")).await;
    stack
}

impl Case {
    async fn send(&self, stack: &Stack, more_options: &str) -> Value {
        let kind = if self.file.contains("refunds") { "refunds" } else { "orders" };
        let options = format!("{}&{more_options}", self.options);
        stack.admin.import(kind, &options, case_file(self.file)).await.expect(200)
    }

    /// Gives the import that stored its rows.
    async fn check(&self, stack: &Stack) -> Value {
        let name = format!("{} {}", self.file, self.options);
        let dry_run = self.send(stack, "dry_run=true").await;
        let first = self.send(stack, "").await;
        for import in [&dry_run, &first] {
            let problems = problems(stack, import).await;
            assert_eq!(fields(&problems, &["line", "code"]), self.problems, "{name}: {problems:?}");
            for detail in fields(&problems, &["detail"]) {
                assert!(detail.contains(self.advice), "{name}: {detail}");
            }
            assert_eq!((outcome(import), &*totals(import)), (self.counts, self.totals), "{name}");
            let skipped = stack.admin.list(&path(import, "/skipped")).await;
            assert_eq!(import["skipped"], skipped.len(), "{name}");
        }

        let again = self.send(stack, "").await;
        let [accepted, _, rejected, skipped] = self.counts;
        assert_eq!(outcome(&again), [0, accepted, rejected, skipped], "{name}");
        assert_eq!(totals(&again), "", "{name}");
        first
    }
}

#[tokio::test]
async fn no_fault_passes_in_silence_and_its_option_settles_it() {
    let stack = stack_with_shops().await;
    for case in FAULTS {
        let import = case.check(&stack).await;
        void(&stack, &import, "confirm=true").await.expect(200);
    }
    assert_eq!(fields(&stack.admin.list("/v1/orders").await, &["id"]), ["A-1", "A-2"]);
    assert_books_agree(&stack).await;
}

#[tokio::test]
async fn each_export_is_refused_with_the_name_of_its_profile_and_read_by_that() {
    let stack = stack_with_shops().await;
    for case in EXPORTS {
        let refusal = stack.admin.import("orders", "", case_file(case.file)).await.expect(422);
        let advice = format!("profile={} and merchant=", case.file.trim_end_matches(".csv"));
        assert!(refusal["detail"].as_str().unwrap().contains(&advice), "{refusal}");
        case.check(&stack).await;
    }
    let order = stack.admin.get("/v1/orders/shop:%231005").await.expect(200);
    assert_eq!(fields(&[order], &["amount", "refunded"]), ["60.00 20.00"]);
    let order = stack.admin.get("/v1/orders/ch_9").await.expect(200);
    assert_eq!(fields(&[order], &["refunded", "charged_back"]), ["19.00 100.00"]);
    super::run_through(&stack, "2026-04-30").await;
    assert_books_agree(&stack).await;
}
