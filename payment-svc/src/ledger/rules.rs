//! Decides a group of instructions, one after another, against balances held in memory.

use foldhash::{HashMap, HashSet};
use jiff::{SignedDuration, Timestamp};
use money::Currency;
use uuid::Uuid;

use super::{Instruction, Kind, Leg};
use crate::{account::AccountId, rejection::Rejection};

pub const TICK: SignedDuration = SignedDuration::from_micros(1);

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Balance {
    pub number: i64,
    pub id: AccountId,
    pub currency: Currency,
    pub minor: i64,
    pub last_entry_at: Option<Timestamp>,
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

#[derive(Debug, Clone, Copy)]
pub struct Entry {
    pub account: i64,
    pub at: Timestamp,
    pub change: i64,
    pub balance_after: i64,
    pub transaction_id: Uuid,
    pub of_posting: bool,
}

/// The part of the ledger that a group can touch, and what the group adds to it.
#[derive(Debug, Default)]
pub struct Books<'a> {
    /// In order of id, each with whether it has changed.
    balances: Vec<(Balance, bool)>,
    pub first_uses: HashMap<Uuid, FirstUse>,
    /// Quotes that are paid and transactions that are reversed.
    pub settled: HashSet<Uuid>,
    pub transactions: Vec<(&'a Instruction, Timestamp)>,
    pub entries: Vec<Entry>,
    pub unfunded: Vec<&'a Instruction>,
}

impl<'a> Books<'a> {
    pub fn new(mut balances: Vec<Balance>) -> Self {
        balances.sort_by(|a, b| a.id.cmp(&b.id));
        let balances = balances.into_iter().map(|balance| (balance, false)).collect();
        Self { balances, ..Self::default() }
    }

    pub fn changed_balances(&self) -> impl Iterator<Item = &Balance> {
        self.balances.iter().filter(|(_, changed)| *changed).map(|(balance, _)| balance)
    }

    pub fn has_account_for(&self, leg: &Leg) -> bool {
        self.position(leg).is_ok()
    }

    /// Books all of an instruction or none of it.
    pub fn decide(
        &mut self,
        instruction: &'a Instruction,
        now: Timestamp,
    ) -> Result<Booked, Rejection> {
        if let Some(first) = self.first_uses.get(&instruction.id) {
            return repeat(instruction, first);
        }
        self.check_still_open(instruction, now)?;
        let Instruction { id, fingerprint, .. } = *instruction;
        match self.new_balances(&instruction.legs()) {
            Ok(changes) => {
                let at = self.book(instruction, &changes, now);
                self.first_uses.insert(id, FirstUse { fingerprint, booked_at: Some(at) });
                Ok(Booked { at, replayed: false })
            }
            // A posting stays open: the one that funds it may only be late.
            Err(lack @ Rejection::InsufficientFunds { .. })
                if instruction.movement.kind != Kind::Posting =>
            {
                self.first_uses.insert(id, FirstUse { fingerprint, booked_at: None });
                self.unfunded.push(instruction);
                Err(lack)
            }
            Err(rejection) => Err(rejection),
        }
    }

    fn check_still_open(&self, instruction: &Instruction, now: Timestamp) -> Result<(), Rejection> {
        let movement = &instruction.movement;
        if movement.settles.is_some_and(|id| self.settled.contains(&id)) {
            return Err(match movement.kind {
                Kind::Reversal => Rejection::AlreadyReversed,
                _ => Rejection::QuoteUsed,
            });
        }
        match instruction.expires_at {
            Some(expires_at) if now >= expires_at => Err(Rejection::QuoteExpired(expires_at)),
            _ => Ok(()),
        }
    }

    fn new_balances(&self, legs: &[Leg]) -> Result<Vec<Change>, Rejection> {
        // Every account is found first, so that only a sound request is refused for good.
        let positions = legs.iter().map(|leg| self.position(leg));
        let positions: Vec<usize> = positions.collect::<Result<_, _>>()?;
        let change = |(leg, position): (&Leg, usize)| {
            let after = self.balances[position].0.minor.checked_add(leg.change);
            let after = after.ok_or_else(|| Rejection::BalanceOverflow(leg.account.clone()))?;
            if after < 0 && !leg.account.may_go_negative() {
                let (account, currency) = (leg.account.clone(), leg.currency);
                return Err(Rejection::InsufficientFunds {
                    account,
                    needed: -leg.change,
                    currency,
                    replayed: false,
                });
            }
            Ok(Change { position, by: leg.change, after })
        };
        legs.iter().zip(positions).map(change).collect()
    }

    fn position(&self, leg: &Leg) -> Result<usize, Rejection> {
        let first = self.balances.partition_point(|(balance, _)| balance.id < *leg.account);
        let mut rejection = None;
        for (position, (balance, _)) in self.balances.iter().enumerate().skip(first) {
            if balance.id != *leg.account {
                break;
            }
            if balance.currency == leg.currency {
                return Ok(position);
            }
            let (account, held) = (balance.id.clone(), balance.currency);
            rejection = Some(Rejection::CurrencyMismatch { account, held, stated: leg.currency });
        }
        Err(rejection.unwrap_or_else(|| Rejection::UnknownAccount(leg.account.clone().into())))
    }

    /// The time is later than every earlier entry of these accounts, even if a clock is behind.
    fn book(&mut self, instruction: &'a Instruction, by: &[Change], now: Timestamp) -> Timestamp {
        let earlier = by.iter().filter_map(|change| self.balances[change.position].0.last_entry_at);
        let latest = earlier.chain(self.transactions.last().map(|(_, at)| *at)).max();
        let at = latest.map_or(now, |latest| now.max(latest + TICK));
        for change in by {
            let (balance, changed) = &mut self.balances[change.position];
            (balance.minor, balance.last_entry_at, *changed) = (change.after, Some(at), true);
            self.entries.push(Entry {
                account: balance.number,
                at,
                change: change.by,
                balance_after: change.after,
                transaction_id: instruction.id,
                of_posting: instruction.movement.kind == Kind::Posting,
            });
        }
        self.settled.extend(instruction.movement.settles);
        self.transactions.push((instruction, at));
        at
    }
}

struct Change {
    position: usize,
    by: i64,
    after: i64,
}

/// The first answer again, if the content is the same.
fn repeat(instruction: &Instruction, first: &FirstUse) -> Result<Booked, Rejection> {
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
