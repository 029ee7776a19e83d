//! Collections: instructions to collect a payment from a payer for a merchant.

use money::{Money, Number};
use platform::{error::Refusal, input};
use sha2::{Digest, Sha256};

use super::{Batch, Column, Holds, Warning};
use crate::{
    cell::{date, id::identity},
    row::{Cell, Row},
};

pub const COLUMNS: &[Column] = &[
    Column::new("ReceivedUTC", Holds::Dates),
    Column::text("MerchantId"),
    Column::text("MerchantName"),
    Column::text("MerchantPubKey"),
    Column::text("PayerId"),
    Column::text("PayerPubKey"),
    Column::text("DebitPermissionId"),
    Column::new("DueUTC", Holds::Dates),
    Column::text("DueEpoc").or_named("DueEpoch"),
    Column::text("Currency").needed_if(|options| options.currency.is_none()),
    Column::new("Amount", Holds::Amounts),
    Column::text("SHA256")
        .or_named("SHA256(MerchantPubKeyPayerPubKeyDebitPermissionIdDueEpocAmount)"),
];

const MAX_ID_CHARS: usize = 128;
const MAX_NAME_CHARS: usize = 200;
const MAX_KEY_CHARS: usize = 4096;

pub type Hash = [u8; 32];

/// Where a cell is in its batch's text.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Span(u32, u32);

#[derive(Debug, PartialEq)]
pub struct Collection {
    pub line: u32,
    pub hash: Hash,
    /// Seconds since 1970.
    pub received: i64,
    pub due: i64,
    pub amount: Money,
    pub merchant_id: Span,
    pub merchant_name: Span,
    pub merchant_key: Span,
    pub payer_id: Span,
    pub payer_key: Span,
    pub permission_id: Span,
}

#[derive(Debug, Default, PartialEq)]
pub struct Collections {
    pub rows: Vec<Collection>,
    text: String,
}

impl Collections {
    pub fn text(&self, Span(start, end): Span) -> &str {
        &self.text[start as usize..end as usize]
    }

    pub fn identity(&self, id: Span) -> &str {
        identity(self.text(id))
    }

    fn keep(&mut self, text: &str) -> Span {
        let start = self.text.len() as u32;
        self.text.push_str(text);
        Span(start, self.text.len() as u32)
    }
}

impl Batch for Collections {
    /// A batch goes into the index in hash order, which pays the more the larger it is.
    const MAX_BYTES: usize = 32 << 20;

    fn push(&mut self, row: Row) -> Result<Vec<Warning>, Refusal> {
        #[rustfmt::skip]
        let [
            received, merchant_id, merchant_name, merchant_key, payer_id, payer_key, permission_id,
            due_time, due_epoch, currency, amount_cell, hash,
        ] = row.cells()?;
        let (merchant_id, payer_id, permission_id) =
            (id(merchant_id)?, id(payer_id)?, id(permission_id)?);
        let (merchant_key, payer_key) = (key(merchant_key)?, key(payer_key)?);
        let merchant_name = input::text(merchant_name.name, merchant_name.text, MAX_NAME_CHARS)?;
        let (received, due) = (row.moment(received)?, row.moment(due_time)?);
        let (number, amount) = amount(row, amount_cell, currency)?;
        let epoch = due_epoch.needed()?.id()?;
        check_times(received, due, epoch)?;
        let signed = [merchant_key, payer_key, permission_id, epoch];
        let hash = check_hash(hash, signed, amount_cell.text, number, amount)?;

        let collection = Collection {
            line: row.record.line,
            hash,
            received,
            due,
            amount,
            merchant_id: self.keep(merchant_id),
            merchant_name: self.keep(merchant_name),
            merchant_key: self.keep(merchant_key),
            payer_id: self.keep(payer_id),
            payer_key: self.keep(payer_key),
            permission_id: self.keep(permission_id),
        };
        self.rows.push(collection);
        Ok(Vec::new())
    }
}

fn id(cell: Cell<'_>) -> Result<&str, Refusal> {
    input::id(cell.name, cell.id()?, MAX_ID_CHARS)
}

fn key(cell: Cell<'_>) -> Result<&str, Refusal> {
    input::text(cell.name, cell.needed()?.id()?, MAX_KEY_CHARS)
}

fn amount(row: Row, cell: Cell, currency: Cell) -> Result<(Number, Money), Refusal> {
    let named = currency.currencies()?;
    let (number, allowed) = match row.or_stated(named).only() {
        // 1.250 is how such an amount is hashed, so the hash will show if it meant 1250.
        Some(only)
            if only.decimals() == 3
                && let Ok(number) = cell.text.parse() =>
        {
            (number, named)
        }
        _ => row.amount(cell, named)?,
    };
    let currency = match row.or_stated(allowed).only() {
        Some(only) => only,
        None => input::currency(currency.name, currency.text)?,
    };
    let refusal = |cause: &dyn std::fmt::Display| {
        let detail = format!("{} {} {cause}", cell.name, input::quoted(cell.text));
        Refusal::invalid("invalid_amount", detail)
    };
    match Money::exact(number, currency) {
        Ok(amount) if amount.minor() > 0 => Ok((number, amount)),
        Ok(_) => Err(refusal(&"is not above zero")),
        Err(cause) => Err(refusal(&cause)),
    }
}

fn check_times(received: i64, due: i64, epoch: &str) -> Result<(), Refusal> {
    let (code, detail) = match epoch.parse::<i64>() {
        Err(_) => {
            let epoch = input::quoted(epoch);
            ("invalid_date", format!("DueEpoc {epoch} is not a whole number of seconds since 1970"))
        }
        Ok(seconds) if seconds != due => {
            let (due, other) = (date::iso(due), date::iso(seconds));
            (
                "due_mismatch",
                format!("DueUTC {due} differs from DueEpoc {seconds}, which is {other}"),
            )
        }
        Ok(_) if received > due => {
            let (received, due) = (date::iso(received), date::iso(due));
            ("received_after_due", format!("it was received {received}, after it was due {due}"))
        }
        Ok(_) => return Ok(()),
    };
    Err(Refusal::invalid(code, detail))
}

/// Spreadsheets rewrite amounts, so the forms that one may have had before also pass.
fn check_hash(
    cell: Cell,
    signed: [&str; 4],
    written: &str,
    number: Number,
    amount: Money,
) -> Result<Hash, Refusal> {
    let start = signed.into_iter().fold(Sha256::new(), Sha256::chain_update);
    let mut hash = Hash::default();
    let is_hex = hex::decode_to_slice(cell.text, &mut hash).is_ok();
    let is_of = |amount: &str| start.clone().chain_update(amount).finalize()[..] == hash;
    let was_restyled = || written.parse::<Number>().is_err();
    let cause = if !is_hex {
        "is not a hash of 64 hexadecimal digits"
    } else if is_of(written)
        || is_of(&amount.decimal())
        || was_restyled() && is_of(&number.to_string())
    {
        return Ok(hash);
    } else {
        "is not the hash of this row's MerchantPubKey, PayerPubKey, DebitPermissionId, DueEpoc \
         and Amount; one of them, or the hash, has been changed"
    };
    Err(Refusal::invalid("bad_hash", format!("SHA256 {} {cause}", input::quoted(cell.text))))
}
