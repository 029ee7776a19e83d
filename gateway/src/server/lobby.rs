//! Where requests are until they have shown a key.
//!
//! They cannot be told apart, since one address may be a proxy for everyone. So when the lobby is
//! full, the request that has been in it longest is turned away. One that behaves is through in a
//! moment, and is served however many others dawdle.

use std::{collections::BTreeMap, pin::pin, sync::Arc, task::Poll};

use axum::{extract::Request, response::Response};
use futures::future::{Either, select};
use parking_lot::Mutex;
use tokio::sync::{SetOnce, oneshot};

use crate::{
    Problem, Session,
    places::{Place, overloaded},
};

const MIN_CAPACITY: usize = 1024;

pub(super) struct Lobby {
    capacity: usize,
    waiting: Mutex<Waiting>,
}

#[derive(Default)]
struct Waiting {
    arrivals: u64,
    /// Dropping a sender turns its request away.
    by_arrival: BTreeMap<u64, oneshot::Sender<()>>,
}

struct Seat<'a> {
    lobby: &'a Lobby,
    arrival: u64,
}

/// In the extensions of a request for a page.
#[derive(Clone, Default)]
struct SignedIn(Arc<SetOnce<Arc<Place>>>);

/// Takes a request for a page out of the lobby, since its session has a place.
pub(crate) fn signed_in(request: &Request, session: &Session) {
    if let Some(SignedIn(place)) = request.extensions().get::<SignedIn>() {
        // It fails only where the request is out already.
        let _ = place.set(session.place.clone());
    }
}

impl Lobby {
    pub fn new(max_in_flight: usize) -> Self {
        Self { capacity: max_in_flight.max(MIN_CAPACITY), waiting: Mutex::default() }
    }

    /// Work that is done at once, as the check of a remembered key is, takes no seat.
    pub async fn wait<T>(&self, mut work: impl Future<Output = T> + Unpin) -> Result<T, Problem> {
        if let Poll::Ready(done) = futures::poll!(&mut work) {
            return Ok(done);
        }
        let (_seat, turned_away) = self.enter();
        match select(work, turned_away).await {
            Either::Left((done, _)) => Ok(done),
            Either::Right(_) => Err(overloaded()),
        }
    }

    /// Serves a page, in the lobby until it calls `signed_in`. Also gives the place that it got.
    pub async fn until_signed_in<Page: Future<Output = Response>>(
        &self,
        mut request: Request,
        page: impl FnOnce(Request) -> Page,
    ) -> Result<(Response, Option<Arc<Place>>), Problem> {
        let signed_in = SignedIn::default();
        request.extensions_mut().insert(signed_in.clone());
        let page = pin!(page(request));
        let has_place = pin!(signed_in.0.wait());
        let response = match self.wait(select(page, has_place)).await? {
            Either::Left((response, _)) => response,
            Either::Right((_, page)) => page.await,
        };
        Ok((response, signed_in.0.get().cloned()))
    }

    fn enter(&self) -> (Seat<'_>, oneshot::Receiver<()>) {
        let (sender, turned_away) = oneshot::channel();
        let mut waiting = self.waiting.lock();
        if waiting.by_arrival.len() >= self.capacity {
            waiting.by_arrival.pop_first();
        }
        waiting.arrivals += 1;
        let arrival = waiting.arrivals;
        waiting.by_arrival.insert(arrival, sender);
        (Seat { lobby: self, arrival }, turned_away)
    }
}

impl Drop for Seat<'_> {
    fn drop(&mut self) {
        self.lobby.waiting.lock().by_arrival.remove(&self.arrival);
    }
}
