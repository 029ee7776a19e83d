use platform::{
    approvals::{Approvals, Kind},
    identity::{Caller, Role},
    input::{self, DateRange},
    page::{MAX_LIMIT, Page},
};
use proto::{
    common::Empty,
    payment::{
        AccountCodes, JournalEntryRequest, JournalLineList, ListJournalRequest, Receipt,
        TrialBalance, TrialBalanceRequest, journal_server::Journal,
    },
};
use sqlx::PgPool;
use tonic::Request;

use super::{Reply, check_batch_size, optional_currency, reply, wire};
use crate::{
    journal::{
        Line,
        approval::{self, Asked},
        codes::Chart,
        entry,
        store::{self, Filter},
    },
    ledger::Writer,
};

pub struct JournalApi {
    pub pool: PgPool,
    pub writer: Writer,
    pub approvals: Approvals,
}

#[tonic::async_trait]
impl Journal for JournalApi {
    async fn get_trial_balance(
        &self,
        request: Request<TrialBalanceRequest>,
    ) -> Reply<TrialBalance> {
        Caller::of(&request, &[Role::Operator])?;
        let query = request.into_inner();
        let day = match query.as_of {
            Some(day) => input::date("as_of", &day)?,
            None => input::today(),
        };
        let currency = optional_currency(query.currency.as_deref())?;
        let page = Page::new(query.limit.or(Some(MAX_LIMIT)), query.cursor.as_deref())?;
        let mut balances = store::trial_balance(&self.pool, day, currency, &page).await?;
        let next_cursor = page.finish(&mut balances, |balance| balance.number);
        reply(TrialBalance { data: balances.into_iter().map(Into::into).collect(), next_cursor })
    }

    async fn list_journal(&self, request: Request<ListJournalRequest>) -> Reply<JournalLineList> {
        Caller::of(&request, &[Role::Operator])?;
        let query = request.into_inner();
        let filter = Filter {
            days: DateRange::parse(query.from.as_deref(), query.to.as_deref())?,
            currency: optional_currency(query.currency.as_deref())?,
        };
        let page = Page::new(query.limit, query.cursor.as_deref())?;
        let mut lines = match query.summary() {
            true => store::summary(&self.pool, &filter, &page).await?,
            false => store::lines(&self.pool, &filter, &page).await?,
        };
        let next_cursor = page.finish(&mut lines, Line::position);
        let chart = Chart::load(&self.pool).await?;
        let data = lines.into_iter().map(|line| wire::journal_line(&chart, line)).collect();
        reply(JournalLineList { data, next_cursor })
    }

    async fn post_journal_entry(&self, request: Request<JournalEntryRequest>) -> Reply<Receipt> {
        let caller = Caller::admin(&request)?;
        let instruction = entry::instruction(&caller, request.get_ref().clone())?;
        if self.approvals.requires(Kind::Journal) {
            let gate = self.approvals.gate(&caller, &Asked::JournalEntry(request.into_inner()))?;
            return reply(approval::post(&self.pool, &gate, &instruction).await?);
        }
        reply(self.writer.book(instruction).await?)
    }

    async fn put_account_codes(&self, request: Request<AccountCodes>) -> Reply<AccountCodes> {
        let caller = Caller::admin(&request)?;
        let codes = request.into_inner().codes;
        check_batch_size("codes", codes.len())?;
        let chart = Chart::from_input(codes)?;
        chart.replace_stored(&self.pool, &caller).await?;
        reply(chart)
    }

    async fn get_account_codes(&self, request: Request<Empty>) -> Reply<AccountCodes> {
        Caller::of(&request, &[Role::Operator])?;
        reply(Chart::load(&self.pool).await?)
    }
}
