//! Asks auth-svc who a key or token belongs to, and remembers the answer for a second.

pub mod header;
mod limits;

use std::{
    net::IpAddr,
    sync::Arc,
    time::{Duration, Instant},
};

use http::{HeaderValue, StatusCode};
use moka::{future::Cache, policy::EvictionPolicy};
use platform::grpc::Upstream;
use proto::{
    auth::{Credential, ProviderAnswer, Token},
    rpc::authentication,
};
use sha2::{Digest, Sha256};

use self::limits::{FailureLimit, RateLimit};
use crate::{
    Problem, Settings, grpc,
    problem::{self, within},
    session::Identity,
};

const REMEMBER_FOR: Duration = Duration::from_secs(1);
const MAX_REMEMBERED: u64 = 20_000;
const DEADLINE: Duration = Duration::from_secs(5);
/// Far longer than any key or token.
const MAX_CREDENTIAL_BYTES: usize = 4096;
/// From one address. After those, one a second.
const LINK_REQUESTS_AT_ONCE: u32 = 30;

/// The SHA-256 of a credential, so that no cache holds a secret.
type Fingerprint = [u8; 32];

pub(crate) struct Authenticator {
    auth: Upstream,
    answers: Cache<Fingerprint, Answer>,
    requests: RateLimit<String>,
    failures: FailureLimit,
    link_requests: RateLimit<IpAddr>,
}

#[derive(Clone)]
struct Answer {
    identity: Arc<Identity>,
    asked: Instant,
}

impl Answer {
    /// Its age counts from the question, so that a slow answer cannot keep a revoked key alive.
    fn holds_at(&self, time: Instant) -> bool {
        time < self.asked + REMEMBER_FOR
    }
}

impl Authenticator {
    pub fn new(auth: Upstream, settings: &Settings) -> Self {
        let answers = Cache::builder()
            .max_capacity(MAX_REMEMBERED)
            .eviction_policy(EvictionPolicy::lru())
            .time_to_live(REMEMBER_FOR)
            .build();
        let requests = RateLimit::new(settings.rate_limit, 1);
        let failures = FailureLimit::new(settings.auth_failure_limit);
        let link_requests = RateLimit::new(1, LINK_REQUESTS_AT_ONCE);
        Self { auth, answers, requests, failures, link_requests }
    }

    /// Identifies the sender of a request, and counts it against the key or against the address.
    pub async fn admit(&self, credential: &str, address: IpAddr) -> Result<Arc<Identity>, Problem> {
        let fingerprint = fingerprint(credential);
        let identity = match self.answers.get(&fingerprint).await {
            Some(answer) if answer.holds_at(Instant::now()) => answer.identity,
            // Boxed, so that the usual request does not carry this much larger future.
            _ => Box::pin(self.attempt(credential, fingerprint, address)).await?,
        };
        if !self.requests.admits(&identity.key_id) {
            let detail = format!("this key may make {} requests a second", self.requests.rate);
            return Err(Problem::new(StatusCode::TOO_MANY_REQUESTS, "rate_limited", detail));
        }
        Ok(identity)
    }

    /// Callers with the same credential share one question to auth-svc.
    pub async fn identify(&self, credential: &str) -> Result<Arc<Identity>, Problem> {
        let fingerprint = fingerprint(credential);
        let arrived = Instant::now();
        loop {
            let answer = self.answers.try_get_with(fingerprint, self.ask(credential)).await;
            let answer = answer.map_err(Arc::unwrap_or_clone)?;
            if answer.holds_at(arrived) {
                return Ok(answer.identity);
            }
            self.answers.invalidate(&fingerprint).await;
        }
    }

    /// Trades a provider's answer for a session. Each may cost a call to the provider, so wrong ones
    /// count against their address as wrong keys do.
    pub async fn finish_sign_in(
        &self,
        answer: ProviderAnswer,
        address: IpAddr,
    ) -> Result<Token, Problem> {
        let (code, rpc) = (answer.code.clone(), authentication::FINISH_PROVIDER_SIGN_IN);
        self.try_secret(&code, address, grpc::call(self.auth.clone(), rpc, answer)).await
    }

    /// Makes a call that judges a secret, under the limit for wrong keys.
    pub async fn try_secret<T>(
        &self,
        secret: &str,
        address: IpAddr,
        call: impl Future<Output = Result<T, Problem>>,
    ) -> Result<T, Problem> {
        let fingerprint = fingerprint(secret);
        self.failures.wait_for_turn(address, &fingerprint).await?;
        let outcome = within(problem::DEADLINE, call).await;
        if outcome.is_err() {
            self.failures.note_failure(address, &fingerprint)?;
        }
        outcome
    }

    pub fn admit_request_for_link(&self, address: IpAddr) -> Result<(), Problem> {
        if self.link_requests.admits(&address) {
            return Ok(());
        }
        let detail = "too many links were asked for from here; try again in a minute";
        Err(Problem::new(StatusCode::TOO_MANY_REQUESTS, "rate_limited", detail))
    }

    /// Ends a console session. Other replicas go on taking its token for up to a second.
    pub async fn sign_out(&self, token: &str) -> Result<(), Problem> {
        let credential = Credential { secret: token.to_owned() };
        let ending = grpc::call(self.auth.clone(), authentication::SIGN_OUT, credential);
        let ended = within(DEADLINE, ending).await;
        self.answers.invalidate(&fingerprint(token)).await;
        match ended {
            // It was of no use any more.
            Err(problem) if problem.status == StatusCode::UNAUTHORIZED => Ok(()),
            ended => ended.map(drop),
        }
    }

    async fn attempt(
        &self,
        credential: &str,
        fingerprint: Fingerprint,
        address: IpAddr,
    ) -> Result<Arc<Identity>, Problem> {
        self.failures.wait_for_turn(address, &fingerprint).await?;
        let outcome = self.identify(credential).await;
        match &outcome {
            Ok(_) => self.failures.note_success(fingerprint),
            Err(problem) if problem.status == StatusCode::UNAUTHORIZED => {
                self.failures.note_failure(address, &fingerprint)?;
            }
            Err(_) => {}
        }
        outcome
    }

    async fn ask(&self, credential: &str) -> Result<Answer, Problem> {
        if credential.len() > MAX_CREDENTIAL_BYTES {
            return Err(Problem::unauthenticated("that is too long to be a key or a token"));
        }
        let asked = Instant::now();
        let credential = Credential { secret: credential.to_owned() };
        let question = grpc::call(self.auth.clone(), authentication::AUTHENTICATE, credential);
        let found = within(DEADLINE, question).await?;
        let mut authorization =
            HeaderValue::try_from(format!("Bearer {}", found.pass)).map_err(Problem::internal)?;
        authorization.set_sensitive(true);
        let identity = Identity {
            key_id: found.key_id,
            // The role of a service does not parse.
            role: found.role.parse().or(Err(Problem::unauthenticated("that is not a key")))?,
            subject: found.subject,
            also_counts_as: found.also_counts_as,
            from_token: found.from_token,
            authorization,
        };
        Ok(Answer { identity: Arc::new(identity), asked })
    }
}

fn fingerprint(credential: &str) -> Fingerprint {
    Sha256::digest(credential).into()
}
