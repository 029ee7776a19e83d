//! How a page is given its address. Every page is boxed behind one handler, since axum's machinery
//! is compiled anew for each handler that it is given.

use std::sync::Arc;

use axum::{
    Router,
    extract::{DefaultBodyLimit, FromRequest, Multipart, RawPathParams, Request},
    routing::{MethodFilter, on},
};
use bytes::Bytes;
use futures::{FutureExt, future::BoxFuture};
use http::{
    StatusCode,
    header::{ALLOW, ORIGIN},
};

use super::{Page, context::Context, go_to_waiting};
use crate::Problem;

type Handler = Arc<dyn Fn(Context, Request) -> BoxFuture<'static, Page> + Send + Sync>;

pub struct Route {
    path: &'static str,
    kind: Kind,
    handler: Handler,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Kind {
    Get,
    RecordedGet,
    Post,
    Upload,
}

pub fn get<Work>(path: &'static str, page: fn(Context) -> Work) -> Route
where
    Work: Future<Output = Page> + Send + 'static,
{
    Route { path, kind: Kind::Get, handler: Arc::new(move |context, _| page(context).boxed()) }
}

/// For a download that is put on record, which a HEAD would be too without fetching anything.
pub fn recorded_get<Work>(path: &'static str, page: fn(Context) -> Work) -> Route
where
    Work: Future<Output = Page> + Send + 'static,
{
    Route { kind: Kind::RecordedGet, ..get(path, page) }
}

/// For a form, which the page reads from its context.
pub fn post<Work>(path: &'static str, page: fn(Context) -> Work) -> Route
where
    Work: Future<Output = Page> + Send + 'static,
{
    Route { kind: Kind::Post, ..get(path, page) }
}

/// For a form with a file. It has no size limit here: the page passes the file on piece by piece.
pub fn upload<Work>(path: &'static str, page: fn(Context, Multipart) -> Work) -> Route
where
    Work: Future<Output = Page> + Send + 'static,
{
    let handler = move |context, request| {
        async move {
            let form = Multipart::from_request(request, &()).await;
            page(context, form.map_err(|error| invalid_form(error.body_text()))?).await
        }
        .boxed()
    };
    Route { path, kind: Kind::Upload, handler: Arc::new(handler) }
}

pub fn router(routes: Vec<Route>) -> Router {
    let mut router = Router::new();
    for Route { path, kind, handler } in routes {
        let serve = move |parameters: RawPathParams, request: Request| {
            serve(handler.clone(), kind, parameters, request)
        };
        let methods = match kind {
            Kind::Get => on(MethodFilter::GET, serve),
            Kind::RecordedGet => on(MethodFilter::GET, serve)
                .head(async || (StatusCode::METHOD_NOT_ALLOWED, [(ALLOW, "GET")])),
            Kind::Post => on(MethodFilter::POST, serve),
            Kind::Upload => on(MethodFilter::POST, serve).layer(DefaultBodyLimit::disable()),
        };
        router = router.route(path, methods);
    }
    router
}

async fn serve(
    handler: Handler,
    kind: Kind,
    parameters: RawPathParams,
    mut request: Request,
) -> Page {
    let context: Option<Context> = request.extensions_mut().remove();
    let mut context = context.ok_or_else(|| Problem::internal("a page is not behind sign-in"))?;
    context.parameters = parameters.iter().map(|(_, value)| value.to_owned()).collect();
    if kind == Kind::Post {
        let origin = request.headers().get(ORIGIN).and_then(|origin| origin.to_str().ok());
        context.origin = origin.unwrap_or_default().to_owned();
        let form = Bytes::from_request(std::mem::take(&mut request), &()).await;
        let form =
            form.map_err(|error| Problem::new(error.status(), "invalid_form", error.body_text()));
        context.form = Some(form?);
    }
    match handler(context, request).await {
        Err(Problem { approval_id: Some(id), .. }) => Ok(go_to_waiting(id)),
        page => page,
    }
}

pub fn invalid_form(detail: impl ToString) -> Problem {
    Problem::invalid("invalid_form", detail.to_string())
}
