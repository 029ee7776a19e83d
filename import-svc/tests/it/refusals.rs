//! Files that are refused whole, and rows that cost only themselves.

use std::io::{Cursor, Write};

use import_svc::{
    file::{self, MAX_ROW_BYTES},
    kind::Kind,
};
use tonic::Code;

use crate::{
    forms::{gzip, sample, workbook},
    reader::read,
};

const HEADER: &str = "id,merchant_reference,amount,created_at,note\n";

#[test]
fn an_unreadable_file_is_refused_with_what_was_expected_and_found() {
    let (packed, book) = (gzip(sample(Kind::Orders).as_bytes()), workbook(Kind::Orders));
    let merchants = sample(Kind::Merchants);
    let cases: [(&[u8], &str, &str); 10] = [
        (b"", "empty_file", "merchant_reference, amount, created_at"),
        (b"\xef\xbb\xbf\r\n \n", "empty_file", "empty"),
        (b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR", "unsupported_format", "binary"),
        (b"\xd0\xcf\x11\xe0\xa1\xb1\x1a\xe1", "unsupported_format", ".xls"),
        (
            b"Title\nid;merchant_reference;total;created_at\n",
            "missing_column",
            "line 2 is missing amount",
        ),
        (b"a1,kiln,5.00,2023-01-31\n", "missing_column", "a1,kiln"),
        (b"merchant_reference,amount,Amount,created_at\n", "repeated_column", "amount twice"),
        (merchants.as_bytes(), "wrong_kind", "file of merchants"),
        (&packed[..packed.len() - 9], "damaged_file", "gzip"),
        (&book[..book.len() / 2], "damaged_file", ".xlsx"),
    ];
    for (bytes, code, words) in cases {
        let refusal = read("orders", bytes).unwrap_err();
        assert_eq!((refusal.kind, &*refusal.code), (Code::FailedPrecondition, code), "{refusal}");
        assert!(refusal.detail.replace("\", \"", ",").contains(words), "{refusal}");
    }
}

#[test]
fn a_wrong_option_is_refused_by_name() {
    for option in ["encoding=klingon", "date_order=ymdx", "decimal=both", "currency=XAU"] {
        let refusal = read(&format!("orders {option}"), HEADER).unwrap_err();
        assert_eq!(refusal.kind, Code::InvalidArgument);
        assert!(refusal.detail.starts_with(option.split('=').next().unwrap()), "{refusal}");
    }
    assert_eq!(read("invoices", HEADER).unwrap_err().code, "unknown_kind");
}

#[test]
fn a_workbook_is_measured_by_what_it_unpacks_to() {
    let mut archive = zip::ZipWriter::new(Cursor::new(Vec::new()));
    archive.start_file("part", zip::write::SimpleFileOptions::default()).unwrap();
    archive.write_all(&vec![0; 1 << 20]).unwrap();
    let mut archive = zip::ZipWriter::new_append(archive.finish().unwrap()).unwrap();
    for copy in 0..file::MAX_UNPACKED_WORKBOOK_BYTES >> 20 {
        archive.deep_copy_file("part", &format!("part{copy}")).unwrap();
    }
    let refusal = read("orders", archive.finish().unwrap().into_inner()).unwrap_err();
    assert_eq!((refusal.kind, &*refusal.code), (Code::OutOfRange, "too_large"));

    assert!(file::check_size(b"PK\x03\x04", file::MAX_WORKBOOK_BYTES + 1).is_err());
    assert!(file::check_size(b"id,m", file::MAX_FILE_BYTES).is_ok());
    assert!(file::check_size(b"id,m", file::MAX_FILE_BYTES + 1).is_err());
}

#[test]
fn an_unclosed_quote_costs_only_its_own_row() {
    let good = "g,kiln,1,2023-01-31,\n";
    for later in [good, "q,\"kiln\",1,2023-01-31,\n", "q,kiln,1,2023-01-31,a 12\"\n"] {
        for bad in ["b,\"kiln,1,2023-01-31,\n", "b,kiln,1,2023-01-31,\"open\n"] {
            let read = read("orders", [HEADER, good, bad, good, later, good].concat()).unwrap();
            assert_eq!(read.codes(), [(3, "unclosed_quote")], "{bad}{later}");
            assert_eq!(read.lines, [2, 4, 5, 6]);
        }
    }
}

#[test]
fn lines_are_counted_as_an_editor_shows_them() {
    let rows = "\na,kiln,1,2023-01-31,\"two\r\nlines\"\r\n\rb,kiln,x,2023-01-31,\n";
    let read = read("orders", ["Title\n", HEADER, rows].concat()).unwrap();
    assert_eq!((read.codes(), &read.lines[..]), (vec![(7, "invalid_amount")], &[4][..]));
}

#[test]
fn a_row_at_the_limit_is_read_and_a_longer_one_is_rejected_alone() {
    let row = |bytes: usize| format!("a,kiln,1,2023-01-31,{}\r\n", "x".repeat(bytes - 20));
    let rows = [MAX_ROW_BYTES, MAX_ROW_BYTES + 1, 1 << 20, 30].map(row).concat();
    let read = read("orders", HEADER.to_owned() + &rows).unwrap();
    assert_eq!(read.codes(), [(3, "row_too_long"), (4, "row_too_long")]);
    assert_eq!(read.lines, [2, 5]);
}

#[test]
fn a_stray_separator_never_shifts_a_value() {
    let header = "merchant_reference,created_at,amount,note\n";
    let rows = "kiln,2023-01-31,10,50,\nkiln,2023-01-31\nkiln,2023-01-31,1,\0\nk\0,2023-01-31,1,\n";
    let shifted = read("orders", [header, rows].concat()).unwrap();
    let count = "wrong_column_count";
    assert_eq!(shifted.codes(), [(2, count), (3, count), (5, "invalid_text")]);

    let padded =
        "merchant_reference,created_at,amount\nkiln,2023-01-31,10,\nkiln,2023-01-31,10,50\n";
    assert_eq!(read("orders", padded).unwrap().codes(), [(3, count)]);
}

#[test]
fn an_amount_that_spills_under_a_nameless_column_is_not_cut_short() {
    let file = "merchant_reference,created_at,amount,\nkiln,2023-01-31,12,50\n\
                kiln,2023-01-31,1,250.00\nkiln,2023-01-31,12,checked\nkiln,2023-01-31,12,\n";
    let mut book = rust_xlsxwriter::Workbook::new();
    let cells = file.lines().map(|line| line.split(','));
    book.add_worksheet().write_row_matrix(0, 0, cells).unwrap();
    for bytes in [file.into(), book.save_to_buffer().unwrap()] {
        let read = read("orders", bytes).unwrap();
        assert_eq!(read.codes(), [(2, "wrong_column_count"), (3, "wrong_column_count")]);
        assert_eq!(read.lines, [4, 5]);
    }
}

#[test]
fn two_stray_quotes_are_told_from_a_cell_with_line_breaks() {
    let note_second = "id,note,merchant_reference,amount,created_at\n";
    for (header, rows, good, bad) in [
        (note_second, "a,\"cut\nb,x,m,2,2023-02-01\nc,TV 24\",m,4,2023-02-01", &[3, 4][..], 1),
        (HEADER, "a,m,1,2023-02-01,\"red, large\nb,m,2,2023-02-01,blue, 24\"", &[], 2),
        (HEADER, "a,m,1,2023-02-01,\"To:\nFlat 2, 14 High St, Leeds, LS1 4AB, UK\"", &[2], 0),
        (note_second, "a,\"To:\nFlat 2, Leeds\",m,1,2023-02-01", &[2], 0),
    ] {
        let read = read("orders", [header, rows].concat()).unwrap();
        assert_eq!((&read.lines[..], read.rejected.len()), (good, bad), "{rows}");
    }
}

#[test]
fn damage_to_a_name_does_not_hide_the_ids() {
    for name in ["ï»¿id".as_bytes(), b"\"id", b"id\xa0"] {
        let file = [name, b";merchant_reference;amount;created_at\nx1;kiln;1;2023-01-31"].concat();
        assert_eq!(read("orders", file).unwrap().rows, ["x1 kiln 1 2023-01-31"]);
    }
}

#[test]
fn an_update_needs_a_column_to_change() {
    let misspelt = read("merchants update", "reference;minimum fee\nkiln;5\n").unwrap_err();
    assert!(misspelt.detail.contains("is missing one to change"), "{misspelt}");
    let titled = "Reference;Fee changes\nreference;minimum_monthly_fee\nkiln;5\n";
    assert_eq!(read("merchants update", titled).unwrap().lines, [3]);
}

#[test]
fn a_zip_archive_or_a_hidden_sheet_is_named_as_the_cause() {
    let mut archive = zip::ZipWriter::new(Cursor::new(Vec::new()));
    archive.start_file("orders.csv", zip::write::SimpleFileOptions::default()).unwrap();
    let refusal = read("orders", archive.finish().unwrap().into_inner()).unwrap_err();
    assert!(refusal.code == "unsupported_format" && refusal.detail.contains("zip"), "{refusal}");

    let mut book = rust_xlsxwriter::Workbook::new();
    book.add_worksheet();
    book.add_worksheet().set_hidden(true).write_row(0, 0, HEADER.split(',')).unwrap();
    assert!(read("orders", book.save_to_buffer().unwrap()).unwrap_err().detail.contains("hidden"));
}
