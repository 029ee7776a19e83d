//! What becomes of each row of a collections file.

use rand::{RngExt, SeedableRng, rngs::StdRng};
use testkit::Database;

use crate::service::{Importer, Instruction, collections, counts, downloaded, id};

const DUE: &str = "2024-03-04T10:00:00Z";

fn numbered(permission: u32) -> Instruction<'static> {
    Instruction { permission, ..Instruction::due(DUE) }
}

#[tokio::test]
async fn each_fault_rejects_its_own_row_whatever_the_batch_size() {
    let rows = [
        (numbered(1).line(), ""),
        (numbered(2).line().replace("GBP,", "GBP"), "wrong_column_count"),
        (numbered(3).line().replace("10.00", "11.00"), "bad_hash"),
        (numbered(4).line().replace("2024-03-04", "2024-03-34"), "invalid_date"),
        (numbered(5).line().replace("T10:00:00", "T10:00:01"), "due_mismatch"),
        (
            Instruction { received: "2024-03-04T10:00:01Z", ..numbered(6) }.line(),
            "received_after_due",
        ),
        (Instruction { amount: "0.00", ..numbered(7) }.line(), "invalid_amount"),
        (Instruction { amount: "10.005", ..numbered(8) }.line(), "invalid_amount"),
        (Instruction { currency: "GBX", ..numbered(9) }.line(), "unknown_currency"),
        (
            Instruction { merchant: ["007", "Harbour Water", "other"], ..numbered(10) }.line(),
            "merchant_key_conflict",
        ),
        (Instruction { payer: ["501", "other"], ..numbered(11) }.line(), "payer_key_conflict"),
        (Instruction { currency: "EUR", ..numbered(1) }.line(), "conflict"),
        (numbered(1).line().replace("10.00", "10"), ""),
        (Instruction { currency: "KWD", amount: "1.250", ..numbered(12) }.line(), ""),
    ];
    let file = collections(rows.iter().map(|(line, _)| line.clone()));
    let expected: Vec<_> = ((2..).zip(&rows).filter(|(_, (_, code))| !code.is_empty()))
        .map(|(line, (row, code))| (line, *code, row.trim_end()))
        .collect();
    for batch_size in ["2", "1000"] {
        let importer = Importer::start(&Database::new().await, batch_size).await;
        for (query, totals) in [
            ("collections dry_run", [14, 2, 1, 11]),
            ("collections", [14, 2, 1, 11]),
            ("collections", [14, 0, 3, 11]),
        ] {
            let import = importer.import(query, &file).await;
            assert_eq!(counts(&import), totals);
            let errors = importer.errors(&import, 4).await;
            let errors: Vec<_> = errors.iter().map(|e| (e.line, &*e.code, &*e.row)).collect();
            assert_eq!(errors, expected);
            assert_eq!(importer.forecast().await.is_empty(), import.dry_run);
        }
        assert_eq!(
            importer.forecast().await,
            ["2024-03-04 Harbour Water 10.00 GBP x1", "2024-03-04 Harbour Water 1.250 KWD x1"]
        );
    }
}

#[tokio::test]
async fn the_rejected_rows_can_be_mended_and_sent_in() {
    let database = Database::new().await;
    let importer = Importer::start(&database, "1000").await;
    let formula = ["8", "=SUM(A1)", "sumkey"];
    let file = collections([
        numbered(1).line(),
        Instruction { merchant: formula, currency: "GBX", amount: "1200.00", ..numbered(2) }.line(),
        numbered(3).line().replace("GBP,", "GBP"),
    ]);
    // Only the good rows settle that 1.200 is grouped, and that 04/03 is in March.
    let file = (file.replace(',', ";").replace("10.00", "10,00").replace("1200.00", "1.200"))
        .replacen("2024-03-04T", "04/03/2024 ", 2)
        + &Instruction::due("2024-03-13T10:00:00Z")
            .line()
            .replace(',', ";")
            .replace("2024-03-13T", "13/03/2024 ")
            .replace("10.00", "10,00");
    let import = importer.import("collections", &file).await;
    assert_eq!(counts(&import), [4, 2, 0, 2]);

    let csv = downloaded(importer.client().download_errors(id(&import)).await).await;
    let csv = String::from_utf8(csv).unwrap();
    assert!(
        csv.starts_with("\u{feff}line,code,detail,ReceivedUTC,") && csv.contains(",'=SUM(A1),"),
        "{csv}"
    );
    let unmended = importer.import("collections", &csv).await;
    assert_eq!(counts(&unmended), [2, 0, 0, 2]);
    let again = downloaded(importer.client().download_errors(id(&unmended)).await).await;
    assert_eq!(String::from_utf8(again).unwrap().lines().next(), csv.lines().next());

    let mended = csv.replace(",GBX,", ",GBP,").replace("\"GBP10,00\"", "GBP,10.00");
    let mended = importer.import("collections", mended).await;
    assert_eq!(counts(&mended), [2, 2, 0, 0]);
    assert_eq!(importer.forecast().await[0], "2024-03-04 =SUM(A1) 1200.00 GBP x1");
    let origin = "select line from collections join imports on import = sequence
                  where id = $1::uuid and amount = 120000";
    let line: i64 =
        sqlx::query_scalar(origin).bind(&mended.id).fetch_one(&database.pool).await.unwrap();
    assert_eq!(line, 2);
}

#[tokio::test]
async fn every_row_of_a_random_file_is_counted_once() {
    let database = Database::new().await;
    let importer = Importer::start(&database, "16").await;
    let (mut random, mut accepted) = (StdRng::seed_from_u64(4), 0);
    for _ in 0..15 {
        let rows = random.random_range(1..80);
        let file = collections((0..rows).map(|_| {
            let payer =
                [["1", "a"], ["01", "a"], ["1", "b"], ["2", "b"]][random.random_range(0..4)];
            let mut line = Instruction { payer, ..numbered(random.random_range(0..200)) }.line();
            if random.random_ratio(1, 4) {
                let piece = ["\"", ",", "\0", "é", "9"][random.random_range(0..5)];
                line.insert_str(random.random_range(0..line.len()), piece);
            }
            line
        }));
        let import = importer.import("collections", file).await;
        let [total, new, duplicates, rejected] = counts(&import);
        assert_eq!((total, new + duplicates + rejected), (rows, rows));
        assert_eq!(importer.errors(&import, 1000).await.len() as u64, rejected);
        accepted += new as i64;
    }
    let stored =
        "select (select count(*) from collections), sum(count)::int8 from collection_totals";
    let stored: (i64, i64) = sqlx::query_as(stored).fetch_one(&database.pool).await.unwrap();
    assert_eq!(stored, (accepted, accepted));
}

#[tokio::test]
async fn long_rejected_rows_are_paged_to_fit() {
    let importer = Importer::start(&Database::new().await, "1000").await;
    let import =
        importer.import("collections", collections(vec!["x".repeat(60_000) + "\n"; 90])).await;
    let errors = importer.errors(&import, 1000).await;
    assert!(errors.iter().map(|error| (error.line, error.row.len())).eq((2..92).zip([60_000; 90])));
    let csv = downloaded(importer.client().download_errors(id(&import)).await).await;
    assert_eq!(String::from_utf8(csv).unwrap().lines().count(), 91);
}
