//! Invoices and credit notes. Each is frozen when it is issued, and its documents are made from
//! that record when they are asked for.

mod cancel;
mod download;
mod grpc;
mod issue;
mod record;
pub mod store;

use jiff::civil::Date;
use platform::{
    Result,
    error::Refusal,
    identity::Caller,
    input::{self, quoted},
    page::Page,
};
use proto::disbursement as wire;
use rules::{
    calendar,
    posting::{Account, Legs, Posting, PostingKind},
};
use sqlx::{PgConnection, PgExecutor, PgPool, PgTransaction};
use strum::{Display, EnumString, VariantNames};

pub use self::grpc::InvoicesService;
use self::record::Frozen;
use crate::{
    bank::restore,
    database, journal,
    locks::{self, Lock},
    merchants,
};

const MAX_NAME_CHARS: usize = 64;

#[derive(Debug, Clone, Copy, PartialEq, Eq, Display, EnumString, VariantNames)]
#[strum(serialize_all = "snake_case", ascii_case_insensitive)]
pub enum Status {
    Open,
    Paid,
    Cancelled,
    /// It cancels another.
    Applied,
}

/// A frozen record, and where it stands now.
#[derive(Debug, Clone)]
pub struct Invoice {
    frozen: Frozen,
    merchant_reference: String,
    status: Status,
    outstanding: i64,
    paid_on: Option<Date>,
    cancelled_by: Option<String>,
    /// The number and date of the one that it cancels or replaces.
    earlier: Option<(String, Date)>,
}

pub struct Filter {
    merchant_id: Option<i32>,
    month: Option<Date>,
    status: Option<Status>,
    newest_first: bool,
}

/// The invoice with this id or number, where the caller may know of it.
async fn get(database: impl PgExecutor<'_>, caller: &Caller, name: &str) -> Result<Invoice> {
    let unknown =
        || Refusal::not_found("unknown_invoice", format!("there is no invoice {}", quoted(name)));
    let name = input::id("id", name.trim(), MAX_NAME_CHARS).map_err(|_| unknown())?;
    let found = store::find(database, name).await?;
    let visible = found.filter(|one| merchants::is_visible(caller, &one.merchant_reference));
    Ok(visible.ok_or_else(unknown)?)
}

async fn list(pool: &PgPool, filter: &Filter, page: Page<i64>) -> Result<wire::InvoiceList> {
    let mut rows = store::page(pool, filter, &page).await?;
    let next_cursor = page.finish(&mut rows, |row| row.frozen.sequence);
    Ok(wire::InvoiceList { data: rows.into_iter().map(Into::into).collect(), next_cursor })
}

/// A transaction in which numbers can be given out. They take turns, and each goes on from the
/// highest number that is committed, so one that dies leaves no gap.
async fn begin_numbering(pool: &PgPool) -> Result<(PgTransaction<'static>, i64)> {
    let mut transaction = database::begin_by_index(pool).await?;
    locks::exclusive(&mut transaction, Lock::Invoices).await?;
    // A reopening comes wholly before this, or finds its invoices.
    locks::shared(&mut transaction, Lock::Periods).await?;
    if restore::is_unconfirmed(&mut transaction).await? {
        let detail = "the databases were restored, so numbers given out since the backup would be \
                      given again; an admin must confirm the restore first";
        return Err(Refusal::conflict("restored", detail).into());
    }
    let last = store::last_sequence(&mut transaction).await?;
    Ok((transaction, last))
}

/// Stores documents that have consecutive numbers, with their postings and events. Each comes with
/// its merchant's code.
async fn write(
    transaction: &mut PgConnection,
    documents: Vec<(Frozen, String)>,
) -> Result<Vec<wire::Invoice>> {
    let keys: Vec<String> = documents.iter().map(|(one, code)| late_vat_key(one, code)).collect();
    let documents: Vec<Frozen> = documents.into_iter().map(|(one, _)| one).collect();
    let postings = documents.iter().zip(&keys).filter_map(|(one, key)| late_vat_posting(one, key));
    let postings: Vec<Posting> = postings.collect();
    journal::enqueue(transaction, postings).await?;
    let stored = store::insert(transaction, &documents, &keys).await?;
    let issued: Vec<wire::Invoice> = stored.into_iter().map(Into::into).collect();
    platform::events::emit_all(transaction, "invoice.issued", &issued).await?;
    Ok(issued)
}

fn late_vat_key(document: &Frozen, merchant_code: &str) -> String {
    let month = calendar::month_name(document.month);
    format!("invoice-vat:{month}-{merchant_code}-{}", document.revision)
}

/// Its month is closed, so the journal books it on the first open day.
fn late_vat_posting(document: &Frozen, key: &str) -> Option<Posting> {
    let mut legs = Legs::default();
    legs.transfer((Account::Receivable, ""), (Account::Vat, ""), document.late_vat);
    (document.late_vat != 0).then(|| Posting {
        key: key.to_owned(),
        kind: PostingKind::InvoiceVat,
        effective_date: document.month.last_of_month(),
        actor: document.issued_by.clone(),
        message: format!("VAT on {}", document.number),
        merchant_id: Some(document.merchant_id),
        currency: document.currency,
        legs: legs.finish(),
    })
}

impl From<Invoice> for wire::Invoice {
    fn from(invoice: Invoice) -> Self {
        let frozen = invoice.frozen;
        let amount = |minor: i64| frozen.currency.format(minor);
        let charges = |charges: &rules::invoice::Charges| wire::InvoiceCharges {
            vat_category: charges.terms.category.to_string(),
            vat_rate: charges.terms.rate.to_string(),
            commission: amount(charges.commission),
            minimum_fees: amount(charges.minimum_fees),
            other_fees: amount(charges.other_fees),
            net: amount(charges.net()),
            vat: amount(charges.vat),
        };
        let earlier = invoice.earlier.map(|(number, _)| number);
        let (cancels, replaces) =
            if frozen.reason.is_some() { (earlier, None) } else { (None, earlier) };
        let paid_on = invoice.paid_on.filter(|_| invoice.status == Status::Paid);
        Self {
            id: frozen.id.to_string(),
            number: frozen.number.clone(),
            kind: frozen.kind.to_string(),
            merchant_reference: invoice.merchant_reference,
            month: calendar::month_name(frozen.month),
            currency: frozen.currency.to_string(),
            net: amount(frozen.net()),
            vat: amount(frozen.vat()),
            total: amount(frozen.net() + frozen.vat()),
            taken: amount(frozen.taken),
            due: amount(frozen.due()),
            outstanding: amount(invoice.outstanding),
            status: invoice.status.to_string(),
            issued_on: frozen.issued_on.to_string(),
            due_on: frozen.due_on.map(|day| day.to_string()),
            paid_on: paid_on.map(|day| day.to_string()),
            legal_name: frozen.buyer.legal_name.clone(),
            vat_id: frozen.buyer.vat_id.clone(),
            cancels,
            cancelled_by: invoice.cancelled_by,
            replaces,
            reason: frozen.reason.clone(),
            issued_by: frozen.issued_by.clone(),
            charges: frozen.charges.iter().map(charges).collect(),
        }
    }
}
