//! What a file says, as XML and as CSV.

use std::io;

use bank_formats::pain001::{Order, Transfer};
use jiff::{Timestamp, civil::Date};
use platform::spreadsheet::guard;
use sha2::{Digest, Sha256};

use crate::bank::{accounts::debtor::Debtor, file::Content, selection::Payment};

const CSV_HEADER: [&str; 9] = [
    "end_to_end_id",
    "name",
    "account",
    "bank_code",
    "bic",
    "amount",
    "currency",
    "execution_date",
    "remittance",
];

pub fn order(
    id: String,
    created_at: Timestamp,
    execution_date: Date,
    debtor: &Debtor,
    payments: &[Payment],
) -> Order {
    let transfer = |Payment { transfer, creditor, .. }: &Payment| Transfer {
        end_to_end_id: transfer.end_to_end_id.clone(),
        amount: transfer.amount(),
        creditor: creditor.clone(),
        remittance: transfer.remittance(),
    };
    Order {
        id,
        created_at,
        execution_date,
        currency: debtor.currency,
        service_level: debtor.service_level.clone(),
        charge_bearer: debtor.charge_bearer.clone(),
        batch_booking: debtor.batch_booking,
        organisation_id: debtor.organisation_id.clone(),
        debtor: debtor.party.clone(),
        transfers: payments.iter().map(transfer).collect(),
    }
}

/// Of all that the order says, except its own id and time. It need only last from a preview to its
/// file, so it may follow the fields' debug form, and then takes in any field that is added.
pub fn digest(order: &Order) -> String {
    let Order {
        id: _,
        created_at: _,
        execution_date,
        currency,
        service_level,
        charge_bearer,
        batch_booking,
        organisation_id,
        debtor,
        transfers,
    } = order;
    let terms = (execution_date, currency, service_level, charge_bearer, batch_booking);
    let mut hash = Sha256::new_with_prefix(format!("{terms:?}{organisation_id:?}{debtor:?}"));
    for transfer in transfers {
        hash.update(format!("{transfer:?}"));
    }
    hex::encode(hash.finalize())
}

pub fn write(order: &Order) -> io::Result<Content> {
    let mut csv = csv::Writer::from_writer(Vec::new());
    csv.write_record(CSV_HEADER)?;
    for Transfer { end_to_end_id, amount, creditor, remittance } in &order.transfers {
        csv.write_record([
            end_to_end_id,
            guard(creditor.name.as_str()).as_ref(),
            creditor.account.number(),
            creditor.account.bank_code().unwrap_or_default(),
            creditor.bic.as_deref().unwrap_or_default(),
            &order.currency.format(*amount),
            order.currency.code(),
            &order.execution_date.to_string(),
            remittance,
        ])?;
    }
    let csv = csv.into_inner().map_err(csv::IntoInnerError::into_error)?;
    Ok(Content { xml: order.to_xml()?, csv })
}
