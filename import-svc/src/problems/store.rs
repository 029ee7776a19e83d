//! The `problems` and `skipped_rows` tables.

use std::{
    fs::File,
    io::{Seek, Write},
};

use bytes::Bytes;
use futures::{StreamExt, TryStreamExt, stream};
use platform::{
    Error, Result,
    copy::{self, Tuples},
    page::Page,
};
use sqlx::{PgConnection, PgPool};
use tokio_util::io::ReaderStream;

use super::PAGE_BYTES;

const BUFFER_BYTES: usize = 256 << 10;

/// A problem's line and ordinal.
pub type Key = (i64, i64);

/// Rows for one table. They wait in a temporary file until their import ends.
pub struct Waiting {
    statement: &'static str,
    buffer: Tuples,
    spilled: Option<File>,
}

pub struct NewProblem<'a> {
    pub import: i64,
    pub rejected: bool,
    pub key: Key,
    pub code: &'a str,
    pub detail: &'a str,
    pub row: &'a str,
    pub csv: Option<&'a str>,
}

impl Waiting {
    pub fn problems() -> Self {
        Self::new(
            "copy problems (import, rejected, line, ordinal, code, detail, row_text, row_csv)
             from stdin binary",
        )
    }

    pub fn skipped_rows() -> Self {
        Self::new("copy skipped_rows (import, last_line, block) from stdin binary")
    }

    fn new(statement: &'static str) -> Self {
        Self { statement, buffer: Tuples::default(), spilled: None }
    }

    pub fn add_problem(&mut self, problem: NewProblem) -> Result<()> {
        let (line, ordinal) = problem.key;
        self.buffer.push([
            Some(&problem.import.to_be_bytes()[..]),
            Some(&[u8::from(problem.rejected)]),
            Some(&line.to_be_bytes()),
            Some(&ordinal.to_be_bytes()),
            Some(problem.code.as_bytes()),
            Some(problem.detail.as_bytes()),
            Some(problem.row.as_bytes()),
            problem.csv.map(str::as_bytes),
        ]);
        self.spill_if_full()
    }

    pub fn add_block(&mut self, import: i64, last_line: i64, block: &[u8]) -> Result<()> {
        self.buffer.push([&import.to_be_bytes()[..], &last_line.to_be_bytes(), block]);
        self.spill_if_full()
    }

    fn spill_if_full(&mut self) -> Result<()> {
        if self.buffer.0.len() >= BUFFER_BYTES {
            let file = match &mut self.spilled {
                Some(file) => file,
                none => none.insert(tempfile::tempfile()?),
            };
            file.write_all(&self.buffer.0)?;
            self.buffer.0.clear();
        }
        Ok(())
    }

    pub async fn store(self, transaction: &mut PgConnection) -> Result<()> {
        let Some(mut file) = self.spilled else {
            return self.buffer.copy(transaction, self.statement).await;
        };
        file.rewind()?;
        let spilled = ReaderStream::with_capacity(tokio::fs::File::from(file), BUFFER_BYTES);
        let rest = stream::iter([Ok(Bytes::from(self.buffer.0))]);
        copy::send(transaction, self.statement, spilled.chain(rest).map_err(Error::from)).await
    }
}

#[derive(sqlx::FromRow)]
pub struct Stored {
    pub line: i64,
    pub ordinal: i64,
    pub code: String,
    pub detail: String,
    pub row: String,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum List {
    Warnings,
    Rejections,
    /// With each row as a line of the CSV that can be mended.
    RejectionsToMend,
}

/// One page, and its `next_cursor`.
pub async fn page(
    pool: &PgPool,
    import: i64,
    list: List,
    mut page: Page<Key>,
) -> Result<(Vec<Stored>, Option<String>)> {
    let (line, ordinal) = page.after.unwrap_or_default();
    let mut rows: Vec<Stored> = sqlx::query_as(
        "select line, ordinal, code, detail, row from (
             select line, ordinal, code, detail, row,
                    sum(octet_length(row) + octet_length(detail)) over earlier as bytes_before
             from (select line, ordinal, code, detail,
                          case when $3 then coalesce(row_csv, row_text) else row_text end as row
                   from problems where import = $1 and rejected = $2 and (line, ordinal) > ($4, $5)
                   order by line, ordinal limit $6) page
             window earlier as (order by line, ordinal
                                rows between unbounded preceding and 1 preceding)
         ) sized where coalesce(bytes_before, 0) < $7 order by line, ordinal",
    )
    .bind(import)
    .bind(list != List::Warnings)
    .bind(list == List::RejectionsToMend)
    .bind(line)
    .bind(ordinal)
    .bind(page.fetch())
    .bind(PAGE_BYTES as i64)
    .fetch_all(pool)
    .await?;
    let bytes: usize = rows.iter().map(|row| row.row.len() + row.detail.len()).sum();
    if bytes >= PAGE_BYTES {
        page.limit = page.limit.min(rows.len() - 1);
    }
    let next_cursor = page.finish(&mut rows, |row| (row.line, row.ordinal));
    Ok((rows, next_cursor))
}

/// The first block that holds a skipped row below this line.
pub async fn block_after(pool: &PgPool, import: i64, line: i64) -> Result<Option<Vec<u8>>> {
    let query = sqlx::query_scalar(
        "select block from skipped_rows where import = $1 and last_line > $2
         order by last_line limit 1",
    );
    Ok(query.bind(import).bind(line).fetch_optional(pool).await?)
}
