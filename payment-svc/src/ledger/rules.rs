//! Decides a group of instructions, one after another, against balances held in memory.

use std::collections::BTreeSet;

use foldhash::HashMap;
use jiff::{Timestamp, civil::Date};
use uuid::Uuid;

use super::{
    Instruction, Kind, Leg,
    balance::{Balance, Funds, TICK},
    dating::ClosedThrough,
};
use crate::rejection::Rejection;

/// How the instructions of one call belong together.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Mode {
    /// Each succeeds or fails alone.
    Separate,
    /// All are booked, or none.
    Atomic,
}

/// The instructions of one call.
#[derive(Debug, Clone, Copy)]
pub struct Job<'a> {
    pub instructions: &'a [Instruction],
    pub mode: Mode,
}

/// The first use of a request id.
#[derive(Debug, Clone, Copy)]
pub struct FirstUse {
    pub fingerprint: Uuid,
    /// None if it was refused for lack of funds.
    pub booked_at: Option<Timestamp>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Booked {
    pub at: Timestamp,
    pub replayed: bool,
}

pub type Decision = Result<Booked, Rejection>;

#[derive(Debug, Clone, Copy)]
pub struct Entry {
    pub account: i64,
    pub at: Timestamp,
    pub change: i64,
    pub balance_after: i64,
    pub transaction_id: Uuid,
    pub of_posting: bool,
}

/// One category's part of an entry on a `system:` or `merchant:` account.
#[derive(Debug, Clone, Copy)]
pub struct InternalLeg<'a> {
    pub transaction_id: Uuid,
    pub account: i64,
    pub category: &'a str,
    pub change: i64,
    pub effective_date: Date,
}

/// The part of the ledger that a group can touch, and what the group adds to it.
#[derive(Debug, Default)]
pub struct Books<'a> {
    /// In order of id.
    pub balances: Vec<Balance>,
    pub first_uses: HashMap<Uuid, FirstUse>,
    /// Quotes, transactions and pending transfers, each with the kind of what settled it.
    pub settled: HashMap<Uuid, Kind>,
    /// Read only for a group with a posting or a journal entry, since no other states its day.
    pub closed: ClosedThrough,
    pub transactions: Vec<(&'a Instruction, Timestamp)>,
    pub entries: Vec<Entry>,
    pub internal_legs: Vec<InternalLeg<'a>>,
    pub unfunded: Vec<&'a Instruction>,
}

/// What a leg does to the balance at a position.
struct Change {
    position: usize,
    by: i64,
    after: Funds,
}

impl<'a> Books<'a> {
    pub fn new(mut balances: Vec<Balance>) -> Self {
        balances.sort_by(|a, b| a.id.cmp(&b.id));
        Self { balances, ..Self::default() }
    }

    pub fn has_account_for(&self, leg: &Leg) -> bool {
        self.position(leg).is_ok()
    }

