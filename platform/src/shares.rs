//! A limited thing, divided so that no one owner can take it all.
//!
//! An owner gets more only while it holds less than some multiple of what is still free. So one
//! that is alone may use most of it, and one that holds nothing is served as long as any is left.

use std::{
    collections::{HashMap, VecDeque},
    hash::Hash,
    sync::Arc,
};

use parking_lot::Mutex;
use tokio::sync::oneshot;

use crate::{Error, Result};

/// How much an owner may hold that has no competitor.
#[derive(Debug, Clone, Copy)]
pub enum AtMost {
    Half = 1,
    FourFifths = 4,
}

#[derive(Clone)]
pub struct Shares<Owner: Clone + Eq + Hash>(Arc<Mutex<State<Owner>>>);

/// Given back when it is dropped.
pub struct Share<Owner: Clone + Eq + Hash> {
    shares: Shares<Owner>,
    owner: Owner,
    count: usize,
}

struct State<Owner: Clone + Eq + Hash> {
    free: usize,
    at_most: AtMost,
    held: HashMap<Owner, usize>,
    waiting: VecDeque<Waiter<Owner>>,
}

struct Waiter<Owner: Clone + Eq + Hash> {
    owner: Owner,
    count: usize,
    reply: oneshot::Sender<Share<Owner>>,
}

impl<Owner: Clone + Eq + Hash> Shares<Owner> {
    pub fn new(total: usize, at_most: AtMost) -> Self {
        let state = State { free: total, at_most, held: HashMap::new(), waiting: VecDeque::new() };
        Self(Arc::new(Mutex::new(state)))
    }

    pub fn try_take(&self, owner: Owner) -> Option<Share<Owner>> {
        let is_granted = self.0.lock().grant(&owner, 1);
        is_granted.then(|| Share { shares: self.clone(), owner, count: 1 })
    }

    /// Waits for its turn. Nobody waits behind an owner that has its share already.
    pub async fn take(&self, owner: Owner, count: usize) -> Result<Share<Owner>> {
        let granted = {
            let mut state = self.0.lock();
            if state.grant(&owner, count) {
                return Ok(Share { shares: self.clone(), owner, count });
            }
            let (reply, granted) = oneshot::channel();
            state.waiting.retain(|waiter| !waiter.reply.is_closed());
            state.waiting.push_back(Waiter { owner, count, reply });
            granted
        };
        granted.await.map_err(Error::internal)
    }
}

impl<Owner: Clone + Eq + Hash> State<Owner> {
    fn grant(&mut self, owner: &Owner, count: usize) -> bool {
        let held = self.held.get(owner).copied().unwrap_or(0);
        if count > self.free || held >= self.free * self.at_most as usize {
            return false;
        }
        self.free -= count;
        match self.held.get_mut(owner) {
            Some(held) => *held += count,
            None => drop(self.held.insert(owner.clone(), count)),
        }
        true
    }

    /// Gives the waiters whose turn has come with that.
    fn give_back(&mut self, owner: &Owner, count: usize) -> Vec<Waiter<Owner>> {
        self.free += count;
        match self.held.get_mut(owner) {
            Some(held) if *held > count => *held -= count,
            _ => drop(self.held.remove(owner)),
        }
        let mut granted = Vec::new();
        for waiter in std::mem::take(&mut self.waiting) {
            if waiter.reply.is_closed() {
                continue;
            }
            if self.grant(&waiter.owner, waiter.count) {
                granted.push(waiter);
            } else {
                self.waiting.push_back(waiter);
            }
        }
        granted
    }
}

impl<Owner: Clone + Eq + Hash> Drop for Share<Owner> {
    fn drop(&mut self) {
        let granted = self.shares.0.lock().give_back(&self.owner, self.count);
        // Outside the lock, since the share of a waiter that has just left is dropped here.
        for Waiter { owner, count, reply } in granted {
            let _ = reply.send(Share { shares: self.shares.clone(), owner, count });
        }
    }
}
