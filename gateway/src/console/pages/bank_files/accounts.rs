//! The accounts that files are paid from.

use proto::{disbursement::PayingAccount, rpc::paying_accounts};

use crate::console::pages::prelude::*;

const PAGE: &str = "/console/bank-files/accounts";
const SCHEMES: &[(&str, &str)] =
    &[("sepa", "SEPA"), ("domestic", "Domestic"), ("international", "International")];
const CHARGE_BEARERS: &[(&str, &str)] = &[
    ("SHAR", "Shared (SHAR)"),
    ("DEBT", "We pay them (DEBT)"),
    ("CRED", "The merchant pays (CRED)"),
    ("SLEV", "As the service level says (SLEV)"),
];
const BOOKINGS: &[(&str, &str)] =
    &[("false", "One for each payment"), ("true", "One for the file")];

/// A value of one of an account's fields, in the words that its form offers.
pub fn in_words<'a>(field: &str, value: &'a str) -> &'a str {
    let choices = match field {
        "scheme" => SCHEMES,
        "charge_bearer" => CHARGE_BEARERS,
        "batch_booking" => BOOKINGS,
        _ => return value,
    };
    choices.iter().find(|(choice, _)| *choice == value).map_or(value, |(_, words)| words)
}

pub fn routes() -> Vec<Route> {
    vec![get(PAGE, list), post(PAGE, add), post("/console/bank-files/accounts/{id}", change)]
}

#[derive(Template)]
#[template(path = "paying_accounts.html")]
struct AccountsPage<'a> {
    context: &'a Context,
    accounts: Vec<PayingAccount>,
}

impl AccountsPage<'_> {
    fn add_form(&self) -> Option<Form> {
        let form = Form::new("Add a paying account", PAGE.to_owned(), "Add the account")
            .explained("Its currency, scheme and number cannot be changed later.")
            .with(Input::text("Currency", "currency").value("EUR").required())
            .with(Input::choice("Scheme", "scheme", SCHEMES))
            .with(Input::text("IBAN", "iban").wide())
            .with(Input::text("Account number", "account_number").hint("If it has no IBAN."))
            .with(Input::text("Bank code", "bank_code"));
        self.context.offer("create_paying_account", with_settings(form, &PayingAccount::default()))
    }

    fn change_form(&self, account: &PayingAccount) -> Option<Form> {
        let form =
            Form::new("Change this account", format!("{PAGE}/{}", account.id), "Save the account")
                .with(Input::hidden("currency", &account.currency));
        self.context.offer("update_paying_account", with_settings(form, account))
    }
}

/// Adds the inputs for what can be changed.
fn with_settings(form: Form, account: &PayingAccount) -> Form {
    let statement_account = Input::text("In statements", "statement_account")
        .hint("If your bank writes it another way.");
    let organisation_id =
        Input::text("Organisation id", "organisation_id").hint("Spanish banks need it.");
    let maximum =
        Input::amount("Largest payment", "maximum_payment").hint("Larger ones are split.");
    let booking = Input::choice("Debits", "batch_booking", BOOKINGS);
    let form = form
        .with(Input::text("Account holder", "name").value(&account.name).required().wide())
        .with(Input::text("BIC", "bic").value(account.bic()))
        .with(Input::text("Street", "street").value(account.street()))
        .with(Input::text("Postcode", "postcode").value(account.postcode()))
        .with(Input::text("City", "city").value(account.city()))
        .with(Input::text("Country", "country").value(account.country()).hint("Such as DE."))
        .with(organisation_id.value(account.organisation_id()))
        .with(statement_account.value(account.statement_account()))
        .with(maximum.value(account.maximum_payment()))
        .with(booking.value(&account.batch_booking.to_string()));
    if !matches!(account.scheme.as_str(), "domestic" | "international") {
        return form;
    }
    let service_level = Input::text("Service level", "service_level").hint("Such as NURG.");
    form.with(service_level.value(account.service_level())).with(
        Input::choice("Charges", "charge_bearer", CHARGE_BEARERS).value(&account.charge_bearer),
    )
}

async fn list(context: Context) -> Page {
    context.permit("list_paying_accounts").await?;
    let accounts = super::all_accounts(&context).await?;
    context.show(AccountsPage { context: &context, accounts })
}

async fn add(context: Context) -> Page {
    let added =
        async { context.call(paying_accounts::CREATE_PAYING_ACCOUNT, context.request(&[])?).await };
    match context.attempt(added.await) {
        Some(_) => go_to(&Notice::Recorded.at(PAGE)),
        None => list(context).await,
    }
}

async fn change(context: Context) -> Page {
    let changed = async {
        let request = context.request(&[("id", context.id())])?;
        context.call(paying_accounts::UPDATE_PAYING_ACCOUNT, request).await
    };
    match context.attempt(changed.await) {
        Some(_) => go_to(&Notice::Saved.at(PAGE)),
        None => list(context).await,
    }
}
