//! Answers that are read by their tables, against prost's and serde's reading of the same.

use gateway::wire::{put_bytes, to_json};
use prost::Message;
use proto::{
    disbursement::{Disbursement, Report, ReportRow, Statement},
    payment::{Rates, StoredRate},
    schema::Described,
};
use serde::Serialize;
use serde_json::json;

fn assert_reads_whole<T: Message + Described + Serialize>(message: T) {
    let read = to_json(T::schema(), &message.encode_to_vec()).unwrap();
    assert_eq!(read.to_string(), json!(message).to_string());
}

#[test]
fn every_field_is_given_in_order_whether_or_not_it_was_sent() {
    assert_reads_whole(Rates::default());
    assert_reads_whole(Rates {
        base: Some(String::new()),
        rates: [("JPY".into(), "186.75".into()), ("USD".into(), String::new())].into(),
        data: vec![StoredRate::default(), StoredRate { stale: true, ..Default::default() }],
        ..Default::default()
    });
    let row = ReportRow { year: -1, disbursements: u64::MAX, ..Default::default() };
    assert_reads_whole(Report { data: vec![row] });
}

#[test]
fn an_inline_message_stands_in_its_place_and_an_unknown_field_is_passed_over() {
    let disbursement = Disbursement { reference: "A1".into(), ..Default::default() };
    let statement = Statement { disbursement: Some(disbursement), ..Default::default() };
    let mut encoded = statement.encode_to_vec();
    put_bytes(&mut encoded, 999, b"from a newer service");
    let read = to_json(Statement::schema(), &encoded).unwrap();
    assert_eq!((&read["reference"], read.get("disbursement")), (&json!("A1"), None));
    assert!(to_json(Statement::schema(), &encoded[..encoded.len() - 1]).is_err());
}
