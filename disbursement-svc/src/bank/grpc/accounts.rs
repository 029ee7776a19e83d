//! The gRPC service for paying accounts.

use platform::{identity::Caller, page::Page};
use proto::{
    common::{PageRequest, RecordId},
    disbursement::{
        CreatePayingAccountRequest, PayingAccount, PayingAccountList, UpdatePayingAccountRequest,
        paying_accounts_server::PayingAccounts,
    },
};
use tonic::{Request, Response};

use crate::{
    access::{Reply, STAFF},
    asked::BankStep,
    bank::{Bank, accounts, rejection::parse_id},
};

#[tonic::async_trait]
impl PayingAccounts for Bank {
    async fn create_paying_account(
        &self,
        request: Request<CreatePayingAccountRequest>,
    ) -> Reply<PayingAccount> {
        let caller = Caller::admin(&request)?;
        let gate = self.gate(&caller, BankStep::CreatePayingAccount(request.get_ref().clone()))?;
        Ok(Response::new(accounts::create(self, &gate, request.into_inner()).await?.into()))
    }

    async fn get_paying_account(&self, request: Request<RecordId>) -> Reply<PayingAccount> {
        Caller::of(&request, STAFF)?;
        let id = parse_id(accounts::WHAT, &request.get_ref().id)?;
        Ok(Response::new(accounts::store::get(&mut *self.connection().await?, id).await?.into()))
    }

    async fn list_paying_accounts(
        &self,
        request: Request<PageRequest>,
    ) -> Reply<PayingAccountList> {
        Caller::of(&request, STAFF)?;
        let query = request.into_inner();
        let page = Page::new(query.limit, query.cursor.as_deref())?;
        let mut rows = accounts::store::page(&self.pool, &page).await?;
        let next_cursor = page.finish(&mut rows, |row| row.sequence);
        let data = rows.into_iter().map(Into::into).collect();
        Ok(Response::new(PayingAccountList { data, next_cursor }))
    }

    async fn update_paying_account(
        &self,
        request: Request<UpdatePayingAccountRequest>,
    ) -> Reply<PayingAccount> {
        let caller = Caller::admin(&request)?;
        let id = parse_id(accounts::WHAT, &request.get_ref().id)?;
        let gate = self.gate(&caller, BankStep::UpdatePayingAccount(request.get_ref().clone()))?;
        Ok(Response::new(accounts::update(self, &gate, id, request.get_ref()).await?.into()))
    }
}
