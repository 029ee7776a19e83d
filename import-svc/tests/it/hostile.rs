//! Small files that unpack to a great deal, and workbooks that no spreadsheet would write.

use std::io::{Cursor, Write};

use flate2::{Compression, write::GzEncoder};
use zip::{ZipWriter, write::SimpleFileOptions};

use crate::reader::read;

const MIB: usize = 1 << 20;
const COLUMNS: [&str; 4] = ["id", "merchant_reference", "amount", "created_at"];

fn inline(text: &str) -> String {
    format!(r#"<c t="inlineStr"><is><t>{text}</t></is></c>"#)
}

fn shared(number: usize) -> String {
    format!(r#"<c t="s"><v>{number}</v></c>"#)
}

/// An order of 5 at the shop `kiln`, whose id is in this cell.
fn order(id: &str) -> String {
    format!("<row>{id}{}<c><v>5</v></c>{}</row>", inline("kiln"), inline("2023-01-31"))
}

/// A workbook of orders, from the XML of its rows, its strings and its styles.
fn workbook(rows: &str, strings: &str, styles: &str) -> Vec<u8> {
    let link = |kind: &str, target: &str| {
        format!(r#"<Relationship Id="{kind}" Type="types/{kind}" Target="{target}"/>"#)
    };
    let links = link("worksheet", "sheet.xml")
        + &link("sharedStrings", "/xl/Texts.xml")
        + &link("styles", "styles.xml");
    let header = COLUMNS.map(inline).concat();
    let parts = [
        ("_rels/.rels", format!("<all>{}</all>", link("officeDocument", "xl/workbook.xml"))),
        ("xl/_rels/workbook.xml.rels", format!("<all>{links}</all>")),
        ("xl/workbook.xml", r#"<workbook><sheet name="A" r:id="worksheet"/></workbook>"#.into()),
        (
            "xl/sheet.xml",
            format!("<worksheet><sheetData><row>{header}</row>{rows}</sheetData></worksheet>"),
        ),
        ("xl/texts.xml", format!("<sst>{strings}</sst>")),
        ("xl/styles.xml", format!("<styleSheet>{styles}</styleSheet>")),
    ];
    let mut archive = ZipWriter::new(Cursor::new(Vec::new()));
    for (name, xml) in parts {
        archive.start_file(name, SimpleFileOptions::default().compression_level(Some(1))).unwrap();
        archive.write_all(xml.as_bytes()).unwrap();
    }
    archive.finish().unwrap().into_inner()
}

#[track_caller]
fn assert_refused(file: Vec<u8>, code: &str, cause: &str) {
    let refusal = read("orders", file).unwrap_err();
    assert!(refusal.code == code && refusal.detail.contains(cause), "{refusal}");
}

#[test]
fn strings_are_found_in_any_order_in_a_table_that_is_larger_than_its_cache() {
    let id = |number: usize| format!("id{number}-{}", "x".repeat(number % 40));
    let filler = format!("<si><t>{}</t></si>", "f".repeat(3000));
    let strings: String = (0..2000).map(|n| format!("<si><t>{}</t></si>{filler}", id(n))).collect();
    let numbers: Vec<usize> = (0..2000).map(|n| n * 1367 % 2000).collect();
    let rows: String = numbers.iter().map(|number| order(&shared(number * 2))).collect();
    let expected: Vec<_> =
        numbers.iter().map(|n| format!("{} kiln 5 2023-01-31", id(*n))).collect();
    assert_eq!(read("orders", workbook(&rows, &strings, "")).unwrap().rows, expected);
    assert_refused(workbook(&order(&shared(4000)), &strings, ""), "damaged_file", "a string");
}

#[test]
fn a_string_is_its_runs_joined_and_unescaped() {
    let strings = "<si><r><t> a&amp;</t></r><r><t><![CDATA[b]]>_x0041__x_&#x42;</t></r>\
                   <rPh><t>sound</t></rPh></si>";
    let read = read("orders", workbook(&order(&shared(0)), strings, "")).unwrap();
    assert_eq!(read.rows, ["a&bA_x_B kiln 5 2023-01-31"]);
}

#[test]
fn a_format_says_whether_a_number_is_a_date() {
    let row = format!(
        r#"<row><c s="0"><v>44957</v></c>{}<c><v>5</v></c>{}</row>"#,
        inline("kiln"),
        inline("2023-01-31")
    );
    let id_under = |format: &str| {
        let styles = format!(
            r#"<numFmts><numFmt numFmtId="170" formatCode='{format}'/></numFmts>
               <cellStyleXfs><xf numFmtId="14"/></cellStyleXfs>
               <cellXfs><xf numFmtId="170"/></cellXfs>"#
        );
        read("orders", workbook(&row, "", &styles)).unwrap().rows
    };
    for format in ["General", r#"0 "days""#, r"0\d", "[Red]0.0E+00", "0;dd"] {
        assert_eq!(id_under(format), ["44957 kiln 5 2023-01-31"], "{format}");
    }
    for format in ["dd.mm.yyyy", "[$-409]MMM D;@", r#""on "yy"#] {
        assert_ne!(id_under(format), ["44957 kiln 5 2023-01-31"], "{format}");
    }
}

#[test]
fn a_huge_string_is_refused_however_it_is_cut_up() {
    let piece = "x".repeat(MIB / 4);
    for text in [
        format!("<t>{}</t>", piece.repeat(5)),
        format!("<t>{}</t>", format!("{piece}<!---->").repeat(5)),
        format!("<r><t>{piece}</t></r>").repeat(5),
        format!("<t note='{}'/>", piece.repeat(5)),
    ] {
        assert_refused(workbook("", &format!("<si>{text}</si>"), ""), "too_large", "a cell's text");
        let cell = format!(r#"<c t="inlineStr"><is>{text}</is></c>"#);
        assert_refused(workbook(&order(&cell), "", ""), "too_large", "a cell's text");
    }
}

#[test]
fn rows_cannot_repeat_a_long_string_without_bound() {
    let strings = format!("<si><t>{}</t></si>", "x".repeat(60_000));
    for rows in [order(&shared(0)).repeat(5000), order(&shared(0).repeat(5000))] {
        assert_refused(workbook(&rows, &strings, ""), "too_large", "repeat long cells");
    }
}

#[test]
fn endless_styles_nesting_and_parts_are_refused() {
    let styles = format!("<cellXfs>{}</cellXfs>", "<xf/>".repeat(140_000));
    assert_refused(workbook("", "", &styles), "too_large", "styles");
    assert_refused(workbook(&"<a>".repeat(100), "", ""), "damaged_file", "nested");
    assert_refused(workbook(r#"<row><c r="ZZZZZZZZ1"/></row>"#, "", ""), "damaged_file", "range");

    let mut archive = ZipWriter::new(Cursor::new(Vec::new()));
    for number in 0..21_000 {
        archive.add_directory(number.to_string(), SimpleFileOptions::default()).unwrap();
    }
    assert_refused(archive.finish().unwrap().into_inner(), "too_large", "files in it");
}

#[test]
fn a_gzip_bomb_is_refused_after_its_first_128_mib_whatever_follows() {
    let mut member = GzEncoder::new(Vec::new(), Compression::best());
    member.write_all(&vec![b'\n'; MIB]).unwrap();
    let bomb = member.finish().unwrap().repeat(130);
    // Were this unpacked too, the file would be refused as damaged.
    let padding = vec![0; 20 * MIB];
    assert_refused([bomb, padding].concat(), "too_large", &(128 * MIB).to_string());
}

#[test]
fn a_cell_that_an_export_guarded_comes_back_as_it_was() {
    let file = format!("{}\n\"a;'=b\",kiln,5,2023-01-31\n", COLUMNS.join(","));
    assert_eq!(read("orders", file).unwrap().rows, ["a;=b kiln 5 2023-01-31"]);
}
