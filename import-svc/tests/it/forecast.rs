//! The day on which a collection counts.

use proto::imports::ForecastRequest;
use testkit::{Database, refusal};

use crate::service::{Importer, Instruction, collections, counts};

fn request(days: [&str; 2], cutoff: &str, timezone: &str) -> ForecastRequest {
    let [from, to, cutoff, timezone] =
        [days[0], days[1], cutoff, timezone].map(|text| Some(text.to_owned()));
    ForecastRequest { from, to, cutoff, timezone }
}

#[tokio::test]
async fn the_cutoff_moves_a_collection_to_the_next_day() {
    // The last second before the cut-off, with its day and the next.
    let cases = [
        ("", "", "2024-01-10T15:59:59Z", ["2024-01-10", "2024-01-11"]),
        ("", "", "2024-01-31T15:59:59Z", ["2024-01-31", "2024-02-01"]),
        ("", "", "2024-02-28T15:59:59Z", ["2024-02-28", "2024-02-29"]),
        ("", "", "2028-02-29T15:59:59Z", ["2028-02-29", "2028-03-01"]),
        ("", "", "2025-02-28T15:59:59Z", ["2025-02-28", "2025-03-01"]),
        ("", "", "2024-12-31T15:59:59Z", ["2024-12-31", "2025-01-01"]),
        ("", "Europe/London", "2024-03-30T15:59:59Z", ["2024-03-30", "2024-03-31"]),
        ("", "Europe/London", "2025-03-30T14:59:59Z", ["2025-03-30", "2025-03-31"]),
        ("", "Europe/London", "2024-10-26T14:59:59Z", ["2024-10-26", "2024-10-27"]),
        ("", "Europe/London", "2025-10-26T15:59:59Z", ["2025-10-26", "2025-10-27"]),
        ("09:15", "Asia/Kathmandu", "2024-06-10T03:29:59Z", ["2024-06-10", "2024-06-11"]),
        ("23:45", "Pacific/Honolulu", "2024-07-11T09:44:59Z", ["2024-07-10", "2024-07-11"]),
        ("24:00", "CET", "2024-08-10T21:59:59Z", ["2024-08-10", "2024-08-11"]),
    ];
    let importer = Importer::start(&Database::new().await, "1000").await;
    let file = collections(cases.iter().flat_map(|(_, _, before, _)| {
        let at = before.parse::<jiff::Timestamp>().unwrap() + jiff::SignedDuration::from_secs(1);
        [(*before, "1.00"), (&at.to_string(), "2.00")]
            .map(|(due, amount)| Instruction { amount, ..Instruction::due(due) }.line())
    }));
    assert_eq!(counts(&importer.import("collections", file).await), [26, 26, 0, 0]);
    for (cutoff, zone, _, days @ [day, next]) in cases {
        let expected = [
            format!("{day} Harbour Water 1.00 GBP x1"),
            format!("{next} Harbour Water 2.00 GBP x1"),
        ];
        assert_eq!(importer.try_forecast(request(days, cutoff, zone)).await.unwrap(), expected);
        let one_day = importer.try_forecast(request([next, next], cutoff, zone)).await.unwrap();
        assert_eq!(one_day, expected[1..]);
        let all = importer.try_forecast(request(["", ""], cutoff, zone)).await.unwrap();
        assert!(expected.iter().all(|row| all.contains(row)), "{all:?}");
    }

    for (request, code) in [
        (request(["", ""], "16:10", ""), "invalid_cutoff"),
        (request(["", ""], "", "Mars/Olympus"), "invalid_timezone"),
        (request(["2024-02-30", ""], "", ""), "invalid_date"),
        (request(["2024-02-02", "2024-02-01"], "", ""), "invalid_range"),
    ] {
        assert_eq!(refusal(importer.try_forecast(request).await).code, code);
    }
}

#[tokio::test]
async fn a_sum_may_be_beyond_64_bits() {
    let importer = Importer::start(&Database::new().await, "100000").await;
    let largest =
        Instruction { amount: "10000000000000.00", ..Instruction::due("2024-01-10T10:00:00Z") };
    let file =
        collections((0..10_000).map(|permission| Instruction { permission, ..largest }.line()));
    importer.import("collections", file).await;
    let expected = "2024-01-10 Harbour Water 100000000000000000.00 GBP x10000";
    assert_eq!(importer.forecast().await, [expected]);
}

#[tokio::test]
async fn a_total_is_written_once_however_many_batches_add_to_it() {
    let database = Database::new().await;
    let importer = Importer::start(&database, "2").await;
    let due = Instruction::due("2024-03-04T10:00:00Z");
    let lines = (0..10).map(|permission| Instruction { permission, ..due }.line());
    importer.import("collections", collections(lines)).await;

    // Each update would have moved the row to the page's next slot.
    let totals = sqlx::query_as("select ctid::text, count from collection_totals");
    let totals: Vec<(String, i64)> = totals.fetch_all(&database.pool).await.unwrap();
    assert_eq!(totals, [("(0,1)".to_owned(), 10)]);
}

#[tokio::test]
async fn totals_too_many_to_hold_still_add_up() {
    let database = Database::new().await;
    let importer = Importer::start(&database, "3000").await;
    let lines = (0..22_000).map(|permission| {
        let quarter = i64::from(permission % 21_000);
        let due = jiff::Timestamp::from_second(1_710_000_000 + quarter * 900).unwrap().to_string();
        Instruction { permission, ..Instruction::due(&due) }.line()
    });
    importer.import("collections", collections(lines)).await;

    let stored = "select count(*), sum(count)::int8, sum(amount)::int8 from collection_totals";
    let stored: (i64, i64, i64) = sqlx::query_as(stored).fetch_one(&database.pool).await.unwrap();
    assert_eq!(stored, (21_000, 22_000, 22_000_000));
}
