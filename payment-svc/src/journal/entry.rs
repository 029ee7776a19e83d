//! An admin's own entry in the books, such as the bank's opening balance.

use money::Currency;
use platform::{error::Refusal, identity::Caller, input};
use proto::payment::{JournalEntryLeg, JournalEntryRequest};

use crate::{
    account::AccountId,
    ledger::{Instruction, Note, Posting, PostingLeg},
    posting::{MAX_CATEGORY_CHARS, MAX_MESSAGE_CHARS},
    rejection::Rejection,
};

/// The `system:` accounts whose balances are sums of merchants' records. An entry would untie them.
const TIED_TO_MERCHANTS: [&str; 6] =
    ["accrued", "debt", "in_transit", "receivable", "reserve", "upcoming"];

pub fn instruction(caller: &Caller, entry: JournalEntryRequest) -> Result<Instruction, Refusal> {
    let note = Note {
        message: input::id("reason", &entry.reason, MAX_MESSAGE_CHARS)?.to_owned(),
        ..Note::new(caller, entry.request_id, None)?
    };
    let currency = input::currency("currency", &entry.currency)?;
    let date = input::date("date", &entry.date)?;
    if date > input::today() {
        return Err(Refusal::by_rule("future_date", format!("date {date} is in the future")));
    }
    if entry.legs.len() < 2 {
        return Err(Rejection::InvalidPosting("an entry needs two legs or more".into()).into());
    }
    let legs = entry.legs.into_iter().map(|each| leg(each, currency)).collect::<Result<_, _>>()?;
    let posting = Posting::new(String::new(), Some(date), legs)?;
    Ok(Instruction::journal_entry(note, currency, posting))
}

fn leg(leg: JournalEntryLeg, currency: Currency) -> Result<PostingLeg, Refusal> {
    let account = open_to_entries(&leg.account)?;
    let category = leg.category.unwrap_or_default();
    input::text("category", &category, MAX_CATEGORY_CHARS)?;
    let change = match (leg.debit, leg.credit) {
        (Some(debit), None) => -input::positive_amount("debit", &debit, currency)?.minor(),
        (None, Some(credit)) => input::positive_amount("credit", &credit, currency)?.minor(),
        (None, None) | (Some(_), Some(_)) => {
            let why = format!("the leg of account {account} needs either a debit or a credit");
            return Err(Rejection::InvalidPosting(why).into());
        }
    };
    Ok(PostingLeg { account, category, change })
}

fn open_to_entries(id: &str) -> Result<AccountId, Refusal> {
    let closed = |why: &str| {
        let detail = format!("an entry cannot touch account {}: {why}", input::quoted(id));
        Err(Refusal::by_rule("reserved_account", detail))
    };
    let account = AccountId::from(id.to_owned());
    let Some(name) = account.system_name() else {
        return closed("it is not a system: account");
    };
    // Accounts are found whatever their case, so another spelling would hide the real one.
    if !name.bytes().all(|byte| byte.is_ascii_lowercase() || byte.is_ascii_digit() || byte == b'_')
    {
        return closed("its name may hold only a to z, digits and _");
    }
    if TIED_TO_MERCHANTS.contains(&name) {
        return closed("merchants' records add up to it");
    }
    AccountId::internal("account", id)
}
