//! A bank that runs each file that it is given, and writes what a real one would of it.

use std::fmt::Write;

use money::{Currency, Money};

use super::elements;

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Transfer {
    pub id: String,
    pub amount: i64,
}

/// A pain.001, as the bank reads it.
#[derive(Debug, Clone)]
pub struct Order {
    pub id: String,
    pub transfers: Vec<Transfer>,
}

#[derive(Clone)]
struct Booking {
    amount: i64,
    /// The inside of its `NtryDtls`.
    details: String,
}

pub struct Bank {
    pub account: String,
    currency: Currency,
    opening: i64,
    bookings: Vec<Booking>,
}

/// In minor units.
const OPENING_BALANCE: i64 = 100_000;

impl Bank {
    pub fn new(account: &str, currency: &str) -> Self {
        let (account, currency) = (account.to_owned(), currency.parse().unwrap());
        Self { account, currency, opening: OPENING_BALANCE, bookings: Vec::new() }
    }

    pub fn read(&self, xml: &str) -> Order {
        let transfer = |xml| Transfer {
            id: elements(xml, "EndToEndId")[0].to_owned(),
            amount: Money::parse(elements(xml, "InstdAmt")[0], self.currency).unwrap().minor(),
        };
        let transfers = xml.split("<CdtTrfTxInf>").skip(1).map(transfer).collect();
        Order { id: elements(xml, "PmtInfId")[0].to_owned(), transfers }
    }

    /// Each of these books an entry, and gives the notice of it.
    pub fn debit(&mut self, transfer: &Transfer) -> String {
        let id = &transfer.id;
        self.book(
            -transfer.amount,
            format!("<TxDtls><Refs><EndToEndId>{id}</EndToEndId></Refs></TxDtls>"),
        )
    }

    pub fn debit_batch(&mut self, order: &Order, transfers: &[Transfer]) -> String {
        let total: i64 = transfers.iter().map(|transfer| transfer.amount).sum();
        self.book(-total, format!("<Btch><PmtInfId>{}</PmtInfId></Btch>", order.id))
    }

    pub fn send_back(&mut self, transfer: &Transfer, charge: i64) -> String {
        let details = format!(
            "<TxDtls><Refs><EndToEndId>{}</EndToEndId></Refs>\
             <RtrInf><Rsn><Cd>AC04</Cd></Rsn></RtrInf></TxDtls>",
            transfer.id
        );
        self.book(transfer.amount - charge, details)
    }

    pub fn book_other(&mut self, amount: i64, text: &str) -> String {
        self.book(amount, format!("<TxDtls><RmtInf><Ustrd>{text}</Ustrd></RmtInf></TxDtls>"))
    }

    fn book(&mut self, amount: i64, details: String) -> String {
        self.bookings.push(Booking { amount, details });
        self.document("BkToCstmrDbtCdtNtfctn", "Ntfctn", "", self.bookings.len() - 1)
    }

    /// Of every booking so far, so each statement overlaps the one before.
    pub fn statement(&self) -> String {
        let moved: i64 = self.bookings.iter().map(|booking| booking.amount).sum();
        let balance = |kind: &str, amount: i64| {
            format!(
                "<Bal><Tp><CdOrPrtry><Cd>{kind}</Cd></CdOrPrtry></Tp>{}<Dt><Dt>{}</Dt></Dt></Bal>",
                self.signed(amount),
                platform::input::today()
            )
        };
        let balances = balance("OPBD", self.opening) + &balance("CLBD", self.opening + moved);
        self.document("BkToCstmrStmt", "Stmt", &balances, 0)
    }

    fn document(&self, message: &str, part: &str, balances: &str, first: usize) -> String {
        let mut entries = String::new();
        for (number, Booking { amount, details }) in self.bookings.iter().enumerate().skip(first) {
            write!(
                entries,
                "<Ntry>{}<Sts>BOOK</Sts><BookgDt><Dt>{}</Dt></BookgDt>\
                 <AcctSvcrRef>B{number}</AcctSvcrRef><NtryDtls>{details}</NtryDtls></Ntry>",
                self.signed(*amount),
                platform::input::today()
            )
            .unwrap();
        }
        format!(
            "<Document><{message}><{part}><Id>{}</Id><Acct><Id><Othr><Id>{}</Id></Othr></Id></Acct>\
             {balances}{entries}</{part}></{message}></Document>",
            self.bookings.len(),
            self.account
        )
    }

    fn signed(&self, amount: i64) -> String {
        let direction = if amount < 0 { "DBIT" } else { "CRDT" };
        let (code, amount) = (self.currency.code(), self.currency.format(amount.abs()));
        format!("<Amt Ccy=\"{code}\">{amount}</Amt><CdtDbtInd>{direction}</CdtDbtInd>")
    }
}

/// A pain.002 that rejects one payment, or else the whole file.
pub fn reject(order: &Order, transfer: Option<&Transfer>, reason: &str) -> String {
    let reason = format!("<StsRsnInf><Rsn><Cd>{reason}</Cd></Rsn></StsRsnInf>");
    let status = match transfer {
        None => format!("<PmtInfSts>RJCT</PmtInfSts>{reason}"),
        Some(Transfer { id, .. }) => format!(
            "<PmtInfSts>PART</PmtInfSts><TxInfAndSts><OrgnlEndToEndId>{id}</OrgnlEndToEndId>\
             <TxSts>RJCT</TxSts>{reason}</TxInfAndSts>"
        ),
    };
    format!(
        "<Document><CstmrPmtStsRpt><OrgnlGrpInfAndSts><OrgnlMsgId>{0}</OrgnlMsgId>\
         </OrgnlGrpInfAndSts><OrgnlPmtInfAndSts><OrgnlPmtInfId>{0}</OrgnlPmtInfId>{status}\
         </OrgnlPmtInfAndSts></CstmrPmtStsRpt></Document>",
        order.id
    )
}
