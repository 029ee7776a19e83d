//! Rejected rows and warnings: gathered while a file is read, stored with the import's end, listed.

pub mod skipped;
mod store;

use bytes::Bytes;
use futures::{Stream, stream};
use platform::{
    Result,
    page::{MAX_LIMIT, Page},
    spreadsheet::guard,
};
use proto::imports::{RowProblem, RowProblemList};
use sqlx::{PgConnection, PgPool};
pub use store::List;

use self::store::{Key, NewProblem, Stored, Waiting};
use crate::{
    file::{Header, REJECTION_COLUMNS},
    kind::Warning,
    row::Row,
};

/// A page ends early past this much text, to fit in a gRPC message.
const PAGE_BYTES: usize = 2 << 20;
/// Without it, Excel does not take a CSV file for UTF-8.
const BYTE_ORDER_MARK: char = '\u{feff}';

pub fn csv_line(cells: impl IntoIterator<Item: AsRef<str>>) -> String {
    let mut line = String::new();
    for cell in cells {
        let cell = cell.as_ref();
        // Also the separators of other locales, where a spreadsheet would start a new cell.
        if cell.contains([',', ';', '\t', '"', '\n', '\r']) {
            line.extend(["\"", &cell.replace('"', "\"\""), "\""]);
        } else {
            line.push_str(cell);
        }
        line.push(',');
    }
    line.pop();
    line
}

pub fn csv_header(header: &Header) -> String {
    storable(&csv_line(header.names[header.stale_columns()..].iter().map(|name| guard(name))))
}

/// Postgres cannot store NUL.
fn storable(text: &str) -> String {
    text.replace('\0', "\u{fffd}")
}

pub struct Problems {
    pub rejected: u64,
    pub warnings: u64,
    import: i64,
    waiting: Waiting,
}

impl Problems {
    pub fn new(import: i64) -> Self {
        Self { rejected: 0, warnings: 0, import, waiting: Waiting::problems() }
    }

    pub fn reject(&mut self, row: Row, code: &str, detail: &str) -> Result<()> {
        self.rejected += 1;
        let text = storable(row.record.raw());
        let csv = storable(&csv_line(row.cells_to_mend().iter().skip(row.header.stale_columns())));
        self.waiting.add_problem(NewProblem {
            import: self.import,
            rejected: true,
            key: self.next_key(row.record.line),
            code,
            detail: &storable(&row.with_advice(code, detail)),
            row: &text,
            csv: (csv != text).then_some(&csv),
        })
    }

    pub fn warn(&mut self, line: u32, row: &str, warning: &Warning) -> Result<()> {
        self.warn_with_code(line, row, warning.code, &warning.detail)
    }

    pub fn warn_with_code(&mut self, line: u32, row: &str, code: &str, detail: &str) -> Result<()> {
        self.warnings += 1;
        self.waiting.add_problem(NewProblem {
            import: self.import,
            rejected: false,
            key: self.next_key(line),
            code,
            detail: &storable(detail),
            row: &storable(row),
            csv: None,
        })
    }

    fn next_key(&self, line: u32) -> Key {
        (line.into(), (self.rejected + self.warnings).cast_signed())
    }

    pub async fn store(self, transaction: &mut PgConnection) -> Result<()> {
        self.waiting.store(transaction).await
    }
}

pub async fn list(
    pool: &PgPool,
    import: i64,
    list: List,
    page: Page<Key>,
) -> Result<RowProblemList> {
    let (rows, next_cursor) = store::page(pool, import, list, page).await?;
    let problem = |Stored { line, code, detail, row, .. }| RowProblem {
        line: line as u32,
        code,
        detail,
        row,
    };
    Ok(RowProblemList { data: rows.into_iter().map(problem).collect(), next_cursor })
}

/// The rejected rows under the file's own header, so that the result can be imported.
pub fn download(
    pool: PgPool,
    import: i64,
    header: &str,
) -> impl Stream<Item = Result<Bytes>> + use<> {
    let names = REJECTION_COLUMNS.into_iter().chain((!header.is_empty()).then_some(header));
    let start = format!("{BYTE_ORDER_MARK}{}\r\n", names.collect::<Vec<_>>().join(","));
    stream::try_unfold(Some((start, None)), move |state| {
        let pool = pool.clone();
        async move {
            let Some((mut text, after)) = state else { return Ok(None) };
            let page = Page { after, limit: MAX_LIMIT as usize };
            let (rows, more) = store::page(&pool, import, List::RejectionsToMend, page).await?;
            for row in &rows {
                let own = csv_line([&*row.line.to_string(), &row.code, &guard(&row.detail)]);
                text.extend([&own, ",", &row.row, "\r\n"]);
            }
            let last = rows.last().map(|row| (row.line, row.ordinal));
            Ok(Some((text.into(), more.map(|_| (String::new(), last)))))
        }
    })
}
