//! One invoice: its figures, its documents, paying it and cancelling it.

use platform::input::today;
use proto::{disbursement::Invoice, rpc::invoices};

use crate::{console::pages::prelude::*, streaming};

pub fn routes() -> Vec<Route> {
    vec![
        get("/console/invoices/{id}", open),
        get("/console/invoices/{id}/pdf", pdf),
        get("/console/invoices/{id}/xml", xml),
        post("/console/invoices/{id}/paid", mark_paid),
        post("/console/invoices/{id}/unpaid", mark_unpaid),
        post("/console/invoices/{id}/cancel", cancel),
    ]
}

#[derive(Template)]
#[template(path = "invoice.html")]
struct InvoicePage<'a> {
    context: &'a Context,
    invoice: Invoice,
}

impl InvoicePage<'_> {
    /// Those that the invoice's status and the person's role allow.
    fn forms(&self) -> Vec<Form> {
        let Invoice { number, status, paid_on, .. } = &self.invoice;
        let action = |step: &str| format!("{}/{step}", link::invoice(number));
        let mut forms = Vec::new();
        if status == "open" {
            let form = Form::new("Mark as paid", action("paid"), "Mark it as paid")
                .explained("A bank entry that names this invoice does this by itself.")
                .with(Input::date("Paid on", "paid_on").value(&today().to_string()).required())
                .with(Input::text("Note", "note"));
            forms.extend(self.context.offer("mark_invoice_paid", form));
        }
        if paid_on.is_some() {
            let form = Form::new("Mark as unpaid", action("unpaid"), "Open it again")
                .explained("If a bank entry paid it, undo that entry's explanation instead.");
            forms.extend(self.context.offer("mark_invoice_unpaid", form));
        }
        if status == "open" || status == "paid" {
            let form = Form::new("Cancel it", action("cancel"), "Cancel it for good")
                .explained("A new document cancels this one. Then correct the details, and issue the month again.")
                .dangerous()
                .with(Input::text("Reason", "reason").hint("The merchant sees it.").required().wide());
            forms.extend(self.context.offer("cancel_invoice", form));
        }
        forms
    }
}

async fn open(context: Context) -> Page {
    let invoice = context.call(invoices::GET_INVOICE, context.record_id()).await?;
    context.show(InvoicePage { context: &context, invoice })
}

async fn pdf(context: Context) -> Page {
    let file = context.download(invoices::GET_INVOICE_PDF, context.record_id()).await?;
    streaming::file(&format!("{}.pdf", context.id()), "application/pdf", file).await
}

async fn xml(context: Context) -> Page {
    let file = context.download(invoices::GET_INVOICE_XML, context.record_id()).await?;
    streaming::file(&format!("{}.xml", context.id()), "application/xml", file).await
}

async fn mark_paid(context: Context) -> Page {
    let marked = async {
        context.call(invoices::MARK_INVOICE_PAID, context.request(&[("id", context.id())])?).await
    };
    let outcome = marked.await;
    show_outcome(context, outcome).await
}

async fn mark_unpaid(context: Context) -> Page {
    let outcome = context.call(invoices::MARK_INVOICE_UNPAID, context.record_id()).await;
    show_outcome(context, outcome).await
}

async fn cancel(context: Context) -> Page {
    let cancelled = async {
        context.call(invoices::CANCEL_INVOICE, context.request(&[("id", context.id())])?).await
    };
    let outcome = cancelled.await;
    show_outcome(context, outcome).await
}

async fn show_outcome(context: Context, outcome: Result<Invoice, Problem>) -> Page {
    match context.attempt(outcome) {
        Some(invoice) => go_to(&Notice::Recorded.at(&link::invoice(&invoice.number))),
        None => open(context).await,
    }
}
