//! The company, invoices and credit notes, their documents, and the reports that follow from them.

use proto::rpc::invoices;

use super::prelude::*;

const PDF: &str = "application/pdf";

pub(super) fn operations() -> Vec<Operation> {
    vec![
        get("get_company", "/v1/company", STAFF)
            .calls(invoices::GET_COMPANY, Reply::Record)
            .summary("Get the company that invoices")
            .refuses(&[UNKNOWN]),
        put("set_company", "/v1/company", ADMIN)
            .calls(invoices::SET_COMPANY, Reply::Record)
            .may_wait()
            .summary("Set the company that invoices")
            .describe("Replaces all of it. Invoices that were issued keep what they had.")
            .example(
                r#"{"name": "Harbour Market S.L.", "street": "Carrer de la Marina 16",
                    "postcode": "08005", "city": "Barcelona", "country": "ES",
                    "vat_id": "ESB12345674", "iban": "ES9121000418450200051332"}"#,
            ),
        post("issue_invoices", "/v1/invoices", STAFF)
            .calls(invoices::ISSUE_INVOICES, Reply::Record)
            .summary("Issue a closed month's invoices")
            .describe(
                "Each merchant with charges in the month gets one invoice, or a credit note if they \
                 are below zero. A merchant that lacks a detail is skipped. Asking again issues \
                 only what is missing.",
            )
            .example(r#"{"month": "2024-05", "dry_run": true}"#)
            .refuses(&[CONFLICT])
            .slow(),
        get("list_invoices", "/v1/invoices", STAFF_OR_MERCHANT)
            .calls(invoices::LIST_INVOICES, Reply::RowsWithout(&["charges"]))
            .summary("List invoices and credit notes")
            .refuses(&[UNKNOWN]),
        get("get_invoice", "/v1/invoices/{id}", STAFF_OR_MERCHANT)
            .calls(invoices::GET_INVOICE, Reply::Record)
            .summary("Get an invoice")
            .describe("Here and below, its number will do in place of its id."),
        get("download_invoice_pdf", "/v1/invoices/{id}/pdf", STAFF_OR_MERCHANT)
            .calls(invoices::GET_INVOICE_PDF, Reply::File { name: "{}.pdf", media_type: PDF })
            .summary("Download an invoice as PDF"),
        get("download_invoice_xml", "/v1/invoices/{id}/xml", STAFF_OR_MERCHANT)
            .calls(
                invoices::GET_INVOICE_XML,
                Reply::File { name: "{}.xml", media_type: "application/xml" },
            )
            .summary("Download an invoice as UBL")
            .describe("UBL 2.1 within EN 16931, which has no room for a third decimal.")
            .refuses(&[RULE]),
        post("cancel_invoice", "/v1/invoices/{id}/cancel", ADMIN)
            .calls(invoices::CANCEL_INVOICE, Reply::Record)
            .summary("Cancel an invoice by a credit note")
            .describe(
                "Answers with the credit note, also to a repeat. Correct the details, and then \
                 issue the month again. What was paid counts for the new invoice.",
            )
            .example(r#"{"reason": "The address was wrong"}"#)
            .refuses(&[CONFLICT]),
        post("mark_invoice_paid", "/v1/invoices/{id}/paid", STAFF)
            .calls(invoices::MARK_INVOICE_PAID, Reply::Record)
            .summary("Mark an invoice as paid")
            .describe(
                "Books all that is outstanding as received at the bank. A bank entry for the \
                 invoice later takes the place of this.",
            )
            .example(r#"{"paid_on": "2024-06-10", "note": "Seen in online banking"}"#)
            .refuses(&[CONFLICT, RULE]),
        post("mark_invoice_unpaid", "/v1/invoices/{id}/unpaid", ADMIN)
            .calls(invoices::MARK_INVOICE_UNPAID, Reply::Record)
            .summary("Take back that an invoice was marked as paid")
            .refuses(&[CONFLICT]),
        get("download_invoice_archive", "/v1/invoice-archives/{month}", STAFF_OR_MERCHANT)
            .calls(
                invoices::GET_INVOICE_ARCHIVE,
                Reply::File { name: "invoices-{}.zip", media_type: "application/zip" },
            )
            .summary("Download a month's invoices together")
            .describe("A zip file with the PDF and the UBL of each. A merchant gets its own."),
        get("download_statement_pdf", "/v1/disbursements/{reference}/pdf", STAFF_OR_MERCHANT)
            .calls(
                invoices::GET_STATEMENT_PDF,
                Reply::File { name: "statement-{}.pdf", media_type: PDF },
            )
            .summary("Download a payout's statement as PDF")
            .describe("One of more than 25,000 lines is refused, and comes as CSV or JSON.")
            .refuses(&[http::StatusCode::PAYLOAD_TOO_LARGE])
            .slow(),
        get("get_receivables", "/v1/reports/receivables", STAFF)
            .calls(invoices::GET_RECEIVABLES, Reply::AllRows)
            .summary("Report what merchants owe, by age")
            .describe(
                "What is due for a month counts from its last day, as in the ledger. Without \
                 `limit`, all rows are sent.",
            )
            .refuses(&[UNKNOWN]),
        get("get_vat_report", "/v1/reports/vat", STAFF)
            .calls(invoices::GET_VAT_REPORT, Reply::AllRows)
            .summary("Report VAT by month, rate and category")
            .describe("Without `limit`, all rows are sent."),
    ]
}
