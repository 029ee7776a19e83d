//! The gRPC service for what the bank has said.

use platform::{Result, error::Refusal, identity::Caller, input, page::Page};
use proto::{
    common::{Empty, PageRequest, RecordId},
    disbursement::{
        BankAlert, BankAlertList, BankEntry, BankEntryList, BankRuleList, BankStatement,
        BankStatementList, ExplainBankEntryRequest, ListBankAlertsRequest, ListBankEntriesRequest,
        ListBankStatementsRequest, MatchBankEntryRequest, Reconciliation, ReconciliationRequest,
        ResolveBankAlertRequest, bank_statements_server::BankStatements,
    },
};
use tonic::{Request, Response};

use super::{MAX_END_TO_END_ID_CHARS, references};
use crate::{
    access::{Reply, STAFF},
    asked::BankStep,
    bank::{
        Bank, MAX_NOTE_CHARS, Rejection, accounts, alerts, entries, explanations, file,
        matching::{self, Target},
        reconciliation,
        rejection::parse_id,
        saved_rules::{self, Pattern},
        statements::{self, store::Filter},
    },
    merchants::fields::{MAX_TEXT_CHARS, filled},
    rejection::{not_one_of, word},
};

#[tonic::async_trait]
impl BankStatements for Bank {
    async fn list_bank_statements(
        &self,
        request: Request<ListBankStatementsRequest>,
    ) -> Reply<BankStatementList> {
        Caller::of(&request, STAFF)?;
        let query = request.into_inner();
        let page = Page::new(query.limit, query.cursor.as_deref())?;
        let account = text("account", &query.account)?;
        let filter = Filter {
            import_id: text("import_id", &query.import_id)?,
            account: account.map(|typed| (typed, accounts::spelling(typed, ""))),
            newest_first: query.newest_first(),
        };
        let mut rows = statements::store::page(&self.pool, filter, &page).await?;
        let next_cursor = page.finish(&mut rows, |row| row.sequence);
        let data = rows.into_iter().map(|row| row.statement.into()).collect();
        Ok(Response::new(BankStatementList { data, next_cursor }))
    }

    async fn accept_bank_statement(&self, request: Request<RecordId>) -> Reply<BankStatement> {
        let caller = Caller::of(&request, STAFF)?;
        let id = parse_id(statements::WHAT, &request.get_ref().id)?;
        Ok(Response::new(statements::accept(self, &caller, id).await?.into()))
    }

    async fn list_bank_entries(
        &self,
        request: Request<ListBankEntriesRequest>,
    ) -> Reply<BankEntryList> {
        Caller::of(&request, STAFF)?;
        let query = request.into_inner();
        let page = Page::new(query.limit, query.cursor.as_deref())?;
        let status = filled(&query.status);
        if let Some(unknown) = status.filter(|status| !entries::STATUSES.contains(status)) {
            return Err(not_one_of("status", unknown, &entries::STATUSES).into());
        }
        let statement =
            filled(&query.statement).map(|id| parse_id(statements::WHAT, id)).transpose()?;
        let mut rows = entries::store::page(&self.pool, status, statement, &page).await?;
        let next_cursor = page.finish(&mut rows, |row| row.sequence);
        let data = rows.into_iter().map(Into::into).collect();
        Ok(Response::new(BankEntryList { data, next_cursor }))
    }

    async fn get_bank_entry(&self, request: Request<RecordId>) -> Reply<BankEntry> {
        Caller::of(&request, STAFF)?;
        let id = parse_id(entries::WHAT, &request.get_ref().id)?;
        Ok(Response::new(entries::store::get(&mut *self.connection().await?, id).await?.into()))
    }

    async fn match_bank_entry(&self, request: Request<MatchBankEntryRequest>) -> Reply<BankEntry> {
        let caller = Caller::of(&request, STAFF)?;
        let id = parse_id(entries::WHAT, &request.get_ref().id)?;
        let target = target(request.get_ref())?;
        let gate = self.gate(&caller, BankStep::MatchEntry(request.into_inner()))?;
        Ok(Response::new(matching::match_by_hand(self, &gate, id, target).await?.into()))
    }

    async fn explain_bank_entry(
        &self,
        request: Request<ExplainBankEntryRequest>,
    ) -> Reply<BankEntry> {
        let caller = Caller::of(&request, STAFF)?;
        let id = parse_id(entries::WHAT, &request.get_ref().id)?;
        let explanation = explanation(request.get_ref())?;
        let gate = self.gate(&caller, BankStep::ExplainEntry(request.into_inner()))?;
        Ok(Response::new(explanations::explain(self, &gate, id, explanation).await?.into()))
    }

