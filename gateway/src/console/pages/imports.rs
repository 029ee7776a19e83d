//! Choosing a file, seeing how it is read, putting that right, confirming it, and past files.

mod reading;

use axum::extract::Multipart;
use platform::identity::Role;
use proto::{
    common::Empty,
    imports::{
        Import, ImportList, ImportOptions, ImportPageRequest, ImportProfile, ImportProfileName,
        ListImportsRequest, PreviewRow, RowProblemList, VoidImportRequest,
    },
    rpc::{import_profiles, imports},
};

use self::reading::{Fields, Reading, Switches};
use super::prelude::*;
use crate::{
    console::{routing, upload},
    csv, streaming,
};

/// Of the warnings and the skipped rows. The rest are in their downloads.
const FIRST_ROWS: Option<u32> = Some(20);
/// In place of a profile's name, it asks for whichever fits the file.
const ANY_PROFILE: &str = "auto";

pub fn routes() -> Vec<Route> {
    vec![
        get("/console/imports", list),
        routing::upload("/console/imports", check),
        get("/console/imports/{id}", open),
        post("/console/imports/{id}/check", check_again),
        post("/console/imports/{id}/profile", save_profile),
        post("/console/imports/{id}/confirm", confirm),
        post("/console/imports/{id}/void", void),
        get("/console/imports/{id}/file", original),
        get("/console/imports/{id}/rejected.csv", rejected),
        get("/console/imports/{id}/warnings.csv", warnings),
        get("/console/imports/{id}/skipped.csv", skipped),
        post("/console/import-profiles/delete", delete_profile),
    ]
}

/// What to call an import: a file sent by API may have no name.
pub fn name(import: &Import) -> String {
    import.filename.clone().unwrap_or_else(|| format!("{} file", kind_in_words(import)))
}

fn kind_in_words(import: &Import) -> String {
    format::words(&import.kind.replace('-', " "))
}

async fn profiles(context: &Context) -> Result<Vec<ImportProfile>, Problem> {
    if !context.may("list_import_profiles") {
        return Ok(Vec::new());
    }
    Ok(context.call(import_profiles::LIST_IMPORT_PROFILES, Empty {}).await?.data)
}

#[derive(Template)]
#[template(path = "imports.html")]
struct ListPage<'a> {
    context: &'a Context,
    kind: String,
    reading: Reading,
    profiles: Vec<ImportProfile>,
    imports: ImportList,
}

impl ListPage<'_> {
    fn sends_any_kind(&self) -> bool {
        self.context.role() != Role::Ingest
    }
}

async fn list(context: Context) -> Page {
    let kind = context.query::<Fields>()?.remove("kind").unwrap_or_default();
    let profile = Some(ANY_PROFILE.to_owned());
    show_list(&context, &ImportOptions { kind, profile, ..Default::default() }).await
}

async fn show_list(context: &Context, options: &ImportOptions) -> Page {
    let latest = ListImportsRequest {
        limit: PAGE_ROWS,
        cursor: context.cursor(),
        newest_first: Some(true),
        ..Default::default()
    };
    let imports = context.listing(context.call(imports::LIST_IMPORTS, latest).await)?;
    let profiles = profiles(context).await?;
    let (kind, reading) = (options.kind.clone(), Reading::asked(options));
    context.show(ListPage { context, kind, reading, profiles, imports })
}

async fn check(context: Context, form: Multipart) -> Page {
    let session = context.permit("upload_import").await?;
    let mut options = ImportOptions::default();
    match context.attempt(upload::from_form(&session, form, &mut options).await) {
        Some(import) => go_to_dry_run(&import, &options),
        None => show_list(&context, &options).await,
    }
}

fn go_to_dry_run(import: &Import, options: &ImportOptions) -> Page {
    go_to(&link::with_query(&link::import(&import.id), &Switches::of(options)))
}

#[derive(Template)]
#[template(path = "import.html")]
struct ImportPage<'a> {
    context: &'a Context,
    import: Import,
    reading: Reading,
    profiles: Vec<ImportProfile>,
    errors: RowProblemList,
    warnings: RowProblemList,
    skipped: RowProblemList,
}

