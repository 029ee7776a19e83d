//! What the bank has said, and how it squares with the books.

use proto::rpc::bank_statements;

use super::prelude::*;

pub(super) fn operations() -> Vec<Operation> {
    vec![
        get("list_bank_statements", "/v1/bank-statements", STAFF)
            .calls(bank_statements::LIST_BANK_STATEMENTS, Reply::Rows)
            .summary("List bank statements")
            .describe("They come from imports of the kind `bank-statements`."),
        post("accept_bank_statement", "/v1/bank-statements/{id}/accept", STAFF)
            .calls(bank_statements::ACCEPT_BANK_STATEMENT, Reply::Record)
            .summary("Accept a statement that does not balance")
            .describe("Its entries are then matched like any others.")
            .slow(),
        get("list_bank_entries", "/v1/bank-entries", STAFF)
            .calls(bank_statements::LIST_BANK_ENTRIES, Reply::Rows)
            .summary("List bank entries, with suggestions for the unmatched"),
        get("get_bank_entry", "/v1/bank-entries/{id}", STAFF)
            .calls(bank_statements::GET_BANK_ENTRY, Reply::Record)
            .summary("Get a bank entry"),
        post("match_bank_entry", "/v1/bank-entries/{id}/match", STAFF)
            .calls(bank_statements::MATCH_BANK_ENTRY, Reply::Record)
            .may_wait()
            .summary("Say which payment an entry is")
            .example(r#"{"end_to_end_id": "A7K2M9QX4TB520240515-1"}"#)
            .refuses(&[CONFLICT, RULE])
            .slow(),
        post("explain_bank_entry", "/v1/bank-entries/{id}/explain", STAFF)
            .calls(bank_statements::EXPLAIN_BANK_ENTRY, Reply::Record)
            .may_wait()
            .summary("Explain an entry that is no payment")
            .describe(
                "The explanation is posted. With a `rule_` field, it is also saved as a rule.",
            )
            .example(r#"{"kind": "bank_charge", "rule_text": "Account fee"}"#)
            .refuses(&[CONFLICT, RULE])
            .slow(),
        post("unexplain_bank_entry", "/v1/bank-entries/{id}/unexplain", STAFF)
            .calls(bank_statements::UNEXPLAIN_BANK_ENTRY, Reply::Record)
            .may_wait()
            .summary("Undo an explanation")
            .refuses(&[CONFLICT]),
        get("list_bank_rules", "/v1/bank-rules", STAFF)
            .calls(bank_statements::LIST_BANK_RULES, Reply::Rows)
            .summary("List the rules that explain entries"),
        delete("delete_bank_rule", "/v1/bank-rules/{id}", STAFF)
            .calls(bank_statements::DELETE_BANK_RULE, Reply::NoContent)
            .summary("Delete a rule")
            .describe("What it has explained stays explained."),
        get("list_bank_alerts", "/v1/bank-alerts", STAFF)
            .calls(bank_statements::LIST_BANK_ALERTS, Reply::Rows)
            .summary("List what the bank said that needs a decision"),
        post("resolve_bank_alert", "/v1/bank-alerts/{id}/resolve", ADMIN)
            .calls(bank_statements::RESOLVE_BANK_ALERT, Reply::Record)
            .summary("Resolve an alert")
            .describe("The disbursements that it kept out of files can then be sent.")
            .example(r#"{"note": "The bank confirms that it paid none of the others"}"#),
        get("get_reconciliation", "/v1/reports/reconciliation", STAFF)
            .calls(bank_statements::GET_RECONCILIATION, Reply::Rows)
            .summary("Compare the bank's balance with the books")
            .refuses(&[UNKNOWN, RULE])
            .slow(),
    ]
}