    async fn unexplain_bank_entry(&self, request: Request<RecordId>) -> Reply<BankEntry> {
        let caller = Caller::of(&request, STAFF)?;
        let id = parse_id(entries::WHAT, &request.get_ref().id)?;
        let gate = self.gate(&caller, BankStep::UnexplainEntry { id })?;
        Ok(Response::new(explanations::undo(self, &gate, id).await?.into()))
    }

    async fn list_bank_rules(&self, request: Request<PageRequest>) -> Reply<BankRuleList> {
        Caller::of(&request, STAFF)?;
        let query = request.into_inner();
        let page = Page::new(query.limit, query.cursor.as_deref())?;
        let mut connection = self.connection().await?;
        let mut rows =
            saved_rules::store::after(&mut connection, page.after.unwrap_or(0), page.fetch())
                .await?;
        let next_cursor = page.finish(&mut rows, |row| row.sequence);
        let data = rows.into_iter().map(Into::into).collect();
        Ok(Response::new(BankRuleList { data, next_cursor }))
    }

    async fn delete_bank_rule(&self, request: Request<RecordId>) -> Reply<Empty> {
        let caller = Caller::of(&request, STAFF)?;
        let id = parse_id(saved_rules::WHAT, &request.get_ref().id)?;
        saved_rules::delete(self, &caller, id).await?;
        Ok(Response::new(Empty {}))
    }

    async fn list_bank_alerts(
        &self,
        request: Request<ListBankAlertsRequest>,
    ) -> Reply<BankAlertList> {
        Caller::of(&request, STAFF)?;
        let query = request.into_inner();
        let page = Page::new(query.limit, query.cursor.as_deref())?;
        let mut rows = alerts::store::page(&self.pool, query.resolved, &page).await?;
        let next_cursor = page.finish(&mut rows, |row| row.sequence);
        let data = rows.into_iter().map(Into::into).collect();
        Ok(Response::new(BankAlertList { data, next_cursor }))
    }

    async fn resolve_bank_alert(
        &self,
        request: Request<ResolveBankAlertRequest>,
    ) -> Reply<BankAlert> {
        let caller = Caller::admin(&request)?;
        let id = parse_id(alerts::WHAT, &request.get_ref().id)?;
        let note = input::id("note", request.get_ref().note.trim(), MAX_NOTE_CHARS)?;
        Ok(Response::new(alerts::resolve(self, &caller, id, note).await?.into()))
    }

    async fn get_reconciliation(
        &self,
        request: Request<ReconciliationRequest>,
    ) -> Reply<Reconciliation> {
        Caller::of(&request, STAFF)?;
        let query = request.into_inner();
        let account =
            filled(&query.paying_account_id).map(|id| parse_id(accounts::WHAT, id)).transpose()?;
        let as_of = filled(&query.as_of).map(|day| input::date("as_of", day)).transpose()?;
        let report = reconciliation::report(self, account, as_of.unwrap_or(input::today()));
        Ok(Response::new(report.await?))
    }
}

/// None for a field that is left out or empty.
fn text<'a>(field: &str, given: &'a Option<String>) -> Result<Option<&'a str>, Refusal> {
    filled(given).map(|text| input::text(field, text, MAX_TEXT_CHARS)).transpose()
}

pub(super) fn target(request: &MatchBankEntryRequest) -> Result<Target> {
    let references = references(&request.references)?;
    Ok(
        match (filled(&request.end_to_end_id), filled(&request.bank_file_id), references.is_empty())
        {
            (Some(id), None, true) => Target::Payment(
                input::id("end_to_end_id", id, MAX_END_TO_END_ID_CHARS)?.to_ascii_uppercase(),
            ),
            (None, Some(id), true) => Target::File(parse_id(file::WHAT, id)?),
            (None, None, false) => Target::Disbursements(references),
            _ => {
                return Err(Rejection::Missing(
                    "give one of end_to_end_id, bank_file_id and references",
                )
                .into());
            }
        },
    )
}

pub(super) fn explanation(request: &ExplainBankEntryRequest) -> Result<explanations::Request> {
    let owned = |field, given| text(field, given).map(|text| text.map(str::to_owned));
    let pattern = Pattern {
        counterparty: owned("rule_counterparty", &request.rule_counterparty)?,
        text: owned("rule_text", &request.rule_text)?,
    };
    Ok(explanations::Request {
        kind: word("kind", request.kind.trim())?,
        fee: owned("fee", &request.fee)?,
        merchant_reference: owned("merchant_reference", &request.merchant_reference)?,
        adjustment_id: filled(&request.adjustment_id).map(str::to_owned),
        invoice: owned("invoice", &request.invoice)?,
        note: input::text("note", request.note().trim(), MAX_NOTE_CHARS)?.to_owned(),
        rule: (pattern.counterparty.is_some() || pattern.text.is_some()).then_some(pattern),
    })
}
