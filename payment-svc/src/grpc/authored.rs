use platform::{audit::Filter, identity::Caller, page::Page};
use proto::{
    common::{AuditLogRequest, AuditPage},
    payment::authored_transactions_server::AuthoredTransactions,
};
use sqlx::PgPool;
use tonic::Request;

use super::{Reply, reply};
use crate::authored;

pub struct AuthoredApi {
    pub pool: PgPool,
}

#[tonic::async_trait]
impl AuthoredTransactions for AuthoredApi {
    async fn list_authored_transactions(
        &self,
        request: Request<AuditLogRequest>,
    ) -> Reply<AuditPage> {
        Caller::admin(&request)?;
        let query = request.into_inner();
        let page = Page::new(query.limit, query.cursor.as_deref())?;
        reply(authored::list(&self.pool, &Filter::parse(&query)?, &page).await?)
    }
}
