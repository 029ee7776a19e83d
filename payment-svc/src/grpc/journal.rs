use futures::{StreamExt, stream::BoxStream};
use jiff::civil::Date;
use platform::{
    approvals::{Approvals, Kind},
    error::Refusal,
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
use tonic::{Request, Status};

use super::{Reply, check_batch_size, optional_currency, reply, wire};
use crate::{
    journal::{
        DatedBalance, Line,
        approval::{self, Asked},
        codes::Chart,
        entry,
        store::{self, Filter},
        whole,
    },
    ledger::{self, Writer},
};

pub struct JournalApi {
    pub pool: PgPool,
    pub writer: Writer,
    pub approvals: Approvals,
}

fn as_of(query: &TrialBalanceRequest) -> Result<Date, Refusal> {
    query.as_of.as_deref().map_or(Ok(input::today()), |day| input::date("as_of", day))
}

fn filter(query: &ListJournalRequest) -> Result<Filter, Refusal> {
    Ok(Filter {
        days: DateRange::parse(query.from.as_deref(), query.to.as_deref())?,
        currency: optional_currency(query.currency.as_deref())?,
    })
}

#[tonic::async_trait]
impl Journal for JournalApi {
    async fn get_trial_balance(
        &self,
        request: Request<TrialBalanceRequest>,
    ) -> Reply<TrialBalance> {
        Caller::of(&request, &[Role::Operator])?;
        let query = request.into_inner();
        let day = as_of(&query)?;
        let currency = optional_currency(query.currency.as_deref())?;
        let page = Page::new(query.limit.or(Some(MAX_LIMIT)), query.cursor.as_deref())?;
        let mut balances = store::trial_balance(&self.pool, day, currency, &page).await?;
        let next_cursor = page.finish(&mut balances, |balance| {
            (balance.account.clone(), balance.currency.to_string())
        });
        reply(TrialBalance { data: balances.into_iter().map(Into::into).collect(), next_cursor })
    }

    type GetWholeTrialBalanceStream = BoxStream<'static, Result<TrialBalance, Status>>;

    async fn get_whole_trial_balance(
        &self,
        request: Request<TrialBalanceRequest>,
    ) -> Reply<Self::GetWholeTrialBalanceStream> {
        Caller::of(&request, &[Role::Operator])?;
        let query = request.into_inner();
        let currency = optional_currency(query.currency.as_deref())?;
        let open = store::open_trial_balance(self.pool.clone(), as_of(&query)?, currency);
        let pages = whole::pages::<DatedBalance>(open).map(|page| {
            let data = page?.into_iter().map(Into::into).collect();
            Ok::<_, Status>(TrialBalance { data, next_cursor: None })
        });
        reply(pages.boxed())
    }

    type GetWholeSummaryStream = BoxStream<'static, Result<JournalLineList, Status>>;

    async fn get_whole_summary(
        &self,
        request: Request<ListJournalRequest>,
    ) -> Reply<Self::GetWholeSummaryStream> {
        Caller::of(&request, &[Role::Operator])?;
        let filter = filter(request.get_ref())?;
        let chart = Chart::load(&self.pool).await?;
        let open = store::open_summary(self.pool.clone(), filter);
        let pages = whole::pages::<Line>(open).map(move |page| {
            let data = page?.into_iter().map(|line| wire::journal_line(&chart, line)).collect();
            Ok::<_, Status>(JournalLineList { data, next_cursor: None })
        });
        reply(pages.boxed())
    }

    async fn list_journal(&self, request: Request<ListJournalRequest>) -> Reply<JournalLineList> {
        Caller::of(&request, &[Role::Operator])?;
        let query = request.into_inner();
        let filter = filter(&query)?;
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
        let mut receipt = if self.approvals.requires(Kind::Journal) {
            let gate = self.approvals.gate(&caller, &Asked::JournalEntry(request.into_inner()))?;
            approval::post(&self.pool, &gate, &instruction).await?
        } else {
            self.writer.book(instruction).await?
        };
        // The stored message says whether a closed month has moved it.
        let stored = ledger::store::find(&self.pool, &receipt.transaction.id.to_string()).await?;
        receipt.transaction = stored.unwrap_or(receipt.transaction);
        reply(receipt)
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
