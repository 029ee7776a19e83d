//! The gRPC service for the company, invoices, documents, and the reports that follow from invoices.

use bytes::Bytes;
use futures::{
    Stream, StreamExt, TryStreamExt,
    stream::{self, BoxStream},
};
use platform::{Result, db::turns, identity::Caller, input, page::Page};
use proto::{
    common::{Chunk, Empty, RecordId},
    disbursement::{
        CancelInvoiceRequest, Company, Invoice, InvoiceArchiveRequest, InvoiceList,
        IssueInvoicesRequest, IssuedInvoices, ListInvoicesRequest, MarkInvoicePaidRequest,
        Receivables, ReceivablesRequest, VatReport, VatReportRequest, invoices_server::Invoices,
    },
};
use sqlx::PgPool;
use tonic::{Request, Response, Status};

use super::{Filter, cancel::cancel, download, get, issue::issue, list};
use crate::{
    access::{Reply, STAFF, STAFF_OR_OWNER},
    asked::Asked,
    bank::{Bank, invoice_payments},
    books::{company, receivables, reports, statement_pdf, vat_report},
    journal::Journal,
    merchants::{self, fields::filled},
    payouts::disbursements,
    rejection::word,
};

const MAX_NOTE_CHARS: usize = 500;
const CHUNK_BYTES: usize = 256 << 10;

type Chunks = BoxStream<'static, Result<Chunk, Status>>;

pub struct InvoicesService {
    pub pool: PgPool,
    pub journal: Journal,
    pub bank: Bank,
}

#[tonic::async_trait]
impl Invoices for InvoicesService {
    type GetInvoicePdfStream = Chunks;
    type GetInvoiceXmlStream = Chunks;
    type GetInvoiceArchiveStream = Chunks;
    type GetStatementPdfStream = Chunks;

    async fn get_company(&self, request: Request<Empty>) -> Reply<Company> {
        Caller::of(&request, STAFF)?;
        Ok(Response::new(company::get(&self.pool).await?))
    }

    async fn set_company(&self, request: Request<Company>) -> Reply<Company> {
        let caller = Caller::admin(&request)?;
        let asked = Asked::SetCompany(request.get_ref().clone().into());
        let gate = self.bank.approvals.gate(&caller, &asked)?;
        Ok(Response::new(company::set(&self.pool, &gate, request.get_ref()).await?))
    }

    async fn issue_invoices(
        &self,
        request: Request<IssueInvoicesRequest>,
    ) -> Reply<IssuedInvoices> {
        let caller = Caller::of(&request, STAFF)?;
        let request = request.into_inner();
        let month = reports::month("month", &request.month)?;
        Ok(Response::new(
            issue(&self.pool, &self.journal, &caller, month, request.dry_run()).await?,
        ))
    }

    async fn list_invoices(&self, request: Request<ListInvoicesRequest>) -> Reply<InvoiceList> {
        let caller = Caller::of(&request, STAFF_OR_OWNER)?;
        let query = request.into_inner();
        let page = Page::new(query.limit, query.cursor.as_deref())?;
        let reference = query.merchant_reference.as_deref();
        let filter = Filter {
            month: filled(&query.month).map(|text| reports::month("month", text)).transpose()?,
            status: filled(&query.status).map(|text| word("status", text)).transpose()?,
            merchant_id: merchants::scope(&self.pool, &caller, reference).await?.map(|it| it.id),
            newest_first: query.newest_first(),
        };
        Ok(Response::new(list(&self.pool, &filter, page).await?))
    }

    async fn get_invoice(&self, request: Request<RecordId>) -> Reply<Invoice> {
        let caller = Caller::of(&request, STAFF_OR_OWNER)?;
        Ok(Response::new(get(&self.pool, &caller, &request.get_ref().id).await?.into()))
    }

    async fn cancel_invoice(&self, request: Request<CancelInvoiceRequest>) -> Reply<Invoice> {
        let caller = Caller::admin(&request)?;
        let CancelInvoiceRequest { id, reason } = request.into_inner();
        let reason = input::id("reason", reason.trim(), MAX_NOTE_CHARS)?;
        Ok(Response::new(cancel(&self.pool, &self.journal, &caller, &id, reason).await?))
    }

