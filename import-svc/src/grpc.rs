//! The gRPC face of the service.

use std::{sync::Arc, time::Duration};

use bytes::Bytes;
use futures::{Stream, StreamExt, TryStreamExt, stream::BoxStream};
use platform::{identity::Caller, page::Page};
use proto::{
    common::{Chunk, Empty, RecordId},
    imports::{
        Forecast, ForecastRequest, Import, ImportList, ImportPageRequest, ImportProfile,
        ImportProfileList, ImportProfileName, ListImportsRequest, RowProblemList, UploadRequest,
        VoidImportRequest, collections_server::Collections, import_profiles_server::ImportProfiles,
        imports_server::Imports,
    },
};
use sqlx::PgPool;
use tokio::time::{Instant, timeout};
use tokio_util::sync::CancellationToken;
use tonic::{Request, Response, Status, Streaming};

use crate::{
    access::{self, STAFF, STAFF_OR_SENDER},
    collections::forecast,
    imports::{self, Uploads, original, store},
    job::Jobs,
    problems::{self, List, skipped},
    profiles,
};

const MAX_WAIT: Duration = Duration::from_secs(20);
/// How soon a waiting call learns that another replica has ended its import.
const ASK_EVERY: Duration = Duration::from_millis(100);

type Answer<T> = Result<Response<T>, Status>;
type Download = BoxStream<'static, Result<Chunk, Status>>;

#[derive(Clone)]
pub struct Api {
    pub pool: PgPool,
    pub jobs: Arc<Jobs>,
    pub uploads: Uploads,
    pub stopping: CancellationToken,
}

impl Api {
    async fn named(&self, request: &Request<RecordId>) -> Result<imports::Import, Status> {
        let caller = Caller::of(request, STAFF_OR_SENDER)?;
        Ok(imports::find(&self.pool, &caller, &request.get_ref().id).await?)
    }

    async fn problems(
        &self,
        request: Request<ImportPageRequest>,
        list: List,
    ) -> Answer<RowProblemList> {
        let caller = Caller::of(&request, STAFF_OR_SENDER)?;
        let ImportPageRequest { id, limit, cursor } = request.into_inner();
        let page = Page::new(limit, cursor.as_deref())?;
        let import = imports::find(&self.pool, &caller, &id).await?;
        Ok(Response::new(problems::list(&self.pool, import.sequence, list, page).await?))
    }
}

fn download(
    data: impl Stream<Item = platform::Result<Bytes>> + Send + 'static,
) -> Answer<Download> {
    Ok(Response::new(data.map_ok(|data| Chunk { data }).err_into().boxed()))
}

#[tonic::async_trait]
impl Imports for Api {
    type DownloadErrorsStream = Download;
    type DownloadFileStream = Download;

    async fn upload(&self, request: Request<Streaming<UploadRequest>>) -> Answer<Import> {
        let caller = Caller::of(&request, STAFF_OR_SENDER)?;
        Ok(Response::new(self.uploads.take(caller, request.into_inner()).await?.into()))
    }

    async fn get_import(&self, request: Request<RecordId>) -> Answer<Import> {
        Ok(Response::new(self.named(&request).await?.into()))
    }

    async fn await_import(&self, request: Request<RecordId>) -> Answer<Import> {
        let deadline = Instant::now() + MAX_WAIT;
        loop {
            let ended = self.jobs.signals.next_end();
            let import = self.named(&request).await?;
            let must_answer = Instant::now() >= deadline || self.stopping.is_cancelled();
            if import.status != imports::Status::Running || must_answer {
                return Ok(Response::new(import.into()));
            }
            let _ = timeout(ASK_EVERY, ended).await;
        }
    }

    async fn list_imports(&self, request: Request<ListImportsRequest>) -> Answer<ImportList> {
        let caller = Caller::of(&request, STAFF_OR_SENDER)?;
        let request = request.into_inner();
        let page = Page::new(request.limit, request.cursor.as_deref())?;
        let kind = request.kind.as_deref().map(str::parse).transpose()?;
        let status = request.status.as_deref().map(imports::Status::parse).transpose()?;
        let sender = access::confined_to(&caller);
        let filter = store::Filter { kind, status, sender, unresolved: request.unresolved() };
        let mut rows = store::list(&self.pool, filter, request.newest_first(), &page).await?;
        let next_cursor = page.finish(&mut rows, |import| import.sequence);
        let data = rows.into_iter().map(Import::from).collect();
        Ok(Response::new(ImportList { data, next_cursor }))
    }

