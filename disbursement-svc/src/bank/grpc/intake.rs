//! The gRPC service by which import-svc hands over a file from the bank.

use std::io::{Seek, Write};

use bank_formats::{Contents, Unreadable};
use encoding_rs::Encoding;
use platform::{
    Error, Result,
    error::Refusal,
    identity::{Caller, IMPORT_SVC},
    input,
};
use proto::disbursement::{
    BankIntakeHeader, BankIntakeRequest, BankIntakeResponse, bank_intake_request::Part,
    bank_intake_server::BankIntake,
};
use tokio::{
    sync::Semaphore,
    task::{block_in_place, spawn_blocking},
};
use tonic::{Request, Response, Streaming};
use tracing::Instrument;

use crate::{
    access::Reply,
    bank::{
        Bank,
        intake::{self, Import},
    },
};

const MAX_IMPORT_ID_CHARS: usize = 100;

/// A file's entries are held in memory, and files are stored one at a time in any case.
static TURN: Semaphore = Semaphore::const_new(1);

#[tonic::async_trait]
impl BankIntake for Bank {
    async fn take_bank_file(
        &self,
        request: Request<Streaming<BankIntakeRequest>>,
    ) -> Reply<BankIntakeResponse> {
        Caller::require_service(&request, IMPORT_SVC)?;
        Ok(Response::new(take(self.clone(), request.into_inner()).await?))
    }
}

async fn take(bank: Bank, mut parts: Streaming<BankIntakeRequest>) -> Result<BankIntakeResponse> {
    let Part::Header(BankIntakeHeader { import: Some(header), encoding }) =
        next(&mut parts).await?
    else {
        return Err(malformed("the first message is not the header"));
    };
    let import = Import {
        id: input::id("import_id", &header.import_id, MAX_IMPORT_ID_CHARS)?.to_owned(),
        actor: Caller::new(header.actor_key_id, header.actor_role.parse()?, header.actor),
        dry_run: header.dry_run,
    };
    let encoding = encoding.and_then(|label| Encoding::for_label(label.as_bytes()));
    let mut file = tempfile::tempfile()?;
    while let Part::Data(data) = next(&mut parts).await? {
        block_in_place(|| file.write_all(&data))?;
    }
    file.rewind()?;

    let turn = TURN.acquire().await.map_err(Error::internal)?;
    // A caller that dies now will send the file again, and then finds it stored.
    let storing = async move {
        let _turn = turn;
        let contents: Contents =
            spawn_blocking(move || bank_formats::read(file, encoding)).await?.map_err(refusal)?;
        intake::take(&bank, &import, contents).await
    };
    tokio::spawn(storing.in_current_span()).await?
}

async fn next(parts: &mut Streaming<BankIntakeRequest>) -> Result<Part> {
    let part = parts.message().await?.and_then(|request| request.part);
    part.ok_or_else(|| malformed("the file stopped before its end"))
}

fn malformed(detail: &str) -> Error {
    Refusal::invalid("malformed_intake", detail).into()
}

fn refusal(unreadable: Unreadable) -> Refusal {
    let (code, detail) = (unreadable.code(), unreadable.to_string());
    match unreadable {
        Unreadable::TooLarge { .. } => Refusal::too_large(code, detail),
        _ => Refusal::by_rule(code, detail),
    }
}
