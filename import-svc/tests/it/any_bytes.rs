//! Whatever is sent gives rows or a refusal.

use import_svc::kind::Kind;
use proptest::{
    collection::vec,
    prelude::*,
    sample::{Index, select},
    test_runner::{Config, RngSeed},
};

use crate::{
    forms::{gzip, sample, workbook},
    reader::read,
};

#[rustfmt::skip]
const PIECES: &[&str] = &[
    "\"", "\"\"", ",", ";", "\t", "\n", "\r", " ", "\0", ".", "-", "/", ":", "+", "0", "1", "31",
    "999999999999", "€", "é", "\u{feff}", "'", "=", "E+", "T", "Z", "pm", "jan", "(", ")", "@",
];

fn config(cases: u32) -> Config {
    Config { cases, rng_seed: RngSeed::Fixed(4), failure_persistence: None, ..Config::default() }
}

fn kinds() -> impl Strategy<Value = Kind> {
    select(Kind::TABLES.to_vec())
}

proptest! {
    #![proptest_config(config(400))]

    #[test]
    fn any_bytes_give_rows_or_a_refusal(
        kind in kinds(),
        start in select(vec![&b""[..], b"\xff\xfe", b"\x1f\x8b\x08\0", b"PK\x03\x04"]),
        bytes in vec(any::<u8>(), 0..300),
    ) {
        let _ = read(kind.name(), [start, &bytes].concat());
        let clean = read(kind.name(), sample(kind)).unwrap();
        let extended = read(kind.name(), [sample(kind).as_bytes(), &bytes].concat()).unwrap();
        prop_assert_eq!(&extended.rows[..clean.rows.len()], &clean.rows[..]);
    }

    #[test]
    fn a_damaged_row_is_counted_and_costs_no_other(
        kind in kinds(),
        edits in vec((any::<Index>(), select(PIECES), any::<bool>()), 1..6),
    ) {
        let clean = sample(kind);
        let (header, rows) = clean.split_once('\n').unwrap();
        let mut damaged: Vec<String> = rows.lines().next().unwrap().chars().map(String::from).collect();
        for (at, piece, replaces) in edits {
            let there = at.get_mut(&mut damaged);
            *there = if replaces { piece.to_owned() } else { format!("{piece}{there}") };
        }
        let clean = read(kind.name(), &clean).unwrap();
        let read = read(kind.name(), format!("{header}\n{}\n{rows}", damaged.concat())).unwrap();
        prop_assert!(read.rows.ends_with(&clean.rows), "{read:?}");
        prop_assert!(read.rows.len() + read.rejected.len() > clean.rows.len());
    }

    #[test]
    fn any_cell_gives_a_value_or_a_rejection(amount in vec(select(PIECES), 0..8), date in vec(select(PIECES), 0..12)) {
        let quoted = |pieces: Vec<&str>| pieces.concat().replace('"', "\"\"").replace(['\n', '\r'], "");
        let file = format!(
            "merchant_reference,amount,created_at\nkiln,\"{}\",2023-01-31\nkiln,1,\"{}\"\n",
            quoted(amount),
            quoted(date),
        );
        let read = read("orders", file).unwrap();
        prop_assert_eq!(read.rows.len() + read.rejected.len(), 2);
    }
}

#[test]
fn a_damaged_archive_gives_the_same_rows_or_a_refusal() {
    let clean = read("orders", sample(Kind::Orders)).unwrap();
    for archive in [workbook(Kind::Orders), gzip(sample(Kind::Orders).as_bytes())] {
        proptest!(config(100), |(at in any::<Index>(), byte in any::<u8>())| {
            let mut damaged = archive.clone();
            *at.get_mut(&mut damaged) = byte;
            if let Ok(read) = read("orders", damaged) {
                prop_assert_eq!(&read.rows, &clean.rows);
            }
        });
    }
}
