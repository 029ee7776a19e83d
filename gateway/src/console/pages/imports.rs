//! Choosing a file, reading its dry run, confirming it, and what became of past files.

use askama::Template;
use axum::{
    Form, Router,
    extract::{DefaultBodyLimit, Multipart, Path, Query},
    routing::{get, post},
};
use platform::page::MAX_LIMIT;
use proto::{
    common::RecordId,
    imports::{Import, ImportList, ImportPageRequest, ListImportsRequest, RowProblemList},
};

use super::{PAGE_ROWS, go_to};
use crate::{
    console::{
        Page, format, link,
        upload::{self, Options},
        visit::Visit,
    },
    csv, streaming,
};

const WARNINGS_SHOWN: u32 = 20;

pub fn routes() -> Router {
    Router::new()
        // The file is passed on piece by piece, and import-svc limits its size.
        .route("/console/imports", get(list).post(check).layer(DefaultBodyLimit::disable()))
        .route("/console/imports/{id}", get(open))
        .route("/console/imports/{id}/check", post(check_again))
        .route("/console/imports/{id}/confirm", post(confirm))
        .route("/console/imports/{id}/void", post(void))
        .route("/console/imports/{id}/file", get(original))
        .route("/console/imports/{id}/rejected.csv", get(rejected))
        .route("/console/imports/{id}/warnings.csv", get(warnings))
}

/// What to call an import: a file sent by API may have no name.
pub fn name(import: &Import) -> String {
    import.filename.clone().unwrap_or_else(|| format!("{} file", format::words(&import.kind)))
}

#[derive(Template)]
#[template(path = "imports.html")]
struct ListPage<'a> {
    visit: &'a Visit,
    options: Options,
    imports: ImportList,
}

async fn list(visit: Visit, Query(options): Query<Options>) -> Page {
    let latest = ListImportsRequest {
        limit: PAGE_ROWS,
        cursor: visit.cursor(),
        newest_first: Some(true),
        ..Default::default()
    };
    let imports =
        visit.listing(visit.permit("list_imports").await?.imports().list_imports(latest).await)?;
    visit.show(ListPage { visit: &visit, options, imports })
}

async fn check(visit: Visit, form: Multipart) -> Page {
    let (session, mut options) = (visit.permit("upload_import").await?, Options::default());
    match visit.note(upload::from_form(&session, form, &mut options).await) {
        Some(import) => go_to(&link::with_query(&link::import(&import.id), &options)),
        None => list(visit, Query(options)).await,
    }
}

#[derive(Template)]
#[template(path = "import.html")]
struct ImportPage<'a> {
    visit: &'a Visit,
    import: Import,
    /// Those that the dry run was made with, which the page's address carries.
    options: Options,
    errors: RowProblemList,
    warnings: RowProblemList,
}

impl ImportPage<'_> {
    fn can_be_checked_again(&self) -> bool {
        let Import { status, dry_run, rejected, warnings, .. } = &self.import;
        let in_doubt = *dry_run && status == "completed" && rejected + warnings > 0;
        (in_doubt || status == "failed")
            && self.visit.may("upload_import")
            && self.visit.may("download_import")
    }

    fn can_be_voided(&self) -> bool {
        let Import { kind, status, dry_run, accepted, voided_at, .. } = &self.import;
        let stored_orders = kind == "orders" && status == "completed" && !dry_run && *accepted > 0;
        stored_orders && voided_at.is_none() && self.visit.may("void_import")
    }
}

async fn open(visit: Visit, Path(id): Path<String>, Query(options): Query<Options>) -> Page {
    show(&visit, id, options).await
}

async fn show(visit: &Visit, id: String, options: Options) -> Page {
    let mut client = visit.permit("get_import").await?.imports();
    let import = client.get_import(RecordId { id }).await?.into_inner();
    let page = |limit, cursor| ImportPageRequest { id: import.id.clone(), limit, cursor };
    let (mut errors, mut warnings) = Default::default();
    if import.status == "completed" && visit.may("list_import_errors") {
        errors = visit.listing(client.list_errors(page(PAGE_ROWS, visit.cursor())).await)?;
    }
    if import.status == "completed" && visit.may("list_import_warnings") {
        warnings = client.list_warnings(page(Some(WARNINGS_SHOWN), None)).await?.into_inner();
    }
    visit.show(ImportPage { visit, import, options, errors, warnings })
}

/// Makes a new dry run of a stored file, so that it need not be chosen and sent again.
async fn check_again(visit: Visit, Path(id): Path<String>, Form(options): Form<Options>) -> Page {
    let mut imports = visit.permit("download_import").await?.imports();
    let earlier = imports.get_import(RecordId { id: id.clone() }).await?.into_inner();
    let file = imports.download_file(RecordId { id: id.clone() }).await?.into_inner();
    let options = Options { kind: earlier.kind, ..options };
    let session = visit.permit("upload_import").await?;
    match visit.note(upload::again(&session, &options, earlier.filename, file).await) {
        Some(import) => go_to(&link::with_query(&link::import(&import.id), &options)),
        None => show(&visit, id, options).await,
    }
}

async fn confirm(visit: Visit, Path(id): Path<String>) -> Page {
    let mut client = visit.permit("confirm_import").await?.imports();
    let answer = client.confirm_import(RecordId { id: id.clone() }).await;
    after(&visit, id, visit.attempt(answer)).await
}

async fn void(visit: Visit, Path(id): Path<String>) -> Page {
    let mut client = visit.permit("void_import").await?.imports();
    let answer = client.void_import(RecordId { id: id.clone() }).await;
    after(&visit, id, visit.attempt(answer)).await
}

/// Goes on to the import that an action gave, or stays to show why it gave none.
async fn after(visit: &Visit, id: String, outcome: Option<Import>) -> Page {
    match outcome {
        Some(import) => go_to(&link::import(&import.id)),
        None => show(visit, id, Options::default()).await,
    }
}

async fn original(visit: Visit, Path(id): Path<String>) -> Page {
    let mut client = visit.permit("download_import").await?.imports();
    let import = client.get_import(RecordId { id: id.clone() }).await?.into_inner();
    let name = import.filename.unwrap_or_else(|| format!("{}-{id}", import.kind));
    let file = client.download_file(RecordId { id }).await?;
    streaming::file(&name, "application/octet-stream", file).await
}

async fn rejected(visit: Visit, Path(id): Path<String>) -> Page {
    let mut client = visit.permit("list_import_errors").await?.imports();
    let rows = client.download_errors(RecordId { id }).await?;
    streaming::file("rejected-rows.csv", csv::MEDIA_TYPE, rows).await
}

async fn warnings(visit: Visit, Path(id): Path<String>) -> Page {
    let pages =
        streaming::pages(visit.permit("list_import_warnings").await?, move |session, cursor| {
            let id = id.clone();
            async move {
                let request = ImportPageRequest { id, limit: Some(MAX_LIMIT), cursor };
                let page = session.imports().list_warnings(request).await?.into_inner();
                Ok((page.data, page.next_cursor))
            }
        });
    csv::download("warnings.csv", pages).await
}
