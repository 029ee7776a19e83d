use axum::{
    Json,
    response::{IntoResponse, Response},
};
use http::StatusCode;
use proto::{
    common::RecordId,
    imports::{
        ForecastRequest, Import, ImportOptions, ImportPageRequest, ListImportsRequest,
        RowProblemList,
    },
};

use super::{
    Call, Operation,
    answer::{Answer, Success},
    listing,
    operation::{
        Source, Switch,
        refusals::{CONFLICT, RULE},
    },
};
use crate::{Problem, Session, csv, streaming, upload};

const ANY_FILE: &str = "application/octet-stream";

pub(super) fn operations() -> Vec<Operation> {
    vec![
        Operation::custom("upload_import", Source::File, upload_import)
            .summary("Import a file")
            .describe(
                "The body is the file: CSV or .xlsx, which may be gzipped. A bad row is rejected \
                 alone, and a row that is already stored counts as a duplicate. A file that cannot \
                 be read at all is 422.",
            )
            .path("kind", "kind")
            .with(Switch::Wait)
            .refuses(&[RULE])
            .slow(),
        Operation::list("list_imports", rpc!(imports.list_imports(ListImportsRequest)))
            .summary("List imports"),
        Operation::read("get_import", rpc!(imports.get_import(RecordId)))
            .summary("Get an import and its progress")
            .by_id(),
        Operation::custom("list_import_errors", Source::Query, list_errors)
            .summary("List rejected rows")
            .describe("As CSV, each row is whole, so the file can be mended and sent in again.")
            .by_id()
            .answers_rows::<RowProblemList>(),
        Operation::list("list_import_warnings", rpc!(imports.list_warnings(ImportPageRequest)))
            .summary("List warnings")
            .by_id(),
        Operation::read("download_import", download)
            .summary("Download the file as it was sent")
            .by_id()
            .answers(Success::file(ANY_FILE)),
        Operation::custom("confirm_import", Source::Json, confirm)
            .summary("Import a dry run's file")
            .describe("Saves sending the file again. A repeat gives the same import.")
            .by_id()
            .with(Switch::Wait)
            .refuses(&[CONFLICT, RULE])
            .slow(),
        Operation::write("void_import", rpc!(imports.void_import(RecordId)))
            .summary("Void an import of orders")
            .describe("Removes its orders. 409 if any of them is paid or refunded.")
            .by_id()
            .refuses(&[CONFLICT, RULE])
            .slow(),
        Operation::report("get_forecast", &[], rpc!(collections.get_forecast(ForecastRequest)))
            .summary("Forecast collections by day and merchant"),
    ]
}

/// An import that has been started, and maybe waited for.
struct Started {
    import: Import,
    waited: bool,
}

impl Started {
    async fn new(session: &Session, import: Import, wait: bool) -> Result<Self, Problem> {
        let import = if wait { upload::finished(session, import).await? } else { import };
        Ok(Self { import: upload::unless_failed(import)?, waited: wait })
    }
}

impl Answer for Started {
    fn successes() -> Vec<Success> {
        vec![
            Success::json::<Import>(StatusCode::OK, "With `wait=true`: the finished import."),
            Success::json::<Import>(StatusCode::ACCEPTED, "The file is stored, and will be read."),
        ]
    }

    fn respond(self) -> Response {
        let status = if self.waited { StatusCode::OK } else { StatusCode::ACCEPTED };
        (status, Json(self.import)).into_response()
    }
}

async fn upload_import(mut call: Call, options: ImportOptions) -> Result<Started, Problem> {
    let (wait, file) = (call.wants_to_wait()?, call.take_body());
    let import = upload::send(&call.session, options, file, call.body_limit).await?;
    Started::new(&call.session, import, wait).await
}

async fn confirm(call: Call, id: RecordId) -> Result<Started, Problem> {
    let wait = call.wants_to_wait()?;
    let import = call.session.imports().confirm_import(id).await?.into_inner();
    Started::new(&call.session, import, wait).await
}

async fn list_errors(call: Call, page: ImportPageRequest) -> Result<Response, Problem> {
    let mut imports = call.session.imports();
    if !call.wants_csv()? {
        return Ok(listing::json(imports.list_errors(page).await?));
    }
    let chunks = imports.download_errors(RecordId { id: page.id }).await?;
    streaming::file(&call.csv_name(), csv::MEDIA_TYPE, chunks).await
}

async fn download(session: Session, id: RecordId) -> Result<Response, Problem> {
    let mut imports = session.imports();
    let import = imports.get_import(id.clone()).await?.into_inner();
    let name = import.filename.unwrap_or_else(|| format!("{}-{}", import.kind, import.id));
    streaming::file(&name, ANY_FILE, imports.download_file(id).await?).await
}
