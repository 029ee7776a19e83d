//! Verify, digests and repairs, which span the four services. The API and the console share them.

use futures::future::try_join_all;
use jiff::Timestamp;
use platform::digest::{Digest, SERVICES, database_of};
use proto::{
    common::{
        AcceptRepairRequest, AcceptedRepair, AuditDigest, Check, Empty, SealReport,
        SealReportRequest,
    },
    disbursement::Verification,
    rpc::{books, seals},
};

use crate::{Problem, Session, grpc};

/// The books' own checks, then those of each service's seals, and then that of the digest.
pub(crate) async fn verify(
    session: &Session,
    digest: Option<&str>,
) -> Result<Verification, Problem> {
    let digest = digest.map(str::parse::<Digest>).transpose()?;
    let since = digest.as_ref().map_or([None; 4], |digest| digest.seals);
    let (books, reports) =
        tokio::join!(session.call(books::VERIFY, Empty {}), reports(session, since));
    let reports = reports?;
    let has_findings = reports.iter().flat_map(|report| &report.checks).any(|check| !check.ok);
    let mut verification = match books {
        // An edit can leave a row that cannot be read at all, and must be named all the same.
        Err(problem) if has_findings && problem.status.is_server_error() => unreadable(&problem),
        books => books?,
    };
    let of_digest = digest.map(|digest| digest.check(&reports));
    verification.checks.extend(reports.into_iter().flat_map(|report| report.checks));
    verification.checks.extend(of_digest);
    verification.ok = verification.checks.iter().all(|check| check.ok);
    Ok(verification)
}

fn unreadable(problem: &Problem) -> Verification {
    let detail = format!("the books could not be recomputed: {}", problem.detail);
    let check = Check { name: "books_can_be_read".to_owned(), ok: false, detail };
    Verification { checks: vec![check], ..Verification::default() }
}

async fn reports(session: &Session, since: [Option<i64>; 4]) -> Result<[SealReport; 4], Problem> {
    let calls = session.audited_services().into_iter().zip(since).map(|(service, since)| {
        grpc::call(service, seals::GET_SEAL_REPORT, SealReportRequest { since })
    });
    let mut reports = try_join_all(calls).await?.into_iter();
    Ok(std::array::from_fn(|_| reports.next().unwrap_or_default()))
}

pub(crate) async fn digest(session: &Session) -> Result<AuditDigest, Problem> {
    let created_at = Timestamp::now();
    let calls = (session.audited_services())
        .map(|service| grpc::call(service, seals::GET_CHAIN_HEAD, Empty {}));
    let mut heads = try_join_all(calls).await?.into_iter();
    Ok(Digest::of(&std::array::from_fn(|_| heads.next())).to_wire(created_at))
}

pub(crate) async fn accept_repair(
    session: &Session,
    request: AcceptRepairRequest,
) -> Result<AcceptedRepair, Problem> {
    let mut services = SERVICES.into_iter().zip(session.audited_services());
    let Some((_, service)) = services.find(|(name, _)| database_of(name) == request.database)
    else {
        let detail = "database must be auth, payment, disbursement or import";
        return Err(Problem::invalid("invalid_field", detail));
    };
    grpc::call(service, seals::ACCEPT_REPAIR, request).await
}
