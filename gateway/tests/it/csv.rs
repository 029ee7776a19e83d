use gateway::csv::Sheet;
use proto::{disbursement::PaidOrder, imports::RowProblem, schema::Described};
use serde_json::json;

#[test]
fn an_empty_list_has_its_header_and_later_pages_do_not() {
    let mut sheet = Sheet::of(PaidOrder::schema(), &["rate"]);
    assert_eq!(sheet.write(&[]).unwrap(), "id,amount,fee,created_at\n");
    let order = PaidOrder { id: "007".into(), amount: "-1.50".into(), ..Default::default() };
    assert_eq!(sheet.write(&[json!(order)]).unwrap(), "007,-1.50,,\n");
}

#[test]
fn cells_stay_text() {
    let row = RowProblem {
        line: 2,
        code: "=1+1".into(),
        detail: "@SUM(A1)".into(),
        row: "a,\"b\"\nc".into(),
    };
    assert_eq!(
        Sheet::of(RowProblem::schema(), &[]).write(&[json!(row)]).unwrap(),
        "line,code,detail,row\n2,'=1+1,'@SUM(A1),\"a,\"\"b\"\"\nc\"\n"
    );
}
