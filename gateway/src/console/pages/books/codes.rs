//! Your own codes for Remit's accounts.

use proto::{
    common::Empty,
    payment::{AccountCode, AccountCodes},
    rpc::journal,
};

use super::{
    BooksPage,
    table::{Column, Table},
};
use crate::console::pages::prelude::*;

pub const PAGE: &str = "/console/books/codes";

const COLUMNS: &[Column] = &[("account", "Account"), ("category", "Category"), ("code", "Code")];

pub fn routes() -> Vec<Route> {
    vec![get(PAGE, list), post(PAGE, set)]
}

async fn list(context: Context) -> Page {
    let codes = context.call(journal::GET_ACCOUNT_CODES, Empty {}).await?.codes;
    let lead = "The journal shows these, so that your accounting system can take it as it is.";
    let mut page = BooksPage::new(&context, "Account codes", lead)?;
    page.tables.push(Table::of("Account codes", &codes, COLUMNS).or_else("No code is set yet."));
    let form = Form::new("Set a code", PAGE.to_owned(), "Save the code")
        .with(
            Input::text("Account", "account")
                .hint("Such as system:revenue, or merchant:*.")
                .required(),
        )
        .with(Input::text("Category", "category").hint("Such as commission. Empty for all."))
        .with(Input::text("Code", "code").hint("Empty to remove it."));
    page.forms.extend(context.offer("put_account_codes", form));
    context.show(page)
}

async fn set(context: Context) -> Page {
    let setting = async {
        let typed = AccountCode {
            account: context.typed("account"),
            category: given(&context.typed("category")),
            code: context.typed("code"),
        };
        let mut codes = context.call(journal::GET_ACCOUNT_CODES, Empty {}).await?.codes;
        codes
            .retain(|other| (&other.account, &other.category) != (&typed.account, &typed.category));
        if !typed.code.is_empty() {
            codes.push(typed);
        }
        context.call(journal::PUT_ACCOUNT_CODES, AccountCodes { codes }).await
    };
    match context.attempt(setting.await) {
        Some(_) => go_to(&Notice::Saved.at(PAGE)),
        None => list(context).await,
    }
}
