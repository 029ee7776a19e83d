//! Takes a file's rows from import-svc, in one commit.
//!
//! A file is first received whole into temporary files, holding no lock and no connection. Files
//! are then stored one at a time, which settles their overlaps and gives them a commit order.

mod answer;
mod corrections;
mod grpc;
pub(crate) mod held;
mod merchants;
mod orders;
mod parts;
mod shops;
pub mod sorter;
mod spool;
mod store;
mod tally;
mod totals;
mod void;

pub use grpc::IntakeService;
use jiff::civil::Date;
use money::Currency;
use platform::{Result, approvals::Approvals, error::Refusal, identity::Caller, input};
use proto::disbursement::{IntakeHeader, intake_request::Part};
use sqlx::{PgConnection, PgPool};
use strum::{Display, EnumString, VariantNames};

use self::{
    answer::Answer,
    corrections::Corrections,
    parts::Parts,
    sorter::Sorted,
    tally::{Tally, Verdict},
};
use crate::{
    database,
    locks::{self, Lock},
    rejection::word,
};

const MAX_IMPORT_ID_CHARS: usize = 100;

#[derive(Debug, Clone, Copy, PartialEq, Eq, Display, EnumString, VariantNames)]
#[strum(serialize_all = "lowercase")]
enum Kind {
    Merchants,
    Orders,
    Refunds,
    Adjustments,
}

struct Header {
    import_id: String,
    kind: Kind,
    dry_run: bool,
    update: bool,
    append: bool,
    ids_per_merchant: bool,
    actor: Caller,
    default_currency: Currency,
    today: Date,
    approvals: Approvals,
}

impl Header {
    fn parse(header: IntakeHeader, today: Date, approvals: Approvals) -> Result<Self, Refusal> {
        let role = header.actor_role.parse()?;
        Ok(Self {
            import_id: input::id("import_id", &header.import_id, MAX_IMPORT_ID_CHARS)?.to_owned(),
            kind: word("kind", &header.kind)?,
            dry_run: header.dry_run,
            update: header.update,
            append: header.append,
            ids_per_merchant: header.ids_per_merchant,
            actor: Caller {
                also: header.actor_also,
                ..Caller::new(header.actor_key_id, role, header.actor)
            },
            default_currency: match header.default_currency.as_str() {
                "" => Currency::EUR,
                code => input::currency("default_currency", code)?,
            },
            today,
            approvals,
        })
    }
}

enum Received {
    Merchants(Sorted),
    Orders(Box<orders::Received>),
    Refunds(Sorted),
    Adjustments(Sorted),
}

async fn receive(pool: &PgPool, header: &Header, parts: Parts) -> Result<Received> {
    Ok(match header.kind {
        Kind::Merchants => {
            let rows = |part| if let Part::Merchants(all) = part { Some(all.rows) } else { None };
            Received::Merchants(parts.spool(rows, |row| row.line).await?)
        }
        Kind::Orders => Received::Orders(Box::new(orders::receive(pool, header, parts).await?)),
        Kind::Refunds => {
            let rows = |part| if let Part::Refunds(all) = part { Some(all.rows) } else { None };
            Received::Refunds(parts.spool(rows, |row| row.line).await?)
        }
        Kind::Adjustments => {
            let rows = |part| if let Part::Adjustments(all) = part { Some(all.rows) } else { None };
            Received::Adjustments(parts.spool(rows, |row| row.line).await?)
        }
    })
}

/// Whether single orders may be stored while a file is.
#[derive(Clone, Copy, PartialEq, Eq)]
enum SingleOrders {
    Continue,
    Wait,
}

async fn take(pool: &PgPool, header: &Header, received: &Received) -> Result<Answer> {
    match try_to_take(pool, header, received, SingleOrders::Continue).await {
        // A single order took one of the file's ids meanwhile.
        Err(error) if orders::lost_an_id(&error) => {
            try_to_take(pool, header, received, SingleOrders::Wait).await
        }
        answer => answer,
    }
}

async fn try_to_take(
    pool: &PgPool,
    header: &Header,
    received: &Received,
    single_orders: SingleOrders,
) -> Result<Answer> {
    let mut transaction = database::begin_by_index(pool).await?;
    if let Received::Orders(orders) = received
        && header.dry_run
        && !orders.takes_money_back()
    {
        // It only reads, so it need not wait for other files.
        return answer::first(orders::store(&mut transaction, header, orders, None).await?);
    }
    locks::exclusive(&mut transaction, Lock::Files).await?;
    if let Some(intake) = store::find(&mut transaction, &header.import_id).await? {
        return Ok(answer::again(pool.clone(), &intake));
    }
    if single_orders == SingleOrders::Wait || header.kind == Kind::Merchants {
        locks::exclusive(&mut transaction, Lock::Contracts).await?;
    }
    let intake_id = store::open(&mut transaction, header).await?;
    let verdict = store_rows(&mut transaction, header, received, intake_id).await?;
    if header.dry_run {
        transaction.rollback().await?;
    } else {
        answer::keep(&mut transaction, intake_id, &verdict).await?;
        transaction.commit().await?;
        tracing::info!(import = header.import_id, counts = ?verdict.counts, "file taken");
    }
    answer::first(verdict)
}

async fn store_rows(
    transaction: &mut PgConnection,
    header: &Header,
    received: &Received,
    intake_id: i64,
) -> Result<Verdict> {
    match received {
        Received::Merchants(rows) => merchants::store(transaction, header, rows, intake_id).await,
        Received::Orders(rows) => orders::store(transaction, header, rows, Some(intake_id)).await,
        Received::Refunds(rows) => {
            let mut file =
                Corrections::start(transaction, header, intake_id, Tally::default()).await?;
            file.take_refunds(rows).await?;
            file.finish().await
        }
        Received::Adjustments(rows) => {
            let mut file =
                Corrections::start(transaction, header, intake_id, Tally::default()).await?;
            file.take_adjustments(rows).await?;
            file.finish().await
        }
    }
}
