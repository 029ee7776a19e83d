//! Reads camt.052, .053 and .054, of any version. Validity under a schema is not asked for, since
//! many banks' files lack it.

mod entry;

use std::{io::BufRead, mem};

use jiff::civil::Date;

use self::entry::EntryFields;
use crate::{
    Balance, Contents, Format, Statement, Unreadable, fields,
    xml::{Document, Element},
};

pub fn read(
    document: &mut Document<impl BufRead>,
    format: Format,
    contents: &mut Contents,
) -> Result<(), Unreadable> {
    let mut draft = Draft::new(format, None);
    document.read_message(|element| match element.path.split_once('/') {
        Some(("GrpHdr", "CreDtTm")) => {
            draft.created_on = fields::iso_date(element.text).ok();
            Ok(())
        }
        Some(("Stmt" | "Rpt" | "Ntfctn", path)) => {
            let taken = draft.take(Element { path, ..element }, contents);
            taken.map_err(|fault| fault.at(|| draft.place(path)))
        }
        None if matches!(element.path, "Stmt" | "Rpt" | "Ntfctn") => {
            let next = Draft::new(format, draft.created_on);
            contents.add_statement(mem::replace(&mut draft, next).finish())
        }
        _ => Ok(()),
    })
}

/// A statement that has not ended yet.
struct Draft {
    statement: Statement,
    /// Stands in for a date that an entry or a balance lacks.
    created_on: Option<Date>,
    previous_closing: Option<Balance>,
    interim: Option<Balance>,
    balance: BalanceFields,
    entry: EntryFields,
    entries_seen: usize,
}

#[derive(Default)]
struct BalanceFields {
    kind: String,
    amount: SignedAmount,
    date: Option<Date>,
}

/// The `Amt` and `CdtDbtInd` of a balance or an entry.
#[derive(Default)]
struct SignedAmount {
    digits: String,
    currency: String,
    direction: String,
}

impl SignedAmount {
    fn take(&mut self, element: &Element) {
        match element.path {
            "Amt" => {
                self.digits = element.text.to_owned();
                self.currency = element.currency.to_owned();
            }
            "CdtDbtInd" => self.direction = element.text.to_owned(),
            _ => {}
        }
    }

    /// The first amount gives its currency to a statement that names none.
    fn in_currency_of(&self, statement: &mut Statement) -> Result<i64, Unreadable> {
        if statement.currency.is_empty() {
            statement.currency = fields::currency(&self.currency)?;
        }
        if !self.currency.is_empty() && self.currency != statement.currency {
            let (found, expected) = (fields::id(&self.currency), &statement.currency);
            let fault = format!("it is in {found}, and the account is in {expected}");
            return Err(Unreadable::Malformed(fault));
        }
        let amount = fields::amount(&self.digits, &statement.currency)?;
        match self.direction.as_str() {
            "CRDT" => Ok(amount),
            "DBIT" => Ok(-amount),
            _ => Err(Unreadable::Malformed("its CdtDbtInd is neither CRDT nor DBIT".into())),
        }
    }
}

impl Draft {
    fn new(format: Format, created_on: Option<Date>) -> Self {
        Self {
            statement: Statement::new(format),
            created_on,
            previous_closing: None,
            interim: None,
            balance: BalanceFields::default(),
            entry: EntryFields::default(),
            entries_seen: 0,
        }
    }

    fn take(&mut self, element: Element, contents: &mut Contents) -> Result<(), Unreadable> {
        if let Some(path) = element.path.strip_prefix("Ntry/") {
            return self.entry.take(Element { path, ..element }, contents);
        }
        if let Some(path) = element.path.strip_prefix("Bal/") {
            return self.take_for_balance(Element { path, ..element });
        }
        match element.path {
            "Id" => self.statement.id = fields::id(element.text),
            "CreDtTm" => self.created_on = fields::iso_date(element.text).ok().or(self.created_on),
            "Acct/Id/IBAN" | "Acct/Id/Othr/Id" => self.statement.account = fields::id(element.text),
            "Acct/Ccy" if self.statement.currency.is_empty() => {
                self.statement.currency = fields::currency(element.text)?;
            }
            "Bal" => self.end_balance()?,
            "Ntry" => {
                contents.count_record()?;
                // A bank may label an entry with the currency that it was converted from. Its
                // amount is taken only where the balances will show whether that was right.
                if self.has_opening() && self.statement.closing.or(self.interim).is_some() {
                    self.entry.amount.currency.clear();
                }
                mem::take(&mut self.entry).add_to(
                    &mut self.statement,
                    self.created_on,
                    contents,
                )?;
                self.entries_seen += 1;
            }
            _ => {}
        }
        Ok(())
    }

    fn take_for_balance(&mut self, element: Element) -> Result<(), Unreadable> {
        match element.path {
            "Tp/CdOrPrtry/Cd" | "Tp/Cd" => self.balance.kind = element.text.to_owned(),
            "Dt/Dt" | "Dt/DtTm" => self.balance.date = Some(fields::iso_date(element.text)?),
            _ => self.balance.amount.take(&element),
        }
        Ok(())
    }

    /// Where a kind of balance is repeated, the first opening and the last closing count.
    fn end_balance(&mut self) -> Result<(), Unreadable> {
        let BalanceFields { kind, mut amount, date } = mem::take(&mut self.balance);
        if !["OPBD", "PRCD", "CLBD", "ITBD"].contains(&kind.as_str()) {
            return Ok(());
        }
        // As with entries, the sum will show whether a closing's currency was only mislabelled.
        if self.has_opening() {
            amount.currency.clear();
        }
        let amount = amount.in_currency_of(&mut self.statement)?;
        let date = date.or(self.created_on);
        let date = date.ok_or_else(|| Unreadable::Malformed("a balance has no date".into()))?;
        let balance = Some(Balance { amount, date });
        match kind.as_str() {
            "OPBD" => self.statement.opening = self.statement.opening.or(balance),
            "PRCD" => self.previous_closing = self.previous_closing.or(balance),
            "CLBD" => self.statement.closing = balance,
            _ => self.interim = balance,
        }
        Ok(())
    }

    fn has_opening(&self) -> bool {
        self.statement.opening.or(self.previous_closing).is_some()
    }

    fn place(&self, path: &str) -> String {
        let id = &self.statement.id;
        if path.starts_with("Ntry") {
            format!("entry {} of statement {id:?}", self.entries_seen + 1)
        } else {
            format!("statement {id:?}")
        }
    }

    fn finish(self) -> Statement {
        Statement {
            opening: self.statement.opening.or(self.previous_closing),
            closing: self.statement.closing.or(self.interim),
            ..self.statement
        }
    }
}
