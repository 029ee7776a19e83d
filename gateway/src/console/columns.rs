//! The columns of amounts that a table has only where one of its rows needs them. Most contracts
//! have no VAT or reserve, and a column of zeros would push the others off the screen.

use proto::disbursement::{Disbursement, RunTotal};

use super::format::is_zero;

pub struct Column<Row> {
    pub heading: &'static str,
    amount: fn(&Row) -> &str,
}

impl<Row> Column<Row> {
    pub fn amount<'a>(&self, row: &'a Row) -> &'a str {
        (self.amount)(row)
    }
}

pub fn of_disbursements(rows: &[Disbursement]) -> Vec<Column<Disbursement>> {
    let columns: Vec<Column<Disbursement>> = vec![
        Column { heading: "Adjustments", amount: |row| &row.adjustments },
        Column { heading: "VAT", amount: |row| &row.vat },
        Column { heading: "Reserve held", amount: |row| &row.reserve_held },
        Column { heading: "Reserve released", amount: |row| &row.reserve_released },
    ];
    in_use(columns, rows)
}

pub fn of_run(rows: &[RunTotal]) -> Vec<Column<RunTotal>> {
    let columns: Vec<Column<RunTotal>> = vec![
        Column { heading: "Adjustments", amount: |row| &row.adjustments },
        Column { heading: "VAT", amount: |row| &row.vat },
        Column { heading: "Reserve held", amount: |row| &row.reserve_held },
        Column { heading: "Reserve released", amount: |row| &row.reserve_released },
        Column { heading: "Deducted fees and debt", amount: |row| &row.minimum_fees_and_debt },
    ];
    in_use(columns, rows)
}

fn in_use<Row>(mut columns: Vec<Column<Row>>, rows: &[Row]) -> Vec<Column<Row>> {
    columns.retain(|column| rows.iter().any(|row| !is_zero(column.amount(row))));
    columns
}
