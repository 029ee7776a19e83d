//! The bank's entries, and matching or explaining those that are left.

use proto::{
    disbursement::{BankEntry, BankEntryList, ListBankEntriesRequest, MatchBankEntryRequest},
    rpc::bank_statements,
};
use serde::Deserialize;

use crate::console::pages::prelude::*;

const KINDS: &[(&str, &str)] = &[
    ("bank_charge", "A charge by the bank"),
    ("settlement", "A settlement from the payment processor"),
    ("repayment", "A merchant repaying its debt"),
    ("invoice", "Payment of an invoice"),
    ("other", "Something else, for the accountant"),
];

pub fn routes() -> Vec<Route> {
    vec![
        get("/console/bank-statements/entries", list),
        get("/console/bank-statements/entries/{id}", open),
        post("/console/bank-statements/entries/{id}/match", match_by_hand),
        post("/console/bank-statements/entries/{id}/explain", explain),
        post("/console/bank-statements/entries/{id}/unexplain", unexplain),
    ]
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Filter {
    status: String,
    statement: String,
}

#[derive(Template)]
#[template(path = "bank_entries.html")]
struct ListPage<'a> {
    context: &'a Context,
    filter: Filter,
    entries: BankEntryList,
}

async fn list(context: Context) -> Page {
    let filter: Filter = context.query()?;
    let request = ListBankEntriesRequest {
        status: given(&filter.status),
        statement: given(&filter.statement),
        limit: PAGE_ROWS,
        cursor: context.cursor(),
    };
    let entries =
        context.listing(context.call(bank_statements::LIST_BANK_ENTRIES, request).await)?;
    context.show(ListPage { context: &context, filter, entries })
}

#[derive(Template)]
#[template(path = "bank_entry.html")]
struct EntryPage<'a> {
    context: &'a Context,
    entry: BankEntry,
}

impl EntryPage<'_> {
    fn forms(&self) -> Vec<Form> {
        let offer = |operation, form| self.context.offer(operation, form);
        let offered = match self.entry.status.as_str() {
            "unmatched" => vec![
                offer("match_bank_entry", self.match_form()),
                offer("explain_bank_entry", self.explain_form()),
            ],
            "explained" => vec![offer("unexplain_bank_entry", self.undo_form())],
            _ => Vec::new(),
        };
        offered.into_iter().flatten().collect()
    }

    fn action(&self, step: &str) -> String {
        format!("{}/{step}", link::bank_entry(&self.entry.id))
    }

    fn match_form(&self) -> Form {
        let references = Input::text("Payouts", "references").hint("Separated by spaces.");
        Form::new("Match it to a payment", self.action("match"), "Match")
            .explained("Fill in one of the three.")
            .with(Input::text("End-to-end id", "end_to_end_id").wide())
            .with(Input::text("Id of a bank file", "bank_file_id").wide())
            .with(references.wide())
    }

    fn explain_form(&self) -> Form {
        let rule_hint = "Fill it in to explain entries like this one by themselves.";
        Form::new("Explain it", self.action("explain"), "Post the explanation")
            .with(Input::hidden("currency", &self.entry.currency))
            .with(Input::choice("It is", "kind", KINDS).wide())
            .with(Input::amount("Fee kept", "fee").hint("For a settlement."))
            .with(Input::text("Merchant", "merchant_reference").hint("For a repayment."))
            .with(Input::text("Adjustment", "adjustment_id").hint("If the repayment is entered."))
            .with(Input::text("Invoice number", "invoice").hint("Or several, with commas."))
            .with(Input::text("Note", "note").wide())
            .with(Input::text("Rule: the counterparty holds", "rule_counterparty").hint(rule_hint))
            .with(Input::text("Rule: the text holds", "rule_text"))
    }

    fn undo_form(&self) -> Form {
        Form::new("Undo the explanation", self.action("unexplain"), "Undo it")
            .explained("What it booked is reversed, and the entry is unmatched again.")
            .dangerous()
    }
}

async fn open(context: Context) -> Page {
    let entry = context.call(bank_statements::GET_BANK_ENTRY, context.record_id()).await?;
    context.show(EntryPage { context: &context, entry })
}

async fn match_by_hand(context: Context) -> Page {
    let references = context.typed("references").replace(',', " ");
    let request = MatchBankEntryRequest {
        id: context.id(),
        end_to_end_id: given(&context.typed("end_to_end_id")),
        bank_file_id: given(&context.typed("bank_file_id")),
        references: references.split_whitespace().map(str::to_owned).collect(),
    };
    let matched = context.call(bank_statements::MATCH_BANK_ENTRY, request).await;
    back_to_entry(context, matched).await
}

async fn explain(context: Context) -> Page {
    let explained = match context.request(&[("id", context.id())]) {
        Ok(request) => context.call(bank_statements::EXPLAIN_BANK_ENTRY, request).await,
        Err(problem) => Err(problem),
    };
    back_to_entry(context, explained).await
}

async fn unexplain(context: Context) -> Page {
    let undone = context.call(bank_statements::UNEXPLAIN_BANK_ENTRY, context.record_id()).await;
    back_to_entry(context, undone).await
}

async fn back_to_entry(context: Context, outcome: Result<BankEntry, Problem>) -> Page {
    match context.attempt(outcome) {
        Some(entry) => go_to(&Notice::Recorded.at(&link::bank_entry(&entry.id))),
        None => open(context).await,
    }
}