    async fn mark_invoice_paid(&self, request: Request<MarkInvoicePaidRequest>) -> Reply<Invoice> {
        let caller = Caller::of(&request, STAFF)?;
        let request = request.into_inner();
        let paid_on =
            filled(&request.paid_on).map(|day| input::date("paid_on", day)).transpose()?;
        let paid_on = paid_on.unwrap_or_else(input::today);
        let note = input::text("note", request.note().trim(), MAX_NOTE_CHARS)?;
        let id = get(&self.pool, &caller, &request.id).await?.frozen.id;
        invoice_payments::mark_paid(&self.bank, &caller, id, paid_on, note).await?;
        Ok(Response::new(get(&self.pool, &caller, &request.id).await?.into()))
    }

    async fn mark_invoice_unpaid(&self, request: Request<RecordId>) -> Reply<Invoice> {
        let caller = Caller::admin(&request)?;
        let name = request.into_inner().id;
        let id = get(&self.pool, &caller, &name).await?.frozen.id;
        invoice_payments::mark_unpaid(&self.bank, &caller, id).await?;
        Ok(Response::new(get(&self.pool, &caller, &name).await?.into()))
    }

    async fn get_invoice_pdf(&self, request: Request<RecordId>) -> Reply<Chunks> {
        let caller = Caller::of(&request, STAFF_OR_OWNER)?;
        let invoice = get(&self.pool, &caller, &request.get_ref().id).await?;
        Ok(whole(download::pdf(invoice).await?))
    }

    async fn get_invoice_xml(&self, request: Request<RecordId>) -> Reply<Chunks> {
        let caller = Caller::of(&request, STAFF_OR_OWNER)?;
        let invoice = get(&self.pool, &caller, &request.get_ref().id).await?;
        Ok(whole(download::xml(invoice).await?))
    }

    async fn get_invoice_archive(&self, request: Request<InvoiceArchiveRequest>) -> Reply<Chunks> {
        let caller = Caller::of(&request, STAFF_OR_OWNER)?;
        let month = reports::month("month", &request.get_ref().month)?;
        let merchant_id = merchants::scope(&self.pool, &caller, None).await?.map(|it| it.id);
        Ok(in_chunks(download::archive(self.pool.clone(), month, merchant_id).await?))
    }

    async fn get_statement_pdf(&self, request: Request<RecordId>) -> Reply<Chunks> {
        let caller = Caller::of(&request, STAFF_OR_OWNER)?;
        let payout = disbursements::get_visible(&self.pool, &caller, &request.get_ref().id).await?;
        Ok(whole(statement_pdf::render(&self.pool, payout).await?))
    }

    async fn get_receivables(&self, request: Request<ReceivablesRequest>) -> Reply<Receivables> {
        let caller = Caller::of(&request, STAFF)?;
        let query = request.into_inner();
        let as_of = filled(&query.as_of).map(|day| input::date("as_of", day)).transpose()?;
        let as_of = as_of.unwrap_or_else(input::today);
        let page = Page::new(query.limit, query.cursor.as_deref())?;
        let reference = query.merchant_reference.as_deref();
        let merchant_id = merchants::scope(&self.pool, &caller, reference).await?.map(|it| it.id);
        let _turn = turns::long_work().await?;
        Ok(Response::new(if query.summary() {
            receivables::summary(&self.pool, as_of, merchant_id).await?
        } else {
            receivables::list(&self.pool, as_of, merchant_id, page).await?
        }))
    }

    async fn get_vat_report(&self, request: Request<VatReportRequest>) -> Reply<VatReport> {
        Caller::of(&request, STAFF)?;
        let query = request.into_inner();
        let months = vat_report::months(query.year, filled(&query.from), filled(&query.to))?;
        let page = Page::new(query.limit, query.cursor.as_deref())?;
        let _turn = turns::long_work().await?;
        Ok(Response::new(vat_report::list(&self.pool, months, page).await?))
    }
}

fn whole(file: Vec<u8>) -> Response<Chunks> {
    in_chunks(stream::iter([Ok(file)]))
}

/// Cuts pieces of any size into messages.
fn in_chunks(pieces: impl Stream<Item = Result<Vec<u8>>> + Send + 'static) -> Response<Chunks> {
    let cut = |piece: Vec<u8>| {
        let piece = Bytes::from(piece);
        let chunk = |part: &[u8]| Ok(Chunk { data: piece.slice_ref(part) });
        stream::iter(piece.chunks(CHUNK_BYTES).map(chunk).collect::<Vec<Result<Chunk, Status>>>())
    };
    Response::new(pieces.map_err(Status::from).map_ok(cut).try_flatten().boxed())
}
