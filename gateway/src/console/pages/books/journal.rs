//! The journal, and an admin's own entries in it.

use platform::input::today;
use proto::{
    payment::{JournalEntryLeg, JournalEntryRequest, ListJournalRequest},
    rpc::journal,
};

use super::{
    BooksPage, Filter,
    table::{Column, Table},
};
use crate::{
    api::books::export::{self, Format},
    console::pages::prelude::*,
};

pub const PAGE: &str = "/console/books/journal";
const CSV: &str = "/console/books/journal.csv";
const TEXT: &str = "/console/books/journal.txt";

const COLUMNS: &[Column] = &[
    ("date", "Date"),
    ("account", "Account"),
    ("category", "Category"),
    ("code", "Code"),
    ("debit", "Debit"),
    ("credit", "Credit"),
    ("message", "Message"),
];

pub fn routes() -> Vec<Route> {
    vec![
        get(PAGE, list),
        post(PAGE, enter),
        get(CSV, |context| download(context, Format::Csv)),
        get(TEXT, |context| download(context, Format::Ledger)),
    ]
}

fn request(filter: &Filter) -> ListJournalRequest {
    ListJournalRequest {
        from: given(&filter.from),
        to: given(&filter.to),
        summary: Some(filter.summary),
        ..Default::default()
    }
}

async fn list(context: Context) -> Page {
    let lead = "Every line, by the day that it counts for. A credit adds to an account's balance.";
    let mut page = BooksPage::new(&context, "Journal", lead)?;
    let request =
        ListJournalRequest { limit: PAGE_ROWS, cursor: context.cursor(), ..request(&page.filter) };
    let mut lines = context.listing(context.call(journal::LIST_JOURNAL, request).await)?;
    for line in &mut lines.data {
        if line.message.is_empty() && line.transaction_id.is_some() {
            line.message = format::words(&line.kind);
        } else if line.kind == "disbursement" {
            line.message = line.message.replacen("Disbursement", "Payout", 1);
        }
    }
    let mut table =
        Table::of("Journal", &lines.data, COLUMNS).lesser(&["Category", "Code", "Message"]);
    // A leg is on one side, which is easier to see with the other left blank.
    for (row, line) in table.rows.iter_mut().zip(&lines.data) {
        for (cell, amount) in row[4..].iter_mut().zip([&line.debit, &line.credit]) {
            cell.figure.take_if(|_| format::is_zero(amount));
        }
    }
    page.tables.push(table.or_else("Nothing was booked on those days.").paged(lines.next_cursor));
    page.asks = &["days", "summary"];
    page.offer_download("Download CSV", CSV);
    page.offer_download("Download for hledger", TEXT);
    page.forms.extend(context.offer("post_journal_entry", entry_form()));
    context.show(page)
}

async fn download(context: Context, format: Format) -> Page {
    let request = request(&context.query()?);
    export::journal(context.permit("list_journal").await?, request, format).await
}

fn entry_form() -> Form {
    Form::new("Post an entry of your own", PAGE.to_owned(), "Post the entry")
        .explained(
            "For the bank's opening balance, debit system:bank and credit system:opening. An \
             entry is never changed: undo it with another.",
        )
        .with(Input::new_id("request_id", "entry"))
        .with(Input::date("Date", "date").value(&today().to_string()).required())
        .with(Input::text("Currency", "currency").value("EUR").required())
        .with(Input::amount("Amount", "amount").required())
        .with(Input::text("Account to debit", "debit").required().on_new_row())
        .with(Input::text("Its category", "debit_category").hint("For system:bank, the IBAN."))
        .with(Input::text("Account to credit", "credit").required().on_new_row())
        .with(Input::text("Its category", "credit_category"))
        .with(Input::text("Reason", "reason").required().wide())
}

async fn enter(context: Context) -> Page {
    let entering = async {
        let amount = context.typed_amount("amount")?;
        let leg = |side: &str| JournalEntryLeg {
            account: context.typed(side),
            category: given(&context.typed(&format!("{side}_category"))),
            debit: amount.clone().filter(|_| side == "debit"),
            credit: amount.clone().filter(|_| side == "credit"),
        };
        let entry = JournalEntryRequest {
            request_id: context.typed("request_id"),
            date: context.typed("date"),
            currency: context.typed("currency"),
            reason: context.typed("reason"),
            legs: vec![leg("debit"), leg("credit")],
        };
        context.call(journal::POST_JOURNAL_ENTRY, entry).await
    };
    match context.attempt(entering.await) {
        Some(_) => go_to(&Notice::Recorded.at(PAGE)),
        None => list(context).await,
    }
}
