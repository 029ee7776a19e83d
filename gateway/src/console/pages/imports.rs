//! Choosing a file, reading its dry run, confirming it, and what became of past files.

use axum::extract::Multipart;
use proto::{
    imports::{Import, ImportList, ImportPageRequest, ListImportsRequest, RowProblemList},
    rpc::imports,
};

use super::prelude::*;
use crate::{
    console::{
        routing,
        upload::{self, Options},
    },
    csv, streaming,
};

const WARNINGS_SHOWN: u32 = 20;

pub fn routes() -> Vec<Route> {
    vec![
        get("/console/imports", list),
        routing::upload("/console/imports", check),
        get("/console/imports/{id}", open),
        post("/console/imports/{id}/check", check_again),
        post("/console/imports/{id}/confirm", confirm),
        post("/console/imports/{id}/void", void),
        get("/console/imports/{id}/file", original),
        get("/console/imports/{id}/rejected.csv", rejected),
        get("/console/imports/{id}/warnings.csv", warnings),
    ]
}

/// What to call an import: a file sent by API may have no name.
pub fn name(import: &Import) -> String {
    import.filename.clone().unwrap_or_else(|| format!("{} file", format::words(&import.kind)))
}

#[derive(Template)]
#[template(path = "imports.html")]
struct ListPage<'a> {
    context: &'a Context,
    options: Options,
    imports: ImportList,
}

async fn list(context: Context) -> Page {
    let options = context.query()?;
    show_list(&context, options).await
}

async fn show_list(context: &Context, options: Options) -> Page {
    let latest = ListImportsRequest {
        limit: PAGE_ROWS,
        cursor: context.cursor(),
        newest_first: Some(true),
        ..Default::default()
    };
    let imports = context.listing(context.call(imports::LIST_IMPORTS, latest).await)?;
    context.show(ListPage { context, options, imports })
}

async fn check(context: Context, form: Multipart) -> Page {
    let session = context.permit("upload_import").await?;
    let mut options = Options::default();
    match context.attempt(upload::from_form(&session, form, &mut options).await) {
        Some(import) => go_to(&link::with_query(&link::import(&import.id), &options)),
        None => show_list(&context, options).await,
    }
}

#[derive(Template)]
#[template(path = "import.html")]
struct ImportPage<'a> {
    context: &'a Context,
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
            && self.context.may("upload_import")
            && self.context.may("download_import")
    }

    fn can_be_voided(&self) -> bool {
        let Import { kind, status, dry_run, accepted, voided_at, .. } = &self.import;
        let stored_orders = kind == "orders" && status == "completed" && !dry_run && *accepted > 0;
        stored_orders && voided_at.is_none() && self.context.may("void_import")
    }
}

async fn open(context: Context) -> Page {
    let options: Options = context.query()?;
    show(&context, options).await
}

async fn show(context: &Context, options: Options) -> Page {
    let import = context.call(imports::GET_IMPORT, context.record_id()).await?;
    let page = |limit, cursor| ImportPageRequest { id: import.id.clone(), limit, cursor };
    let mut errors = RowProblemList::default();
    let mut warnings = RowProblemList::default();
    if import.status == "completed" && context.may("list_import_errors") {
        errors = context
            .listing(context.call(imports::LIST_ERRORS, page(PAGE_ROWS, context.cursor())).await)?;
    }
    if import.status == "completed" && context.may("list_import_warnings") {
        warnings = context.call(imports::LIST_WARNINGS, page(Some(WARNINGS_SHOWN), None)).await?;
    }
    context.show(ImportPage { context, import, options, errors, warnings })
}

/// Makes a new dry run of a stored file, so that it need not be chosen and sent again.
async fn check_again(context: Context) -> Page {
    let options: Options = context.form()?;
    let earlier = context.call(imports::GET_IMPORT, context.record_id()).await?;
    let file = context.download(imports::DOWNLOAD_FILE, context.record_id()).await?;
    let options = Options { kind: earlier.kind, ..options };
    let session = context.permit("upload_import").await?;
    match context.attempt(upload::again(&session, &options, earlier.filename, file).await) {
        Some(import) => go_to(&link::with_query(&link::import(&import.id), &options)),
        None => show(&context, options).await,
    }
}

async fn confirm(context: Context) -> Page {
    let answer = context.call(imports::CONFIRM_IMPORT, context.record_id()).await;
    after(&context, context.attempt(answer)).await
}

async fn void(context: Context) -> Page {
    let answer = context.call(imports::VOID_IMPORT, context.record_id()).await;
    after(&context, context.attempt(answer)).await
}

/// Goes on to the import that an action gave, or stays to show why it gave none.
async fn after(context: &Context, outcome: Option<Import>) -> Page {
    match outcome {
        Some(import) => go_to(&link::import(&import.id)),
        None => show(context, Options::default()).await,
    }
}

async fn original(context: Context) -> Page {
    let import = context.call(imports::GET_IMPORT, context.record_id()).await?;
    let name = import.filename.unwrap_or_else(|| format!("{}-{}", import.kind, import.id));
    let file = context.download(imports::DOWNLOAD_FILE, context.record_id()).await?;
    streaming::file(&name, "application/octet-stream", file).await
}

async fn rejected(context: Context) -> Page {
    let rows = context.download(imports::DOWNLOAD_ERRORS, context.record_id()).await?;
    streaming::file("rejected-rows.csv", csv::MEDIA_TYPE, rows).await
}

async fn warnings(context: Context) -> Page {
    let request = ImportPageRequest { id: context.id(), ..Default::default() };
    context.csv("warnings.csv", imports::LIST_WARNINGS, request).await
}
