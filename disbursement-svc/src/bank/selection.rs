//! Which disbursements go into a file, and why each of the others does not.

mod omission;
pub(super) mod store;

use std::collections::{HashMap, HashSet};

use bank_formats::{
    BankText,
    pain001::{Account, Address, Party},
    sepa,
};
use jiff::civil::Date;
use money::Currency;
use platform::{db::Sql, input::DateRange};
use rules::{
    matching::names::merchant_code,
    payments::{self, Owed, Transfer},
};

use self::omission::Omission;
pub use self::omission::{MAX_LISTED_OMISSIONS, Omissions};
use super::accounts::Scheme;
pub use super::accounts::debtor::Debtor;

/// Each part of a split disbursement counts. That makes about 35 MB of XML.
pub const MAX_DISBURSEMENTS: i64 = 50_000;
pub const MAX_PARTS: i64 = 1000;
/// A control sum has 18 digits.
const MAX_TOTAL: i64 = 10_i64.pow(18) - 1;

/// A disbursement that is owed, with what a payment needs to know of its merchant.
#[derive(Debug, Clone, sqlx::FromRow)]
pub struct Candidate {
    pub reference: String,
    #[sqlx(try_from = "Sql<Date>")]
    pub date: Date,
    #[sqlx(try_from = "Sql<Currency>")]
    pub currency: Currency,
    pub unsent: i64,
    pub attempts: i32,
    pub returned: bool,
    /// The bank may have paid it.
    pub in_doubt: bool,
    /// It is among the newest that it takes to cover its merchant's debt.
    pub covers_debt: bool,
    #[sqlx(flatten)]
    pub payee: Payee,
}

#[derive(Debug, Clone, Default, sqlx::FromRow)]
pub struct Payee {
    pub merchant_id: i32,
    pub merchant_reference: String,
    pub name: Option<String>,
    pub iban: Option<String>,
    pub bic: Option<String>,
    pub account_number: Option<String>,
    pub bank_code: Option<String>,
    pub street: Option<String>,
    pub postcode: Option<String>,
    pub city: Option<String>,
    pub country: Option<String>,
    pub on_hold: bool,
    pub hold_reason: Option<String>,
    pub minimum_payout: Option<i64>,
    pub ends_on: Option<Sql<Date>>,
}

/// What is asked for.
pub struct Criteria<'a> {
    pub range: DateRange,
    pub debtor: &'a Debtor,
    pub combine: bool,
    /// The codes of merchants of whom the ledger knows more than this database.
    pub ledger_ahead: &'a HashSet<String>,
    pub today: Date,
}

/// Disbursements of one merchant that are paid together.
struct Group {
    payee: Payee,
    creditor: Party,
    owed: Vec<Owed>,
}

pub struct Selection<'a> {
    criteria: Criteria<'a>,
    groups: Vec<Group>,
    /// Indexes into `groups`, for the merchants whose disbursements are combined.
    combined: HashMap<i32, usize>,
    count: i64,
    total: i64,
    omissions: Omissions,
}

pub struct Payment {
    pub transfer: Transfer,
    pub creditor: Party,
    pub merchant_id: i32,
    pub merchant_reference: String,
}

impl<'a> Selection<'a> {
    pub fn new(criteria: Criteria<'a>) -> Self {
        let (groups, combined, omissions) = Default::default();
        Self { criteria, groups, combined, count: 0, total: 0, omissions }
    }

    /// One merchant's candidates must come in order of date.
    pub fn consider(&mut self, candidate: Candidate) {
        let creditor = self.creditor(&candidate).and_then(|creditor| {
            self.make_room(&candidate)?;
            Ok(creditor)
        });
        let Candidate { reference, date, currency, unsent, attempts, payee, .. } = candidate;
        let owed = Owed { reference, date, unsent, attempts };
        match creditor {
            Ok(creditor) => self.group_of(payee, creditor).owed.push(owed),
            Err(omission) => self.omissions.add(owed, currency, &payee, &omission),
        }
    }

