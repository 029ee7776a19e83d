//! The gRPC service for payments that were made another way.

use platform::{
    Result,
    identity::Caller,
    input::{self, DateRange},
    page::Page,
};
use proto::{
    common::{PageRequest, RecordId},
    disbursement::{
        CreateExternalPaymentRequest, ExternalPayment, ExternalPaymentList, ExternalPaymentReceipt,
        external_payments_server::ExternalPayments,
    },
};
use tonic::{Request, Response};

use super::{idempotency_key, references};
use crate::{
    access::{Reply, STAFF},
    asked::BankStep,
    bank::{
        Bank, MAX_NOTE_CHARS, Rejection, accounts,
        external::{self, Instruction},
        rejection::parse_id,
    },
    merchants::fields::filled,
    rejection::{invalid_field, word},
};

#[tonic::async_trait]
impl ExternalPayments for Bank {
    async fn create_external_payment(
        &self,
        request: Request<CreateExternalPaymentRequest>,
    ) -> Reply<ExternalPaymentReceipt> {
        let caller = Caller::of(&request, STAFF)?;
        let request = request.into_inner();
        let key = (!request.dry_run()).then(|| idempotency_key(&request.request_id)).transpose()?;
        let gate = self.gate(&caller, BankStep::CreateExternalPayment(request.clone()))?;
        Ok(Response::new(external::create(self, &gate, key, &instruction(&request)?).await?))
    }

    async fn get_external_payment(&self, request: Request<RecordId>) -> Reply<ExternalPayment> {
        Caller::of(&request, STAFF)?;
        let id = parse_id(external::WHAT, &request.get_ref().id)?;
        Ok(Response::new(external::store::get(&mut *self.connection().await?, id).await?.into()))
    }

    async fn list_external_payments(
        &self,
        request: Request<PageRequest>,
    ) -> Reply<ExternalPaymentList> {
        Caller::of(&request, STAFF)?;
        let query = request.into_inner();
        let page = Page::new(query.limit, query.cursor.as_deref())?;
        let mut rows = external::store::page(&self.pool, &page).await?;
        let next_cursor = page.finish(&mut rows, |row| row.sequence);
        let data = rows.into_iter().map(Into::into).collect();
        Ok(Response::new(ExternalPaymentList { data, next_cursor }))
    }

    async fn reverse_external_payment(&self, request: Request<RecordId>) -> Reply<ExternalPayment> {
        let caller = Caller::admin(&request)?;
        let id = parse_id(external::WHAT, &request.get_ref().id)?;
        let gate = self.gate(&caller, BankStep::ReverseExternalPayment { id })?;
        Ok(Response::new(external::reverse(self, &gate, id).await?.into()))
    }
}

pub(super) fn instruction(request: &CreateExternalPaymentRequest) -> Result<Instruction> {
    let (from, to) = (filled(&request.from), filled(&request.to));
    let references = references(&request.references)?;
    let is_by_range = from.is_some() && to.is_some() && references.is_empty();
    let is_by_reference = from.is_none() && to.is_none() && !references.is_empty();
    if !is_by_range && !is_by_reference {
        return Err(Rejection::Missing("give either from and to, or references").into());
    }
    let paid_on = input::date("paid_on", &request.paid_on)?;
    // Somewhere it is tomorrow already.
    if paid_on.yesterday().is_ok_and(|day_before| day_before > input::today()) {
        return Err(invalid_field("paid_on", format!("paid_on {paid_on} is in the future")).into());
    }
    Ok(Instruction {
        method: word("method", request.method.trim())?,
        paid_on,
        note: input::id("note", request.note.trim(), MAX_NOTE_CHARS)?.to_owned(),
        range: DateRange::parse(from, to)?,
        currency: filled(&request.currency)
            .map(|code| input::currency("currency", code))
            .transpose()?,
        merchant_reference: filled(&request.merchant_reference).map(str::to_owned),
        references,
        paying_account_id: filled(&request.paying_account_id)
            .map(|id| parse_id(accounts::WHAT, id))
            .transpose()?,
    })
}