    async fn confirm_import(&self, request: Request<RecordId>) -> Answer<Import> {
        let caller = Caller::of(&request, STAFF_OR_SENDER)?;
        let import = imports::confirm(&self.pool, &caller, &self.named(&request).await?).await?;
        self.jobs.signals.queued(import.kind.parse()?, None);
        Ok(Response::new(import.into()))
    }

    async fn void_import_rows(&self, request: Request<VoidImportRequest>) -> Answer<Import> {
        let caller = Caller::admin(&request)?;
        let request = request.into_inner();
        let import = imports::find(&self.pool, &caller, &request.id).await?;
        let disbursement = self.jobs.disbursement.clone();
        let voided = imports::void(&self.pool, disbursement, &caller, &import, request.confirm());
        Ok(Response::new(voided.await?.into()))
    }

    async fn void_import(&self, request: Request<RecordId>) -> Answer<Import> {
        let unconfirmed = |RecordId { id }| VoidImportRequest { id, confirm: None };
        self.void_import_rows(request.map(unconfirmed)).await
    }

    async fn dismiss_import(&self, request: Request<RecordId>) -> Answer<Import> {
        let caller = Caller::of(&request, STAFF)?;
        let import = self.named(&request).await?;
        imports::resolution::dismiss(&self.pool, &caller, &import).await?;
        Ok(Response::new(import.into()))
    }

    async fn list_errors(&self, request: Request<ImportPageRequest>) -> Answer<RowProblemList> {
        self.problems(request, List::Rejections).await
    }

    async fn list_warnings(&self, request: Request<ImportPageRequest>) -> Answer<RowProblemList> {
        self.problems(request, List::Warnings).await
    }

    async fn list_skipped(&self, request: Request<ImportPageRequest>) -> Answer<RowProblemList> {
        let caller = Caller::of(&request, STAFF_OR_SENDER)?;
        let ImportPageRequest { id, limit, cursor } = request.into_inner();
        let page = Page::new(limit, cursor.as_deref())?;
        let import = imports::find(&self.pool, &caller, &id).await?;
        Ok(Response::new(skipped::list(&self.pool, import.sequence, page).await?))
    }

    async fn download_errors(&self, request: Request<RecordId>) -> Answer<Download> {
        let import = self.named(&request).await?;
        download(problems::download(self.pool.clone(), import.sequence, &import.header))
    }

    async fn download_file(&self, request: Request<RecordId>) -> Answer<Download> {
        let caller = Caller::of(&request, STAFF_OR_SENDER)?;
        let import = self.named(&request).await?;
        access::check_download(&caller, &import)?;
        download(original::chunks(self.pool.clone(), import.file_id()))
    }
}

#[tonic::async_trait]
impl ImportProfiles for Api {
    async fn list_import_profiles(&self, request: Request<Empty>) -> Answer<ImportProfileList> {
        Caller::of(&request, STAFF)?;
        Ok(Response::new(ImportProfileList { data: profiles::list(&self.pool).await? }))
    }

    async fn get_import_profile(
        &self,
        request: Request<ImportProfileName>,
    ) -> Answer<ImportProfile> {
        Caller::of(&request, STAFF)?;
        Ok(Response::new(profiles::get(&self.pool, &request.get_ref().name).await?))
    }

    async fn save_import_profile(&self, request: Request<ImportProfile>) -> Answer<ImportProfile> {
        let caller = Caller::of(&request, STAFF)?;
        Ok(Response::new(profiles::save(&self.pool, &caller, request.into_inner()).await?))
    }

    async fn delete_import_profile(&self, request: Request<ImportProfileName>) -> Answer<Empty> {
        let caller = Caller::of(&request, STAFF)?;
        profiles::delete(&self.pool, &caller, &request.get_ref().name).await?;
        Ok(Response::new(Empty {}))
    }
}

#[tonic::async_trait]
impl Collections for Api {
    async fn get_forecast(&self, request: Request<ForecastRequest>) -> Answer<Forecast> {
        Caller::of(&request, STAFF)?;
        let data = forecast::forecast(&self.pool, request.get_ref().try_into()?).await?;
        Ok(Response::new(Forecast { data }))
    }
}
