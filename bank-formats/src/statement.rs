//! What a bank says of an account, whichever format it came in. Amounts are minor units, and
//! above zero for money in.

use jiff::civil::Date;

use crate::Unreadable;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Format {
    /// A report during the day.
    Camt052,
    /// The statement of a day.
    Camt053,
    /// A notice of single bookings.
    Camt054,
    Mt940,
}

impl Format {
    pub fn name(self) -> &'static str {
        match self {
            Self::Camt052 => "camt.052",
            Self::Camt053 => "camt.053",
            Self::Camt054 => "camt.054",
            Self::Mt940 => "mt940",
        }
    }
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Statement {
    pub format: Format,
    /// The bank's own name for it, which need not be unique.
    pub id: String,
    /// As the bank writes it.
    pub account: String,
    /// May be a withdrawn code, or empty in a statement with no amounts.
    pub currency: String,
    pub opening: Option<Balance>,
    pub closing: Option<Balance>,
    /// Only those that are booked.
    pub entries: Vec<Entry>,
    pub credits: i64,
    /// Above zero, like `credits`.
    pub debits: i64,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Balance {
    pub amount: i64,
    pub date: Date,
}

/// One booking. Its amount is the money, and its details only say whose it is.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Entry {
    pub booked_on: Date,
    pub amount: i64,
    /// The bank's own reference, which need not be unique. May be empty.
    pub bank_reference: String,
    /// At least one. What the bank said of the entry as a whole is in each.
    pub details: Vec<Detail>,
}

#[derive(Debug, Clone, Default, PartialEq, Eq, Hash)]
pub struct Detail {
    /// Its share of the entry, without a sign, where the bank gave one in the account's currency.
    pub amount: Option<i64>,
    /// The end-to-end id and the instruction id, where given.
    pub payment_ids: Vec<String>,
    /// The ids of the batch and of the file, where given.
    pub file_ids: Vec<String>,
    pub counterparty: String,
    pub counterparty_account: String,
    pub text: String,
    /// Set if the bank marked it as a return or a reversal. The reason may be empty.
    pub return_reason: Option<String>,
}

impl Detail {
    pub(crate) fn text_bytes(&self) -> usize {
        let texts = [&self.counterparty, &self.counterparty_account, &self.text].into_iter();
        let lists = self.payment_ids.iter().chain(&self.file_ids).chain(&self.return_reason);
        // A short id takes more memory for being one than for its letters.
        texts.map(String::len).chain(lists.map(|id| size_of::<String>() + id.len())).sum()
    }
}

impl Statement {
    pub(crate) fn new(format: Format) -> Self {
        Self {
            format,
            id: String::new(),
            account: String::new(),
            currency: String::new(),
            opening: None,
            closing: None,
            entries: Vec::new(),
            credits: 0,
            debits: 0,
        }
    }

    pub(crate) fn add(&mut self, entry: Entry) -> Result<(), Unreadable> {
        let sum = if entry.amount < 0 { &mut self.debits } else { &mut self.credits };
        *sum = sum.checked_add(entry.amount.abs()).ok_or_else(|| {
            Unreadable::Malformed("the entries add up to more than any account holds".into())
        })?;
        self.entries.push(entry);
        Ok(())
    }

    /// The closing balance less what the opening and the entries come to. None without both.
    pub fn imbalance(&self) -> Option<i128> {
        let moved = i128::from(self.credits) - i128::from(self.debits);
        Some(i128::from(self.closing?.amount) - i128::from(self.opening?.amount) - moved)
    }

    pub fn balanced(&self) -> Option<bool> {
        self.imbalance().map(|imbalance| imbalance == 0)
    }
}
