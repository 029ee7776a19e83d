//! A payout's statement as a PDF.

use documents::{
    Party,
    statement::{Line, MAX_LINES, Statement},
};
use platform::{
    Error, Result,
    error::Refusal,
    page::{MAX_LIMIT, Page},
};
use proto::disbursement::StatementLine;
use rules::{item::Kind, payment_state::Status, payout::Figures};
use sqlx::PgPool;
use tokio::sync::Semaphore;

use super::{company, rendering};
use crate::{
    merchants::{self, terms::Terms},
    payouts::{disbursements::Disbursement, statement},
};

/// Each holds all its lines in memory. One at a time also leaves a renderer free for invoices.
static STATEMENTS: Semaphore = Semaphore::const_new(1);

pub async fn render(pool: &PgPool, payout: Disbursement) -> Result<Vec<u8>> {
    check_length(payout.figures.order_count as usize)?;
    let _turn = STATEMENTS.acquire().await.map_err(Error::internal)?;
    let merchant = merchants::get(pool, &payout.merchant_reference).await?;
    let statement = Statement {
        lines: all_lines(pool, &payout).await?,
        payer: company::store::find(pool).await?.as_ref().map(company::party),
        merchant: party(merchant.terms),
        order_count: payout.figures.order_count.unsigned_abs(),
        status: status(&payout),
        figures: figures(payout.figures),
        amount: payout.figures.amount,
        date: payout.date,
        currency: payout.currency,
        reference: payout.reference,
        merchant_reference: payout.merchant_reference,
    };
    rendering::render(move || statement.into_pdf()).await
}

fn check_length(lines: usize) -> Result<(), Refusal> {
    if lines > MAX_LINES {
        let detail = format!("a PDF holds {MAX_LINES} lines at most; get this statement as CSV");
        return Err(Refusal::too_large("statement_too_long", detail));
    }
    Ok(())
}

async fn all_lines(pool: &PgPool, payout: &Disbursement) -> Result<Vec<Line>> {
    let (mut lines, mut cursor) = (Vec::new(), None::<String>);
    loop {
        let page = Page::new(Some(MAX_LIMIT), cursor.as_deref())?;
        let read = statement::page(pool, payout.clone(), page).await?;
        lines.extend(read.lines.into_iter().map(line));
        check_length(lines.len())?;
        cursor = read.next_cursor;
        if cursor.is_none() {
            return Ok(lines);
        }
    }
}

fn line(line: StatementLine) -> Line {
    let title = Kind::Order.title();
    // An order's description is its title and perhaps a remark, without its id.
    let remark = line.description.strip_prefix(title).filter(|_| line.kind == "order");
    Line {
        description: match remark {
            Some(remark) => format!("{title} {}{remark}", line.id),
            None => line.description.clone(),
        },
        date: line.date.and_then(|date| date.parse().ok()),
        gross: line.gross,
        rate: line.rate.and_then(|rate| rate.parse().ok()),
        fixed: line.fixed,
        commission: line.fee,
        amount: line.amount,
    }
}

fn party(terms: Terms) -> Party {
    let identity = terms.identity;
    Party {
        name: identity.legal_name.or(terms.bank.name).unwrap_or(terms.reference),
        street: identity.street,
        postcode: identity.postcode,
        city: identity.city,
        country: identity.country,
        vat_id: identity.vat_id,
        ..Party::default()
    }
}

fn status(payout: &Disbursement) -> String {
    match (payout.status, payout.payment.paid_on) {
        _ if payout.figures.amount == 0 => "There is nothing to pay out.".to_owned(),
        (Status::Pending, _) => "It has not yet been sent to the bank.".to_owned(),
        (Status::Sent, _) => "It has been sent to the bank.".to_owned(),
        (Status::Paid, Some(day)) => format!("Paid on {}.", day.strftime("%-d %b %Y")),
        (Status::Paid, None) => "It has been paid.".to_owned(),
        (Status::Returned, _) => "The bank sent it back, so it is still owed to you.".to_owned(),
    }
}

/// Those that are not zero, after the two that every payout shows.
fn figures(figures: Figures) -> Vec<(&'static str, i64)> {
    let others = [
        ("Refunds", -figures.refunds),
        ("Minimum monthly fees", -figures.minimum_fees),
        ("VAT", -figures.vat),
        ("Adjustments", figures.adjustments),
        ("Reserve released", figures.reserve_released),
        ("Reserve held", -figures.reserve_held),
        ("Debt brought forward", -figures.debt_in),
        ("Debt carried forward", figures.debt_out),
    ];
    let mut shown = vec![("Orders", figures.gross), ("Commission", -figures.fees)];
    shown.extend(others.into_iter().filter(|(_, amount)| *amount != 0));
    shown
}
