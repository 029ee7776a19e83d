//! A sample of each kind, saved in every ordinary way, gives what the clean file gives.

use std::io::Write;

use import_svc::kind::{Holds, Kind};
use jiff::civil::DateTime;
use rust_xlsxwriter::{ExcelDateTime, Format, Workbook};

use crate::{
    reader::read,
    service::{COLLECTIONS_HEADER, Instruction},
};

type Cells = Vec<Vec<String>>;

pub fn sample(kind: Kind) -> String {
    match kind {
        Kind::Merchants => {
            "reference,email,live_on,disbursement_frequency,minimum_monthly_fee,name\n\
             fig_tree,pay@fig-tree.example,2023-02-03,DAILY,15.0,Figuier à Paris\n\
             kiln,,2022-12-14,WEEKLY,1250.5,Kiln; \"the\" pottery\n"
                .to_owned()
        }
        Kind::Orders => "id,merchant_reference,amount,created_at\n\
             000123,fig_tree,110.7,2023-02-03\n\
             464366128e55,kiln,19.99,2023-01-31\n\
             9001,kiln,1234567.89,2023-12-01\n"
            .to_owned(),
        Kind::Refunds => "id,order_id,amount,created_at\n\
             r1,000123,0.07,2023-02-04\nr2,9001,1000,2023-12-25\n"
            .to_owned(),
        Kind::Adjustments => "id,merchant_reference,kind,amount,reason,date\n\
             a1,kiln,goodwill,12.5,Late payout,2023-02-04\n\
             a2,fig_tree,fee,1000,Waived,2023-12-25\n"
            .to_owned(),
        Kind::BankStatements => unreachable!("a statement is no table"),
        Kind::Collections => {
            [("2024-02-03T15:59:59Z", "64.40"), ("2024-02-29T16:00:00Z", "1200.00")]
                .map(|(due, amount)| Instruction { amount, ..Instruction::due(due) }.line())
                .into_iter()
                .fold(COLLECTIONS_HEADER.to_owned(), |file, line| file + &line)
        }
    }
}

fn cells(kind: Kind) -> Cells {
    sample(kind).lines().map(|line| line.split(',').map(str::to_owned).collect()).collect()
}

fn holds(kind: Kind, name: &str) -> Holds {
    let column = kind.columns().iter().find(|column| column.name == name);
    column.map_or(Holds::Text, |column| column.holds)
}

fn respelt(kind: Kind, wanted: Holds, spell: impl Fn(&str) -> String) -> Cells {
    let mut rows = cells(kind);
    let (header, body) = rows.split_first_mut().unwrap();
    for (cell, name) in body.iter_mut().flat_map(|row| row.iter_mut().zip(&*header)) {
        if holds(kind, name) == wanted {
            *cell = spell(cell);
        }
    }
    rows
}

fn saved(rows: &Cells, separator: u8, quotes: csv::QuoteStyle) -> String {
    let mut writer =
        csv::WriterBuilder::new().delimiter(separator).quote_style(quotes).from_writer(Vec::new());
    rows.iter().for_each(|row| writer.write_record(row).unwrap());
    String::from_utf8(writer.into_inner().unwrap()).unwrap()
}

fn time(cell: &str) -> DateTime {
    cell.trim_end_matches('Z').parse().unwrap()
}

/// Numbers and dates are typed cells, on a second sheet, below a title and beside an empty column.
pub fn workbook(kind: Kind) -> Vec<u8> {
    let (rows, mut book) = (cells(kind), Workbook::new());
    book.add_worksheet().write(0, 0, "Read me first").unwrap();
    let sheet = book.add_worksheet();
    sheet.write(0, 0, "Export").unwrap();
    let as_date = Format::new().set_num_format("dd/mm/yyyy hh:mm");
    for (row, cells) in (2..).zip(&rows) {
        for ((column, cell), name) in (1..).zip(cells).zip(&rows[0]) {
            let whole = cell.parse::<u32>().is_ok() && !cell.starts_with('0');
            if row > 2 && holds(kind, name) == Holds::Dates {
                let date = ExcelDateTime::parse_from_str(&time(cell).to_string()).unwrap();
                sheet.write_with_format(row, column, &date, &as_date).unwrap();
            } else if row > 2 && (whole || holds(kind, name) == Holds::Amounts) {
                // One step off, as the result of a formula often is.
                sheet.write(row, column, cell.parse::<f64>().unwrap().next_down()).unwrap();
            } else {
                sheet.write(row, column, cell).unwrap();
            }
        }
    }
    book.save_to_buffer().unwrap()
}

pub fn gzip(bytes: &[u8]) -> Vec<u8> {
    let mut encoder = flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::fast());
    encoder.write_all(bytes).unwrap();
    encoder.finish().unwrap()
}

fn grouped(amount: &str, group: &str, mark: &str) -> String {
    let (whole, fraction) = amount.split_once('.').unwrap_or((amount, ""));
    let groups: Vec<_> = whole.as_bytes().rchunks(3).rev().map(String::from_utf8_lossy).collect();
    format!("{}{mark}{fraction:0<2}", groups.join(group))
}

