//! An invoice's documents, and those of a whole month as one zip file.

use documents::{
    Archive, Party,
    invoice::{self as document, Earlier, Treatment},
};
use futures::Stream;
use jiff::civil::Date;
use platform::{Result, error::Refusal, page::Page};
use rules::{calendar, invoice::Charges, vat::VatCategory};
use sqlx::PgPool;
use tokio::sync::{Semaphore, SemaphorePermit};

use super::{Filter, Invoice, record::Kind, store};
use crate::books::{company, rendering};

const INVOICES_PER_PIECE: usize = 20;
/// Each remembers the names of its files, which for 50,000 invoices takes some tens of MiB.
const ARCHIVES_AT_ONCE: usize = 3;

static ARCHIVES: Semaphore = Semaphore::const_new(ARCHIVES_AT_ONCE);

pub async fn pdf(invoice: Invoice) -> Result<Vec<u8>> {
    rendering::render(move || document_of(invoice).to_pdf()).await
}

pub async fn xml(invoice: Invoice) -> Result<Vec<u8>> {
    rendering::render(move || document_of(invoice).to_ubl()).await
}

/// A zip file that is under way.
struct Packing {
    pool: PgPool,
    filter: Filter,
    archive: Archive,
    /// Those to pack next.
    invoices: Vec<Invoice>,
    turn: SemaphorePermit<'static>,
}

/// Each piece takes one query, so a slow reader holds no connection.
pub async fn archive(
    pool: PgPool,
    month: Date,
    merchant_id: Option<i32>,
) -> Result<impl Stream<Item = Result<Vec<u8>>>> {
    let filter = Filter { merchant_id, month: Some(month), status: None, newest_first: false };
    let invoices = next_invoices(&pool, &filter, None).await?;
    if invoices.is_empty() {
        let detail = format!("there is no invoice for {}", calendar::month_name(month));
        return Err(Refusal::not_found("no_invoices", detail).into());
    }
    let turn = ARCHIVES.try_acquire().map_err(|_| {
        let detail = format!("{ARCHIVES_AT_ONCE} zip files are being sent; try again shortly");
        Refusal::too_fast("too_many_downloads", detail)
    })?;
    let packing = Packing { pool, filter, archive: Archive::default(), invoices, turn };
    Ok(futures::stream::try_unfold(Some(packing), next_piece))
}

async fn next_piece(packing: Option<Packing>) -> Result<Option<(Vec<u8>, Option<Packing>)>> {
    let Some(Packing { pool, filter, mut archive, invoices, turn }) = packing else {
        return Ok(None);
    };
    let Some(last) = invoices.last().map(|invoice| invoice.frozen.sequence) else {
        return Ok(Some((rendering::render(move || archive.finish()).await?, None)));
    };
    let pack = move || {
        let mut piece = Vec::new();
        for invoice in invoices.into_iter().map(document_of) {
            let (number, date) = (&invoice.number, invoice.issued_on);
            piece.extend(archive.add(&format!("{number}.pdf"), date, &invoice.to_pdf()?)?);
            match invoice.to_ubl() {
                Err(documents::Error::TooManyDecimals(_)) => {}
                xml => piece.extend(archive.add(&format!("{number}.xml"), date, &xml?)?),
            }
        }
        Ok((piece, archive))
    };
    let (piece, archive) = rendering::render(pack).await?;
    let invoices = next_invoices(&pool, &filter, Some(last)).await?;
    Ok(Some((piece, Some(Packing { pool, filter, archive, invoices, turn }))))
}

async fn next_invoices(pool: &PgPool, filter: &Filter, after: Option<i64>) -> Result<Vec<Invoice>> {
    store::page(pool, filter, &Page { after, limit: INVOICES_PER_PIECE }).await
}

fn document_of(invoice: Invoice) -> document::Invoice {
    let Invoice { frozen, merchant_reference, earlier, .. } = invoice;
    let buyer = frozen.buyer;
    let earlier = earlier.map(|(number, issued_on)| Earlier {
        number,
        issued_on,
        cancelled_because: frozen.reason,
    });
    document::Invoice {
        kind: match frozen.kind {
            Kind::Invoice => document::Kind::Invoice,
            Kind::CreditNote => document::Kind::CreditNote,
        },
        number: frozen.number,
        issued_on: frozen.issued_on,
        due_on: frozen.due_on,
        month: frozen.month,
        currency: frozen.currency,
        seller: company::party(&frozen.seller),
        buyer: Party {
            name: buyer.legal_name,
            street: Some(buyer.street),
            postcode: buyer.postcode,
            city: Some(buyer.city),
            country: Some(buyer.country),
            vat_id: buyer.vat_id,
            registration_number: buyer.registration_number,
            email: None,
        },
        merchant_reference,
        charges: frozen.charges.into_iter().map(charges_of).collect(),
        taken: frozen.taken,
        paid_before: frozen.paid_before,
        earlier,
        iban: frozen.seller.iban,
        bic: frozen.seller.bic,
        exemption_reason: frozen.seller.exemption_reason,
        note: frozen.seller.note,
    }
}

fn charges_of(charges: Charges) -> document::Charges {
    let Charges { terms, commission, minimum_fees, other_fees, vat } = charges;
    let treatment = match terms.category {
        VatCategory::Standard => Treatment::Standard(terms.rate),
        VatCategory::ReverseCharge => Treatment::ReverseCharge,
        VatCategory::Exempt => Treatment::Exempt,
        VatCategory::OutOfScope => Treatment::OutOfScope,
    };
    document::Charges { treatment, commission, minimum_fees, other_fees, vat }
}