    pub fn finish(mut self) -> (Vec<Payment>, Omissions) {
        let Criteria { debtor, today, .. } = self.criteria;
        let mut all = Vec::new();
        for Group { payee, creditor, owed } in self.groups {
            let total = owed.iter().map(|owed| i128::from(owed.unsent)).sum();
            let minimum = payee.minimum_payout.unwrap_or(0);
            if payments::is_below_minimum(total, minimum, payee.ends_on.map(Date::from), today) {
                let omission = Omission::BelowMinimum(debtor.currency.format(minimum));
                for owed in owed {
                    self.omissions.add(owed, debtor.currency, &payee, &omission);
                }
                continue;
            }
            let payment = |transfer| Payment {
                transfer,
                creditor: creditor.clone(),
                merchant_id: payee.merchant_id,
                merchant_reference: payee.merchant_reference.clone(),
            };
            all.extend(payments::transfers(&owed, debtor.maximum_payment).into_iter().map(payment));
        }
        (all, self.omissions)
    }

    /// Of several reasons to leave a disbursement out, the most lasting comes first.
    fn creditor(&self, candidate: &Candidate) -> Result<Party, Omission> {
        let (Criteria { range, debtor, ledger_ahead, .. }, payee) =
            (&self.criteria, &candidate.payee);
        if candidate.currency != debtor.currency {
            return Err(match debtor.scheme {
                Scheme::Sepa => Omission::NotEur(candidate.currency),
                Scheme::Domestic | Scheme::International => {
                    Omission::OtherCurrency(candidate.currency)
                }
            });
        }
        if ledger_ahead.contains(merchant_code(&candidate.reference)) {
            return Err(Omission::LedgerAhead);
        }
        if candidate.in_doubt {
            return Err(Omission::InDoubt);
        }
        if candidate.returned {
            return Err(Omission::Returned);
        }
        if payee.on_hold {
            return Err(Omission::OnHold(payee.hold_reason.clone()));
        }
        let party = payee.party(debtor.scheme)?;
        if candidate.covers_debt {
            return Err(Omission::OwesDebt);
        }
        if candidate.date < range.from {
            return Err(Omission::Older);
        }
        Ok(party)
    }

    fn make_room(&mut self, candidate: &Candidate) -> Result<(), Omission> {
        let parts = (candidate.unsent - 1) / self.criteria.debtor.maximum_payment + 1;
        if parts > MAX_PARTS {
            return Err(Omission::TooManyParts);
        }
        if self.count + parts > MAX_DISBURSEMENTS || candidate.unsent > MAX_TOTAL - self.total {
            return Err(Omission::FileFull);
        }
        self.count += parts;
        self.total += candidate.unsent;
        Ok(())
    }

    fn group_of(&mut self, payee: Payee, creditor: Party) -> &mut Group {
        let mut index = self.groups.len();
        if self.criteria.combine || payee.minimum_payout.is_some() {
            index = *self.combined.entry(payee.merchant_id).or_insert(index);
        }
        if index == self.groups.len() {
            self.groups.push(Group { payee, creditor, owed: Vec::new() });
        }
        &mut self.groups[index]
    }
}

impl Payee {
    fn party(&self, scheme: Scheme) -> Result<Party, Omission> {
        let iban = self.iban.clone().map(Account::Iban);
        let number = self.account_number.clone();
        let domestic =
            number.map(|number| Account::Domestic { number, bank_code: self.bank_code.clone() });
        let account = match scheme {
            Scheme::Sepa => iban.ok_or(Omission::NoIban)?,
            Scheme::Domestic => domestic.or(iban).ok_or(Omission::NoAccount)?,
            Scheme::International => iban.or(domestic).ok_or(Omission::NoAccount)?,
        };
        if scheme == Scheme::Sepa && !sepa::reaches(account.number()) {
            return Err(Omission::NotSepa);
        }
        let mut names = self.name.iter().chain([&self.merchant_reference]);
        let name = names.find_map(|name| BankText::name(name)).ok_or(Omission::NoName)?;
        let Self { street, postcode, city, country, .. } = self;
        let address = Address::new(
            street.as_deref(),
            postcode.as_deref(),
            city.as_deref(),
            country.as_deref(),
        );
        Ok(Party { name, address, account, bic: self.bic.clone() })
    }
}