fn forms(kind: Kind) -> Vec<(String, Vec<u8>)> {
    use csv::QuoteStyle::{Always, Necessary};
    let rows = cells(kind);
    let csv = |rows: &Cells| saved(rows, b',', Necessary);
    let edited = |edit: fn(usize, &mut Vec<String>)| {
        let mut rows = rows.clone();
        rows.iter_mut().enumerate().for_each(|(index, row)| edit(index, row));
        csv(&rows)
    };
    let (plain, sign) = (csv(&rows), if kind == Kind::Collections { "£" } else { "€" });
    let amounts = |spell: &dyn Fn(&str) -> String| csv(&respelt(kind, Holds::Amounts, spell));
    let mut texts = vec![
        ("semicolons", saved(&rows, b';', Necessary)),
        ("tabs", saved(&rows, b'\t', Necessary)),
        ("all quoted", saved(&rows, b',', Always)),
        ("BOM", format!("\u{feff}{plain}")),
        ("CRLF", plain.replace('\n', "\r\n")),
        ("CR", plain.replace('\n', "\r")),
        ("no last line end", plain.trim_end().to_owned()),
        ("blank rows", plain.replace('\n', "\n\n,,,\n  \n")),
        ("title rows", format!("sep=,\n\"Report; amount, id\n\nPrinted,today\n{plain}")),
        (
            "padded",
            edited(|_, row| row.iter_mut().for_each(|cell| *cell = format!(" {cell}\u{a0}"))),
        ),
        ("columns reversed", edited(|_, row| row.reverse())),
        ("a note with a line break", edited(|_, row| row.insert(0, "one,\ntwo".into()))),
        ("a last empty column", edited(|_, row| row.push(String::new()))),
        (
            "header case",
            edited(|index, row| {
                let header = row.iter_mut().filter(|_| index == 0);
                header.for_each(|name| *name = name.to_uppercase().replace('_', " "));
            }),
        ),
        ("decimal commas", amounts(&|amount| amount.replace('.', ","))),
        ("grouped by commas", amounts(&|amount| format!("{sign}{}", grouped(amount, ",", ".")))),
        ("grouped by points", amounts(&|amount| format!("{} {sign}", grouped(amount, ".", ",")))),
    ];
    for format in
        ["%d.%m.%Y %T", "%d.%m.%y %T", "%-d %b %Y %T", "%d/%m/%Y %T", "%-m/%-d/%Y %r", "%F %T"]
    {
        let spell = |cell: &str| time(cell).strftime(format).to_string();
        texts.push((format, csv(&respelt(kind, Holds::Dates, spell))));
    }
    let utf16 = |bytes: fn(u16) -> [u8; 2]| {
        format!("\u{feff}{plain}").encode_utf16().flat_map(bytes).collect::<Vec<u8>>()
    };
    let binary = [
        ("UTF-16LE", utf16(u16::to_le_bytes)),
        ("UTF-16BE", utf16(u16::to_be_bytes)),
        ("gzip", gzip(plain.as_bytes())),
        ("xlsx", workbook(kind)),
    ];
    let texts = texts.into_iter().map(|(name, text)| (name, text.into_bytes()));
    texts.chain(binary).map(|(name, bytes)| (format!("{kind}, {name}"), bytes)).collect()
}

#[test]
fn every_ordinary_form_gives_the_clean_result() {
    for kind in Kind::TABLES {
        let clean = read(kind.name(), sample(kind)).unwrap();
        assert_eq!(clean.rows.len(), sample(kind).lines().count() - 1, "{:?}", clean.rejected);
        for (name, bytes) in forms(kind) {
            let read = read(kind.name(), bytes).unwrap_or_else(|e| panic!("{name}: {e}"));
            assert_eq!(read.rows, clean.rows, "{name}: {:?}", read.rejected);
            assert!(read.rejected.is_empty(), "{name}: {:?}", read.rejected);
        }
    }
}

#[test]
fn a_workbook_keeps_cents_zeros_and_row_numbers() {
    let read = read("orders", workbook(Kind::Orders)).unwrap();
    assert_eq!(
        read.rows[..2],
        ["000123 fig_tree 110.7 2023-02-03", "464366128e55 kiln 19.99 2023-01-31"]
    );
    assert_eq!(read.lines, [4, 5, 6]);
}

#[test]
fn a_number_cell_is_never_ambiguous_and_a_long_one_is_a_damaged_id() {
    let mut book = Workbook::new();
    let sheet = book.add_worksheet();
    sheet.write_row(0, 0, ["id", "amount", "merchant_reference", "created_at"]).unwrap();
    for (row, id) in [(1, 123_456_789_012_345.0), (2, 1_234_567_890_123_456_789.0)] {
        sheet.write_row(row, 0, [id, 1.234]).unwrap();
        sheet.write_row(row, 2, ["kiln", "2023-01-31"]).unwrap();
    }
    let read = read("orders decimal=comma", book.save_to_buffer().unwrap()).unwrap();
    assert_eq!(read.rows, ["123456789012345 kiln 1.234 2023-01-31"]);
    assert_eq!(read.codes(), [(3, "damaged_id")]);
}

#[test]
fn bytes_that_are_not_utf8_reject_their_row_until_the_encoding_is_named() {
    let clean = sample(Kind::Merchants);
    let latin = encoding_rs::WINDOWS_1252.encode(&clean).0;
    let unnamed = read("merchants", &latin).unwrap();
    assert_eq!((unnamed.codes(), &unnamed.lines[..]), (vec![(2, "invalid_encoding")], &[3][..]));
    assert!(unnamed.rejected[0].1.detail.contains("encoding="));
    for name in ["windows-1252", "CP1252", "latin-1", "ISO-8859-1"] {
        let named = read(&format!("merchants encoding={name}"), &latin).unwrap();
        assert_eq!(named.rows, read("merchants", &clean).unwrap().rows);
    }
}