impl ImportPage<'_> {
    fn can_be_checked_again(&self) -> bool {
        let Import { status, dry_run, .. } = &self.import;
        (*dry_run && status == "completed" || status == "failed")
            && self.import.kind != "bank-statements"
            && self.context.may("upload_import")
            && self.context.may("download_import")
    }

    /// import-svc withholds from a viewer a bank's file that it has not read.
    fn offers_original(&self) -> bool {
        let is_unread = self.import.kind == "bank-statements" && self.import.status != "completed";
        self.context.may("download_import") && !(is_unread && self.context.role() == Role::Viewer)
    }

    fn is_of_sales(&self) -> bool {
        matches!(self.import.kind.as_str(), "orders" | "refunds" | "adjustments")
    }

    /// A known order still brings a refund where its refunded total has grown.
    fn brings_something(&self) -> bool {
        self.import.accepted > 0 || !self.import.totals.is_empty()
    }

    fn can_be_voided(&self) -> bool {
        let Import { status, dry_run, voided_at, .. } = &self.import;
        let is_stored = status == "completed" && !dry_run && self.brings_something();
        is_stored && self.is_of_sales() && voided_at.is_none() && self.context.may("void_import")
    }

    fn has_a_profile_to_save(&self) -> bool {
        let is_mapped = self.import.options.keys().any(|name| name != "merchant");
        is_mapped && self.import.status == "completed" && self.context.may("save_import_profile")
    }

    fn has_chargebacks(&self) -> bool {
        self.import.totals.iter().any(|total| !format::is_zero(&total.chargebacks))
    }
}

fn cell<'a>(row: &'a PreviewRow, field: &str) -> &'a str {
    row.fields.get(field).map_or("", String::as_str)
}

async fn open(context: Context) -> Page {
    let switches = context.query()?;
    show(&context, switches).await
}

async fn show(context: &Context, switches: Switches) -> Page {
    let import = context.call(imports::GET_IMPORT, context.record_id()).await?;
    let rows = |limit, cursor| ImportPageRequest { id: context.id(), limit, cursor };
    let may_list = |operation| import.status == "completed" && context.may(operation);
    let [mut errors, mut warnings, mut skipped] = <[RowProblemList; 3]>::default();
    if may_list("list_import_errors") {
        let page = context.call(imports::LIST_ERRORS, rows(PAGE_ROWS, context.cursor())).await;
        errors = context.listing(page)?;
    }
    if may_list("list_import_warnings") {
        warnings = context.call(imports::LIST_WARNINGS, rows(FIRST_ROWS, None)).await?;
    }
    if may_list("list_import_skipped") {
        skipped = context.call(imports::LIST_SKIPPED, rows(FIRST_ROWS, None)).await?;
    }
    let profiles = profiles(context).await?;
    let reading = Reading::of(&import, &profiles, switches);
    context.show(ImportPage { context, import, reading, profiles, errors, warnings, skipped })
}

/// The import in the page's address, and how it was read.
async fn import_as_read(context: &Context) -> Result<(Import, Reading), Problem> {
    let import = context.call(imports::GET_IMPORT, context.record_id()).await?;
    let reading = Reading::of(&import, &profiles(context).await?, Switches::default());
    Ok((import, reading))
}

/// Makes a new dry run of a stored file, so that it need not be chosen and sent again.
async fn check_again(context: Context) -> Page {
    let (earlier, reading) = import_as_read(&context).await?;
    let options = reading.changed_by(&earlier, &context.form()?);
    let file = context.download(imports::DOWNLOAD_FILE, context.record_id()).await?;
    let session = context.permit("upload_import").await?;
    match context.attempt(upload::again(&session, &options, file).await) {
        Some(import) => go_to_dry_run(&import, &options),
        None => show(&context, Switches::of(&options)).await,
    }
}

async fn save_profile(context: Context) -> Page {
    let (import, reading) = import_as_read(&context).await?;
    let profile = reading.into_profile(context.typed("name"));
    match context.attempt(context.call(import_profiles::SAVE_IMPORT_PROFILE, profile).await) {
        Some(_) => go_to(&Notice::Saved.at(&link::import(&import.id))),
        None => show(&context, Switches::default()).await,
    }
}

async fn delete_profile(context: Context) -> Page {
    let name = ImportProfileName { name: context.typed("name") };
    match context.attempt(context.call(import_profiles::DELETE_IMPORT_PROFILE, name).await) {
        Some(_) => go_to(&Notice::Saved.at("/console/imports")),
        None => list(context).await,
    }
}

async fn confirm(context: Context) -> Page {
    let answer = context.call(imports::CONFIRM_IMPORT, context.record_id()).await;
    after(&context, context.attempt(answer)).await
}

async fn void(context: Context) -> Page {
    let confirm = Some(context.typed("confirm") == "true");
    let request = VoidImportRequest { id: context.id(), confirm };
    let answer = context.call(imports::VOID_IMPORT_ROWS, request).await;
    after(&context, context.attempt(answer)).await
}

/// Goes on to the import that an action gave, or stays to show why it gave none.
async fn after(context: &Context, outcome: Option<Import>) -> Page {
    match outcome {
        Some(import) => go_to(&link::import(&import.id)),
        None => show(context, Switches::default()).await,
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

async fn skipped(context: Context) -> Page {
    let request = ImportPageRequest { id: context.id(), ..Default::default() };
    context.csv("skipped-rows.csv", imports::LIST_SKIPPED, request).await
}
