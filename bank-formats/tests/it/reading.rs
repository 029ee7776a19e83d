use std::io::Cursor;

use bank_formats::{Balance, Format};
use encoding_rs::WINDOWS_1252;
use jiff::civil::date;

use crate::{CAMT, MT940, PAIN002, read, zip};

#[test]
fn a_camt_statement_counts_each_booked_entry_once_with_its_own_sign() {
    let statement = read(CAMT).unwrap().statements.remove(0);
    assert_eq!(statement.format, Format::Camt053);
    assert_eq!([&statement.id, &statement.currency], ["2027-45", "EUR"]);
    assert_eq!(statement.opening, Some(Balance { amount: 10_000, date: date(2027, 3, 4) }));
    assert_eq!(statement.closing.unwrap().amount, -3455);
    let amounts: Vec<_> = statement.entries.iter().map(|entry| entry.amount).collect();
    assert_eq!(amounts, [-11_904, 1499, -3050]);
    assert!(statement.entries.iter().all(|entry| entry.booked_on == date(2027, 3, 5)));
    assert_eq!(statement.balanced(), Some(true));

    let edited = read(CAMT.replace("34.55", "34.56")).unwrap();
    assert_eq!(edited.statements[0].imbalance(), Some(-1));
    assert_eq!(read(CAMT.replace("PRCD", "OPAV")).unwrap().statements[0].balanced(), None);
}

#[test]
fn camt_details_say_whose_money_it_is() {
    let entries = read(CAMT).unwrap().statements.remove(0).entries;
    let [named, unnamed] = &entries[0].details[..] else { panic!("{entries:?}") };
    assert_eq!(named.payment_ids, ["PAYMENT-1", "INSTRUCTION-1"]);
    assert_eq!(named.file_ids, ["FILE-1"]);
    assert_eq!((named.amount, named.counterparty.as_str()), (Some(1999), "Müller & Søn"));
    assert_eq!(named.return_reason, None);
    assert!(unnamed.payment_ids.is_empty());
    assert_eq!((unnamed.amount, unnamed.text.as_str()), (Some(9905), "payout <2>"));

    let reason = entries[1].details[0].return_reason.as_deref();
    assert_eq!(reason, Some("AC04 the account is closed (Konto erloschen)"));
    assert_eq!(entries[2].details[0].file_ids, ["FILE-2"]);
    assert_eq!(entries[2].details[0].text, "Batch of 3");
}

#[test]
fn mt940_has_reversals_dates_without_years_and_ids_across_lines() {
    let statement = read(MT940).unwrap().statements.remove(0);
    assert_eq!(statement.account, "37040044/0532013000");
    assert_eq!(statement.balanced(), Some(true));
    let amounts: Vec<_> = statement.entries.iter().map(|entry| entry.amount).collect();
    assert_eq!(amounts, [-1999, 1499, -500, 150]);
    assert_eq!(statement.entries[0].booked_on, date(2027, 1, 2));
    assert_eq!(statement.entries[1].booked_on, date(2027, 3, 1));

    let details: Vec<_> = statement.entries.iter().map(|entry| &entry.details[0]).collect();
    assert_eq!(details[0].payment_ids, ["K7Q2M9XW4TBA20261230-1"]);
    assert_eq!(details[0].counterparty, "Müller und Sohn");
    assert_eq!(details[1].return_reason.as_deref(), Some("Konto erloschen"));
    assert_eq!(details[2].payment_ids, ["PAYMENT-2"]);
    assert_eq!(details[2].counterparty, "CORNER BOOKS");
    assert!(details[3].payment_ids.is_empty());
    assert_eq!(read(MT940.replace('\n', "\r\n")).unwrap(), read(MT940).unwrap());
}

#[test]
fn a_status_report_keeps_each_level() {
    let report = read(PAIN002).unwrap().reports.remove(0);
    assert_eq!([&report.file_id, &report.status.code], ["FILE-1", ""]);
    let batch = &report.batches[0];
    assert_eq!([&batch.batch_id, &batch.status.code], ["BATCH-1", "PART"]);
    assert_eq!(batch.payments[0].end_to_end_id.as_deref(), Some("PAYMENT-1"));
    assert_eq!(batch.payments[0].status.reason_in_words(), "AC01 the account number is wrong");
}

#[test]
fn a_zip_gives_all_that_is_in_it() {
    let files = [("a.xml", CAMT), ("__MACOSX/._a.xml", "?"), ("b.sta", MT940), ("c.xml", PAIN002)];
    let contents = read(zip(&files)).unwrap();
    assert_eq!((contents.statements.len(), contents.reports.len()), (2, 1));
}

#[test]
fn text_is_read_in_the_encoding_that_is_named_or_declared() {
    let (bytes, ..) = WINDOWS_1252.encode(MT940);
    assert_eq!(read(&bytes).unwrap_err().code(), "unknown_encoding");
    let named = bank_formats::read(Cursor::new(bytes), Some(WINDOWS_1252));
    assert_eq!(named.unwrap(), read(MT940).unwrap());

    let declared = CAMT.replace("UTF-8", "ISO-8859-1");
    assert_eq!(read(WINDOWS_1252.encode(&declared).0).unwrap(), read(CAMT).unwrap());
    assert_eq!(read(format!("\u{feff}{CAMT}")).unwrap(), read(CAMT).unwrap());
}
