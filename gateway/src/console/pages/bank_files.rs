//! Previewing and making bank files, and listing them.

pub(super) mod accounts;
mod external;
mod file;

use platform::{input::today, page::MAX_LIMIT};
use proto::{
    common::{Empty, PageRequest},
    disbursement::{
        BankFile, BankFileList, CreateBankFileRequest, ListBankFilesRequest,
        ListDisbursementsRequest, PayingAccount,
    },
    rpc::{bank_files, bank_payments, disbursements, paying_accounts, reports},
};
use serde::Deserialize;
use uuid::Uuid;

use super::prelude::*;

const PAGE: &str = "/console/bank-files";

pub fn routes() -> Vec<Route> {
    let own = vec![
        get(PAGE, list),
        post(PAGE, make),
        post("/console/bank-files/preview", preview),
        post("/console/bank-files/confirm-restore", confirm_restore),
    ];
    [own, accounts::routes(), external::routes(), file::routes()].into_iter().flatten().collect()
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct FileForm {
    /// Made with the preview, so that confirming it twice gives one file.
    request_id: String,
    /// Of the preview. The file is refused if a field, or anything that it pays, has changed since.
    digest: String,
    from: String,
    to: String,
    execution_date: String,
    combine: bool,
    /// Empty where the debtor fields say who pays.
    paying_account_id: String,
    debtor_name: String,
    debtor_iban: String,
    debtor_bic: String,
}

#[derive(Template)]
#[template(path = "bank_files.html")]
struct FilesPage<'a> {
    context: &'a Context,
    form: FileForm,
    preview: Option<BankFile>,
    accounts: Vec<PayingAccount>,
    files: BankFileList,
    is_restored: bool,
}

async fn list(context: Context) -> Page {
    show(&context, None, None).await
}

async fn show(context: &Context, typed: Option<FileForm>, preview: Option<BankFile>) -> Page {
    let latest = ListBankFilesRequest {
        limit: PAGE_ROWS,
        cursor: context.cursor(),
        newest_first: Some(true),
    };
    let files = context.listing(context.call(bank_files::LIST_BANK_FILES, latest).await)?;
    let accounts = all_accounts(context).await?;
    let form = match typed {
        Some(typed) => typed,
        None => FileForm {
            from: first_pending_day(context).await?,
            to: today().to_string(),
            ..as_last_time(files.data.first(), &accounts)
        },
    };
    let is_restored = context.may("get_overview")
        && context.call(reports::GET_OVERVIEW, Empty {}).await?.restored;
    context.show(FilesPage { context, form, preview, accounts, files, is_restored })
}

/// Today, where no payout is pending.
async fn first_pending_day(context: &Context) -> Result<String, Problem> {
    let mut oldest = None;
    if context.may("list_disbursements") {
        let status = Some("pending".to_owned());
        let first = ListDisbursementsRequest { status, limit: Some(1), ..Default::default() };
        oldest = context.call(disbursements::LIST_DISBURSEMENTS, first).await?.data.pop();
    }
    Ok(oldest.map_or_else(|| today().to_string(), |payout| payout.date))
}

fn as_last_time(last: Option<&BankFile>, accounts: &[PayingAccount]) -> FileForm {
    let last_account = last.and_then(|last| last.paying_account_id.clone());
    let account = last_account.or_else(|| Some(accounts.first()?.id.clone()));
    match (account, last) {
        (Some(paying_account_id), _) => FileForm { paying_account_id, ..FileForm::default() },
        (None, Some(last)) => FileForm {
            debtor_name: last.debtor_name.clone(),
            debtor_iban: last.debtor_iban.clone(),
            debtor_bic: last.debtor_bic().into(),
            ..FileForm::default()
        },
        (None, None) => FileForm::default(),
    }
}

/// None where this person may not list them.
pub(super) async fn all_accounts(context: &Context) -> Result<Vec<PayingAccount>, Problem> {
    if !context.may("list_paying_accounts") {
        return Ok(Vec::new());
    }
    let all = PageRequest { limit: Some(MAX_LIMIT), cursor: None };
    Ok(context.call(paying_accounts::LIST_PAYING_ACCOUNTS, all).await?.data)
}

async fn preview(context: Context) -> Page {
    let form: FileForm = context.form()?;
    let preview = create(&context, &form, true).await;
    let digest = preview.as_ref().map(|file| file.digest().to_owned()).unwrap_or_default();
    let form = FileForm { request_id: Uuid::new_v4().to_string(), digest, ..form };
    show(&context, Some(form), preview).await
}

/// A refusal comes with a new preview, so that the person sees what would be paid now.
async fn make(context: Context) -> Page {
    match create(&context, &context.form()?, false).await {
        Some(file) => go_to(&link::bank_file(file.id())),
        None => preview(context).await,
    }
}

async fn create(context: &Context, form: &FileForm, dry_run: bool) -> Option<BankFile> {
    let request = CreateBankFileRequest {
        request_id: form.request_id.clone(),
        from: form.from.clone(),
        to: form.to.clone(),
        paying_account_id: given(&form.paying_account_id),
        debtor_name: given(&form.debtor_name),
        debtor_iban: given(&form.debtor_iban),
        debtor_bic: given(&form.debtor_bic),
        execution_date: given(&form.execution_date),
        combine: form.combine.then_some(true),
        digest: given(&form.digest).filter(|_| !dry_run),
        dry_run: Some(dry_run),
    };
    context.attempt(context.call(bank_files::CREATE_BANK_FILE, request).await)?.file
}

async fn confirm_restore(context: Context) -> Page {
    match context.attempt(context.call(bank_payments::CONFIRM_RESTORE, Empty {}).await) {
        Some(_) => go_to(&Notice::RestoreConfirmed.at(PAGE)),
        None => list(context).await,
    }
}
