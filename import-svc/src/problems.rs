//! Rejected rows and warnings: gathered in a temporary file, stored with the import's end, listed.

use std::{
    fs::File,
    io::{Seek, Write},
};

use bytes::Bytes;
use futures::{Stream, TryStreamExt, stream};
use platform::{
    Error, Result,
    copy::{self, Tuples},
    page::Page,
    spreadsheet::guard,
};
use proto::imports::{RowProblem, RowProblemList};
use sqlx::{PgConnection, PgPool};
use tokio_util::io::ReaderStream;

use crate::{file::Header, row::Row};

const BUFFER_BYTES: usize = 256 << 10;
/// A page ends early past this much text, to fit in a gRPC message.
const PAGE_BYTES: i64 = 2 << 20;
/// They come first, so that they stay in place beside a row with too many or too few cells.
const OWN_COLUMNS: [&str; 3] = ["line", "code", "detail"];

/// A file with one more readable row is another file, all of whose rows `append` takes for new.
const APPEND_ADVICE: &str = ". With append=true, send only the rejected rows again: the whole \
    file would add the others twice";

/// A problem's line and ordinal.
pub type Key = (i64, i64);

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

/// How many columns of a file are those of an earlier list of rejected rows, and are left out.
fn stale_columns(header: &Header) -> usize {
    if header.names.iter().take(OWN_COLUMNS.len()).eq(OWN_COLUMNS) { OWN_COLUMNS.len() } else { 0 }
}

pub fn csv_header(header: &Header) -> String {
    storable(&csv_line(header.names[stale_columns(header)..].iter().map(|name| guard(name))))
}

/// Postgres cannot store NUL.
fn storable(text: &str) -> String {
    text.replace('\0', "\u{fffd}")
}

pub struct Problems {
    pub rejected: u64,
    pub warnings: u64,
    import: i64,
    buffer: Tuples,
    file: File,
}

impl Problems {
    pub fn new(import: i64) -> Result<Self> {
        let (buffer, file) = (Tuples::default(), tempfile::tempfile()?);
        Ok(Self { rejected: 0, warnings: 0, import, buffer, file })
    }

    pub fn reject(&mut self, row: Row, code: &str, detail: &str) -> Result<()> {
        self.rejected += 1;
        let csv = csv_line(row.cells_to_mend().iter().skip(stale_columns(row.header)));
        let advice = if row.options().append { APPEND_ADVICE } else { "" };
        let detail = [detail, advice].concat();
        self.add(row.record.line, true, [code, &detail, row.record.raw()], Some(&csv))
    }

    pub fn warn(&mut self, line: u32, row: &str, code: &str, detail: &str) -> Result<()> {
        self.warnings += 1;
        self.add(line, false, [code, detail, row], None)
    }

    fn add(
        &mut self,
        line: u32,
        rejected: bool,
        texts: [&str; 3],
        csv: Option<&str>,
    ) -> Result<()> {
        let [code, detail, row] = texts.map(storable);
        let csv = csv.map(storable).filter(|csv| *csv != row);
        self.buffer.push([
            Some(&self.import.to_be_bytes()[..]),
            Some(&[u8::from(rejected)]),
            Some(&i64::from(line).to_be_bytes()),
            Some(&(self.rejected + self.warnings).to_be_bytes()),
            Some(code.as_bytes()),
            Some(detail.as_bytes()),
            Some(row.as_bytes()),
            csv.as_deref().map(str::as_bytes),
        ]);
        if self.buffer.0.len() >= BUFFER_BYTES {
            self.file.write_all(&self.buffer.0)?;
            self.buffer.0.clear();
        }
        Ok(())
    }

    pub async fn store(mut self, transaction: &mut PgConnection) -> Result<()> {
        if self.rejected + self.warnings == 0 {
            return Ok(());
        }
        self.file.rewind()?;
        let spilled = ReaderStream::with_capacity(tokio::fs::File::from(self.file), BUFFER_BYTES);
        let rest = stream::iter([Ok(Bytes::from(self.buffer.0))]);
        let tuples = futures::StreamExt::chain(spilled, rest).map_err(Error::from);
        let statement = "copy problems (import, rejected, line, ordinal, code, detail, row_text, \
                         row_csv) from stdin binary";
        copy::send(transaction, statement, tuples).await
    }
}

#[derive(sqlx::FromRow)]
struct Stored {
    line: i64,
    ordinal: i64,
    code: String,
    detail: String,
    row: String,
}

/// One page, and its `next_cursor`. `as_csv` picks the form of each row.
async fn fetch(
    pool: &PgPool,
    import: i64,
    rejected: bool,
    as_csv: bool,
    mut page: Page<Key>,
) -> Result<(Vec<Stored>, Option<String>)> {
    let (line, ordinal) = page.after.unwrap_or_default();
    let mut rows: Vec<Stored> = sqlx::query_as(
        "select line, ordinal, code, detail, row from (
             select *, sum(octet_length(row) + octet_length(detail)) over earlier as bytes_before
             from (select line, ordinal, code, detail,
                          case when $3 then coalesce(row_csv, row_text) else row_text end as row
                   from problems where import = $1 and rejected = $2 and (line, ordinal) > ($4, $5)
                   order by line, ordinal limit $6) page
             window earlier as (order by line, ordinal
                                rows between unbounded preceding and 1 preceding)
         ) sized where coalesce(bytes_before, 0) < $7 order by line, ordinal",
    )
    .bind(import)
    .bind(rejected)
    .bind(as_csv)
    .bind(line)
    .bind(ordinal)
    .bind(page.fetch())
    .bind(PAGE_BYTES)
    .fetch_all(pool)
    .await?;
    let bytes: usize = rows.iter().map(|row| row.row.len() + row.detail.len()).sum();
    if bytes as i64 >= PAGE_BYTES {
        page.limit = page.limit.min(rows.len() - 1);
    }
    let next_cursor = page.finish(&mut rows, |row| (row.line, row.ordinal));
    Ok((rows, next_cursor))
}

pub async fn list(
    pool: &PgPool,
    import: i64,
    rejected: bool,
    page: Page<Key>,
) -> Result<RowProblemList> {
    let (rows, next_cursor) = fetch(pool, import, rejected, false, page).await?;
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
    let names = OWN_COLUMNS.into_iter().chain(Some(header).filter(|header| !header.is_empty()));
    let start = names.collect::<Vec<_>>().join(",") + "\r\n";
    stream::try_unfold(Some((start, None)), move |state| {
        let pool = pool.clone();
        async move {
            let Some((mut text, after)) = state else { return Ok(None) };
            let page = Page { after, limit: platform::page::MAX_LIMIT as usize };
            let (rows, more) = fetch(&pool, import, true, true, page).await?;
            for row in &rows {
                let own = csv_line([&*row.line.to_string(), &row.code, &guard(&row.detail)]);
                text.extend([&own, ",", &row.row, "\r\n"]);
            }
            let last = rows.last().map(|row| (row.line, row.ordinal));
            Ok(Some((text.into(), more.map(|_| (String::new(), last)))))
        }
    })
}