    /// One decision for each instruction. Each of a failed atomic batch gets the batch's refusal.
    pub fn decide(&mut self, Job { instructions, mode }: Job<'a>, now: Timestamp) -> Vec<Decision> {
        if mode == Mode::Atomic
            && let Err(rejection) = self.rehearse(instructions, now)
        {
            return vec![Err(rejection); instructions.len()];
        }
        let decide_one = |instruction: &'a Instruction| {
            let decision = self.try_to_book(instruction, now);
            if is_final_refusal(instruction, &decision) {
                self.refuse_for_good(instruction);
            }
            decision
        };
        instructions.iter().map(decide_one).collect()
    }

    /// Books all of an instruction, or changes nothing.
    pub fn try_to_book(&mut self, instruction: &'a Instruction, now: Timestamp) -> Decision {
        if let Some(first) = self.first_uses.get(&instruction.id) {
            return repeat(instruction, first);
        }
        self.check_not_settled(instruction)?;
        check_quote_holds(instruction, now)?;
        let changes = self.changes(&instruction.legs())?;
        let at = self.next_time(&changes, now);
        self.split_by_category(instruction, at)?;
        self.book(instruction, &changes, at);
        Ok(Booked { at, replayed: false })
    }

    /// Books an atomic batch in a copy of what it touches, to learn whether all of it succeeds.
    fn rehearse(&self, batch: &'a [Instruction], now: Timestamp) -> Result<(), Rejection> {
        let mut copy = self.copy_for(batch);
        for (index, instruction) in batch.iter().enumerate() {
            copy.try_to_book(instruction, now).map_err(|cause| {
                Rejection::batch_failed(index, &instruction.movement.request_id, cause.into())
            })?;
        }
        Ok(())
    }

    fn copy_for(&self, batch: &[Instruction]) -> Self {
        let legs = batch.iter().flat_map(Instruction::legs);
        let positions: BTreeSet<usize> = legs.flat_map(|leg| self.positions_of(&leg)).collect();
        let mut copy = Self::new(positions.iter().map(|&at| self.balances[at].clone()).collect());
        for instruction in batch {
            copy.first_uses.extend(self.first_uses.get_key_value(&instruction.id));
            if let Some(id) = &instruction.movement.settles {
                copy.settled.extend(self.settled.get_key_value(id));
            }
        }
        copy
    }

    fn check_not_settled(&self, instruction: &Instruction) -> Result<(), Rejection> {
        match instruction.movement.settles.and_then(|id| self.settled.get(&id)) {
            Some(Kind::Conversion) => Err(Rejection::QuoteUsed),
            Some(Kind::Reversal) => Err(Rejection::AlreadyReversed),
            Some(Kind::Capture) => Err(Rejection::AlreadyCaptured),
            Some(Kind::Release) => Err(Rejection::AlreadyReleased),
            Some(Kind::Expiry) => Err(Rejection::AlreadyExpired),
            // These settle nothing.
            Some(Kind::Transfer | Kind::Deposit | Kind::Withdrawal | Kind::Pending) => Ok(()),
            Some(Kind::Posting | Kind::Journal) | None => Ok(()),
        }
    }

    fn changes(&self, legs: &[Leg]) -> Result<Vec<Change>, Rejection> {
        // Every account is found first, so that only a sound request is refused for good.
        let positions = legs.iter().map(|leg| self.position(leg));
        let positions: Vec<usize> = positions.collect::<Result<_, _>>()?;
        let change = |(leg, position): (&Leg, usize)| {
            Ok(Change { position, by: leg.change, after: self.balances[position].after(leg)? })
        };
        legs.iter().zip(positions).map(change).collect()
    }

    /// Where the leg's account is, in any currency. Only an internal account has several.
    fn positions_of(&self, leg: &Leg) -> std::ops::Range<usize> {
        let first = self.balances.partition_point(|balance| balance.id < *leg.account);
        let same = self.balances[first..].iter().take_while(|balance| balance.id == *leg.account);
        first..first + same.count()
    }

    fn position(&self, leg: &Leg) -> Result<usize, Rejection> {
        let mut other_currency = None;
        for position in self.positions_of(leg) {
            let currency = self.balances[position].currency;
            if currency == leg.currency {
                return Ok(position);
            }
            other_currency = Some(currency);
        }
        let account = leg.account.clone();
        Err(match other_currency {
            Some(held) => Rejection::CurrencyMismatch { account, held, stated: leg.currency },
            None => Rejection::UnknownAccount(account.into()),
        })
    }

    /// A time later than every earlier entry of these accounts, even if a clock is behind.
    fn next_time(&self, changes: &[Change], now: Timestamp) -> Timestamp {
        let earlier = changes.iter().filter_map(|change| change.after.last_entry_at);
        let latest = earlier.chain(self.transactions.last().map(|(_, at)| *at)).max();
        latest.map_or(now, |latest| now.max(latest + TICK))
    }

    fn split_by_category(
        &mut self,
        instruction: &'a Instruction,
        at: Timestamp,
    ) -> Result<(), Rejection> {
        let dated = |leg: Leg<'a>| {
            Ok(InternalLeg {
                transaction_id: instruction.id,
                account: self.balances[self.position(&leg)?].number,
                category: leg.category,
                change: leg.change,
                effective_date: self.closed.date(instruction, at),
            })
        };
        let legs = instruction.internal_legs().into_iter().map(dated);
        let legs = legs.collect::<Result<Vec<_>, Rejection>>()?;
        self.internal_legs.extend(legs);
        Ok(())
    }

    fn book(&mut self, instruction: &'a Instruction, changes: &[Change], at: Timestamp) {
        let Instruction { id, fingerprint, ref movement, .. } = *instruction;
        for change in changes {
            let balance = &mut self.balances[change.position];
            balance.funds = change.after;
            if change.by != 0 {
                balance.funds.last_entry_at = Some(at);
                self.entries.push(Entry {
                    account: balance.number,
                    at,
                    change: change.by,
                    balance_after: change.after.balance,
                    transaction_id: id,
                    of_posting: movement.kind.lists_its_legs(),
                });
            }
        }
        self.settled.extend(movement.settles.map(|settled| (settled, movement.kind)));
        self.first_uses.insert(id, FirstUse { fingerprint, booked_at: Some(at) });
        self.transactions.push((instruction, at));
    }

    fn refuse_for_good(&mut self, instruction: &'a Instruction) {
        let first_use = FirstUse { fingerprint: instruction.fingerprint, booked_at: None };
        self.first_uses.insert(instruction.id, first_use);
        self.unfunded.push(instruction);
    }
}

/// A lack of funds uses up a request id. A posting stays open: the one that funds it may be late.
fn is_final_refusal(instruction: &Instruction, decision: &Decision) -> bool {
    matches!(decision, Err(Rejection::InsufficientFunds { replayed: false, .. }))
        && instruction.movement.kind != Kind::Posting
}

fn check_quote_holds(instruction: &Instruction, now: Timestamp) -> Result<(), Rejection> {
    match instruction.quote_expires_at {
        Some(expires_at) if now >= expires_at => Err(Rejection::QuoteExpired(expires_at)),
        _ => Ok(()),
    }
}

/// The first answer again, if the content is the same.
fn repeat(instruction: &Instruction, first: &FirstUse) -> Decision {
    let movement = &instruction.movement;
    if first.fingerprint != instruction.fingerprint {
        return Err(Rejection::IdempotencyConflict(movement.request_id.clone()));
    }
    let at = first.booked_at.ok_or_else(|| Rejection::InsufficientFunds {
        account: movement.sender.clone(),
        needed: movement.amount,
        currency: movement.currency,
        replayed: true,
    })?;
    Ok(Booked { at, replayed: true })
}
