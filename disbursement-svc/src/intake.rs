//! Takes a file's rows from import-svc, in one commit.
//!
//! A file is first received whole into temporary files, holding no lock and no connection. Files
//! are then stored one at a time, which settles their overlaps and gives them a commit order.

mod answer;
mod merchants;
mod orders;
pub mod sorter;
mod spool;
mod tally;
pub mod void;

pub use answer::Answer;
use jiff::civil::Date;
use money::Currency;
use platform::{Error, Result, error::Refusal, identity::Caller, input};
use prost::Message;
use proto::disbursement::{IntakeHeader, IntakeRequest, RefundRow, intake_request::Part};
use sqlx::PgConnection;
pub use tally::Outcome;
use tokio::task::block_in_place;
use tonic::Streaming;
use tracing::Instrument;

use self::{
    sorter::{Sorted, Sorter},
    tally::{Tally, Verdict},
};
use crate::{
    app::App,
    choice::choice,
    lock::{self, Lock},
    refund,
};

/// How many files one replica works on. More wait their turn, which bounds its memory.
pub const MAX_AT_ONCE: usize = 3;
const MAX_IMPORT_ID_CHARS: usize = 100;

choice!(Kind for "kind" { Merchants = "merchants", Orders = "orders", Refunds = "refunds" });

pub struct Header {
    import_id: String,
    kind: Kind,
    dry_run: bool,
    update: bool,
    append: bool,
    actor: Caller,
    default_currency: Currency,
    today: Date,
}

impl Header {
    fn parse(header: IntakeHeader, today: Date) -> Result<Self, Refusal> {
        let role = header.actor_role.parse()?;
        Ok(Self {
            import_id: input::id("import_id", &header.import_id, MAX_IMPORT_ID_CHARS)?.to_owned(),
            kind: Kind::parse(&header.kind)?,
            dry_run: header.dry_run,
            update: header.update,
            append: header.append,
            actor: Caller { key_id: header.actor_key_id, role, subject: header.actor },
            default_currency: match header.default_currency.as_str() {
                "" => Currency::EUR,
                code => input::currency("default_currency", code)?,
            },
            today,
        })
    }
}

/// The messages that follow the header.
struct Parts(Streaming<IntakeRequest>);

impl Parts {
    /// None at `end`. A stream that stops short of it is an error.
    async fn next(&mut self) -> Result<Option<Part>> {
        match self.0.message().await?.and_then(|request| request.part) {
            Some(Part::End(_)) => Ok(None),
            Some(part) => Ok(Some(part)),
            None => Err(malformed("the rows stopped before their end")),
        }
    }

    /// Spools every row. `rows` opens a part of the file's kind.
    async fn spool<Row: Message>(
        mut self,
        rows: impl Fn(Part) -> Option<Vec<Row>>,
        line: impl Fn(&Row) -> u32,
    ) -> Result<Sorted> {
        let mut sorter = Sorter::default();
        while let Some(part) = self.next().await? {
            let rows = rows(part).ok_or_else(wrong_kind)?;
            block_in_place(|| {
                rows.iter().try_for_each(|row| spool::push(&mut sorter, line(row), row))
            })?;
        }
        Ok(block_in_place(|| sorter.finish())?)
    }
}

fn malformed(detail: &str) -> Error {
    Refusal::invalid("malformed_intake", detail).into()
}

fn wrong_kind() -> Error {
    malformed("a message does not hold rows of the header's kind")
}

enum Received {
    Merchants(Sorted),
    Orders(orders::Received),
    Refunds(Sorted),
}

pub async fn take(app: App, stream: Streaming<IntakeRequest>, today: Date) -> Result<Answer> {
    let turn = app.intakes.clone().acquire_owned().await.map_err(Error::internal)?;
    let mut parts = Parts(stream);
    let Some(Part::Header(header)) = parts.next().await? else {
        return Err(malformed("the first message is not the header"));
    };
    let header = Header::parse(header, today)?;
    let received = match header.kind {
        Kind::Merchants => {
            let rows = |part| if let Part::Merchants(all) = part { Some(all.rows) } else { None };
            Received::Merchants(parts.spool(rows, |row| row.line).await?)
        }
        Kind::Orders => Received::Orders(orders::receive(&app, parts, today).await?),
        Kind::Refunds => {
            let rows = |part| if let Part::Refunds(all) = part { Some(all.rows) } else { None };
            Received::Refunds(parts.spool(rows, |row| row.line).await?)
        }
    };
    // A caller that dies now will send the file again, and then finds it stored.
    let storing = async move {
        let _turn = turn;
        match store(&app, &header, &received, false).await {
            // A single order took one of the file's ids meanwhile. This time they wait.
            Err(error) if orders::lost_an_id(&error) => store(&app, &header, &received, true).await,
            answer => answer,
        }
    };
    tokio::spawn(storing.in_current_span()).await?
}

async fn store(app: &App, header: &Header, received: &Received, alone: bool) -> Result<Answer> {
    let mut transaction = app.begin_by_index().await?;
    if let (Received::Orders(orders), true) = (received, header.dry_run) {
        // It only reads, so it need not wait for other files.
        return answer::first(orders::store(&mut transaction, header, orders, None).await?);
    }
    lock::exclusive(&mut transaction, Lock::Files).await?;
    if let Some(record) = answer::find(&mut transaction, &header.import_id).await? {
        return Ok(answer::again(app.pool.clone(), record));
    }
    if alone || header.kind == Kind::Merchants {
        lock::exclusive(&mut transaction, Lock::Terms).await?;
    }
    let id = answer::open(&mut transaction, header).await?;
    let verdict = match received {
        Received::Merchants(rows) => merchants::store(&mut transaction, header, rows, id).await?,
        Received::Orders(rows) => orders::store(&mut transaction, header, rows, Some(id)).await?,
        Received::Refunds(rows) => store_refunds(&mut transaction, header, rows, id).await?,
    };
    if header.dry_run {
        transaction.rollback().await?;
    } else {
        answer::close(&mut transaction, id, &verdict).await?;
        transaction.commit().await?;
        tracing::info!(import = header.import_id, totals = ?verdict.totals, "file taken");
    }
    answer::first(verdict)
}

async fn store_refunds(
    transaction: &mut PgConnection,
    header: &Header,
    rows: &Sorted,
    intake_id: i64,
) -> Result<Verdict> {
    lock::exclusive(transaction, Lock::Refunds).await?;
    let (mut merge, mut tally) = (rows.read()?, Tally::default());
    while let Some(rows) = spool::next_batch::<RefundRow>(&mut merge)? {
        let outcomes = refund::take(transaction, &rows, Some(intake_id), header.today).await?;
        let mut outcomes = rows.iter().zip(outcomes);
        block_in_place(|| outcomes.try_for_each(|(row, outcome)| tally.count(row.line, outcome)))?;
    }
    block_in_place(|| tally.finish())
}
