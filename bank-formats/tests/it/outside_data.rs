//! Real banks' files, and the published schemas.

use std::{
    env, fs,
    io::Write,
    path::PathBuf,
    process::{Command, Stdio},
};

use bank_formats::{Balance, Contents, Status, amounts_like};

use crate::{
    read,
    writing::{sepa_order, yen_order},
};

fn data(path: &str) -> PathBuf {
    PathBuf::from(env::var_os("REMIT_OUTSIDE_DATA").unwrap()).join("data").join(path)
}

/// Compares what `rows_of` makes of each file in these folders with the table's first columns.
fn assert_table(table: &str, folders: &[&str], rows_of: fn(Contents) -> Vec<Vec<String>>) {
    let mut table = csv::Reader::from_path(data(table)).unwrap();
    let table: Vec<_> = table.records().map(Result::unwrap).collect();
    let mut compared = 0;
    for folder in folders {
        for file in fs::read_dir(data("bank").join(folder)).unwrap().map(Result::unwrap) {
            let name = format!("{folder}/{}", file.file_name().display());
            let contents = read(fs::read(file.path()).unwrap());
            let found = rows_of(contents.unwrap_or_else(|refusal| panic!("{name}: {refusal}")));
            let expected = table.iter().filter(|row| row[0] == name);
            let expected: Vec<Vec<_>> =
                expected.map(|row| row.iter().skip(1).take(found[0].len()).collect()).collect();
            assert_eq!(found, expected, "{name}");
            compared += found.len();
        }
    }
    assert_eq!(compared, table.len());
}

#[test]
#[ignore = "needs the outside data"]
fn outside_data_statements_give_their_figures() {
    assert_table("bank/expected.csv", &["camt052", "camt053", "camt054", "mt940"], |contents| {
        let mut rows = Vec::new();
        for statement in contents.statements {
            let currency = amounts_like(&statement.currency);
            let balance = |balance: Option<Balance>| {
                balance.map(|balance| currency.format(balance.amount)).unwrap_or_default()
            };
            let balanced = match statement.balanced() {
                Some(true) => "yes",
                Some(false) => "no",
                None => "n/a",
            };
            rows.push(vec![
                statement.id,
                statement.account,
                statement.currency,
                balance(statement.opening),
                balance(statement.closing),
                statement.entries.len().to_string(),
                currency.format(statement.credits),
                currency.format(statement.debits),
                balanced.to_owned(),
            ]);
        }
        rows
    });
}

#[test]
#[ignore = "needs the outside data"]
fn outside_data_status_reports_give_their_statuses() {
    assert_table("bank/expected-pain002.csv", &["pain002"], |contents| {
        let row = |level: &str, id: String, status: Status| {
            vec![level.to_owned(), id, status.code, status.reasons.join(" ")]
        };
        let mut rows = Vec::new();
        for report in contents.reports {
            rows.push(row("group", report.file_id, report.status));
            for batch in report.batches {
                rows.push(row("batch", batch.batch_id, batch.status));
                for payment in batch.payments {
                    rows.push(row("transaction", payment.end_to_end_id.unwrap(), payment.status));
                }
            }
        }
        rows
    });
}

#[test]
#[ignore = "needs the outside data"]
fn outside_data_orders_pass_the_schemas() {
    for (order, schema) in [
        (sepa_order(), "sepa/pain.001.001.09.xsd"),
        (sepa_order(), "sepa/pain.001.001.09_GBIC_4.xsd"),
        (yen_order(), "sepa/pain.001.001.09.xsd"),
    ] {
        let mut xmllint = Command::new("xmllint");
        xmllint.args(["--noout", "--schema"]).arg(data(schema)).arg("-");
        let mut xmllint = xmllint.stdin(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
        xmllint.stdin.take().unwrap().write_all(&order.to_xml().unwrap()).unwrap();
        let output = xmllint.wait_with_output().unwrap();
        assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    }
}
