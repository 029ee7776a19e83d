//! Orders without ids.

use proto::disbursement::{IntakeHeader, VoidIntakeRequest};
use testkit::refusal;

use crate::harness::{Office, Taken, header, order_rows};

const SHOP: &str = "shop 2023-01-01 DAILY 0";
const TWIN: &str = "- shop 16.37 2023-01-05";
const OTHER: &str = "- shop 20 2023-01-05";

async fn append(office: &Office, rows: &[&str]) -> (IntakeHeader, Taken) {
    let header = IntakeHeader { append: true, ..header("orders") };
    let taken = office.take(&header, order_rows(rows)).await;
    (header, taken)
}

#[tokio::test]
async fn twins_are_kept_and_an_extended_file_adds_only_what_is_new() {
    let office = Office::with(&[SHOP]).await;
    assert_eq!(office.import(&[TWIN, OTHER, TWIN]).await.counts, (3, 0, 0));
    let resaved = office.import(&[OTHER, TWIN, TWIN]).await;
    assert_eq!((resaved.counts, resaved.notes.len()), ((0, 3, 0), 0));
    let extended = office.import(&[TWIN, OTHER, TWIN, TWIN]).await;
    assert_eq!(extended.counts, (1, 3, 0));
    assert_eq!(extended.codes(), [2, 3, 4].map(|line| (line, "skipped_as_known")));
    assert!(extended.notes.iter().all(|note| !note.rejected));
}

#[tokio::test]
async fn appended_twins_are_new_unless_the_file_has_been_seen() {
    let office = Office::with(&[SHOP]).await;
    office.import(&[TWIN; 11]).await;
    assert_eq!(append(&office, &[TWIN; 11]).await.1.counts, (0, 11, 0));
    let (file, taken) = append(&office, &[TWIN, OTHER]).await;
    assert_eq!(taken.counts, (2, 0, 0));
    assert_eq!(append(&office, &[OTHER, TWIN]).await.1.counts, (0, 2, 0));
    assert_eq!(refusal(office.void(&file).await).code, "confirmation_needed");
    let confirmed =
        VoidIntakeRequest { import_id: file.import_id, confirm: true, ..Default::default() };
    office.intake().void_intake(confirmed).await.unwrap();
    assert_eq!(append(&office, &[TWIN, OTHER]).await.1.counts, (2, 0, 0));
    assert_eq!(office.count("select count(*) from orders").await, 13);
}

#[tokio::test]
async fn a_given_id_is_the_same_anywhere_and_names_its_order() {
    let (office, elsewhere) = tokio::join!(Office::with(&[SHOP]), Office::with(&[SHOP]));
    office.import(&[TWIN, TWIN]).await;
    office.run("2023-01-06").await;
    let lines = office.statement(&office.disbursements(None).await[0].reference, 10).await;
    let given = &lines[1].id;
    office.refund(&format!("r {given} 16.37 2023-01-06")).await.unwrap();

    let spelled_out = format!("{given} shop 16.37 2023-01-05");
    assert_eq!(elsewhere.import(&[&spelled_out, TWIN, TWIN]).await.counts, (2, 1, 0));
    assert_eq!(elsewhere.get_order(given).await.unwrap().line, Some(4));
}

#[tokio::test]
async fn the_gap_that_a_void_leaves_is_not_taken_for_a_missing_order() {
    let office = Office::with(&[SHOP]).await;
    let (wrong, _) = append(&office, &[TWIN]).await;
    append(&office, &[TWIN, OTHER]).await;
    office.void(&wrong).await.unwrap();
    assert_eq!(office.import(&[TWIN, OTHER]).await.counts, (0, 2, 0));
    assert_eq!(office.import(&[TWIN, TWIN, OTHER]).await.counts, (1, 2, 0));
    assert_eq!(office.import(&[OTHER, TWIN, TWIN]).await.counts, (0, 3, 0));
}

#[tokio::test]
async fn a_file_that_was_rejected_whole_has_not_been_seen() {
    let office = Office::with(&[SHOP]).await;
    office.import(&[TWIN, OTHER]).await;
    assert_eq!(append(&office, &[&format!("{TWIN} USD")]).await.1.counts, (0, 0, 1));
    assert_eq!(append(&office, &[TWIN]).await.1.counts, (1, 0, 0));
}
