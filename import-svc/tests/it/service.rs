//! A real import-svc, with nothing behind it where disbursement-svc would be.

use futures::TryStreamExt;
use jiff::Timestamp;
use platform::{grpc::Upstream, identity::Role};
use proto::{
    common::{Chunk, Empty, RecordId},
    imports::{
        ForecastRequest, Import, ImportPageRequest, RowProblem, UploadRequest,
        collections_client::CollectionsClient, imports_client::ImportsClient, upload_request::Part,
    },
};
use sha2::{Digest, Sha256};
use testkit::{Database, ServiceProcess, eventually};
use tonic::{Response, Status, Streaming};

use crate::reader::options;

pub const COLLECTIONS_HEADER: &str = "ReceivedUTC,MerchantId,MerchantName,MerchantPubKey,PayerId,\
     PayerPubKey,DebitPermissionId,DueUTC,DueEpoc,Currency,Amount,SHA256\n";

#[derive(Clone, Copy)]
pub struct Instruction<'a> {
    pub received: &'a str,
    /// Id, name and key.
    pub merchant: [&'a str; 3],
    /// Id and key.
    pub payer: [&'a str; 2],
    pub permission: u32,
    pub due: &'a str,
    pub currency: &'a str,
    pub amount: &'a str,
}

impl<'a> Instruction<'a> {
    pub fn due(due: &'a str) -> Self {
        Self {
            received: "2023-01-15T09:30:00Z",
            merchant: ["7", "Harbour Water", "harbourkey"],
            payer: ["501", "payerkey"],
            permission: 1,
            due,
            currency: "GBP",
            amount: "10.00",
        }
    }

    pub fn line(self) -> String {
        let Self { received, merchant, payer, permission, due, currency, amount } = self;
        let epoch = due.parse::<Timestamp>().unwrap().as_second();
        let hash =
            Sha256::digest(format!("{}{}{permission}{epoch}{amount}", merchant[2], payer[1]));
        let (merchant, payer, hash) = (merchant.join(","), payer.join(","), hex::encode(hash));
        format!(
            "{received},{merchant},{payer},{permission},{due},{epoch},{currency},{amount},{hash}\n"
        )
    }
}

pub fn collections(lines: impl IntoIterator<Item = String>) -> String {
    std::iter::once(COLLECTIONS_HEADER.to_owned()).chain(lines).collect()
}

pub fn id(import: &Import) -> RecordId {
    RecordId { id: import.id.clone() }
}

/// Rows, accepted, duplicates and rejected.
#[track_caller]
pub fn counts(import: &Import) -> [u64; 4] {
    assert_eq!(import.status, "completed", "{import:?}");
    [import.rows, import.accepted, import.duplicates, import.rejected]
}

pub fn parts(query: &str, file: &[u8]) -> Vec<UploadRequest> {
    let data = file.chunks(1 << 20).map(|chunk| Part::Data(chunk.to_vec().into()));
    let parts =
        [Part::Options(options(query))].into_iter().chain(data).chain([Part::End(Empty {})]);
    parts.map(|part| UploadRequest { part: Some(part) }).collect()
}

pub async fn downloaded(answer: Result<Response<Streaming<Chunk>>, Status>) -> Vec<u8> {
    answer.unwrap().into_inner().map_ok(|chunk| chunk.data.to_vec()).try_concat().await.unwrap()
}

pub struct Importer {
    pub process: ServiceProcess,
}

impl Importer {
    pub async fn start(database: &Database, batch_size: &str) -> Self {
        // A listener that is never served keeps the address from any other test.
        let nobody = Box::leak(Box::new(std::net::TcpListener::bind("127.0.0.1:0").unwrap()));
        let address = nobody.local_addr().unwrap().to_string();
        let env =
            [("REMIT_DISBURSEMENT_ADDRESS", &*address), ("REMIT_IMPORT_BATCH_SIZE", batch_size)];
        let program = [env!("CARGO_BIN_EXE_import-svc")];
        Self { process: ServiceProcess::start(&program, database, &env).await }
    }

    pub fn client(&self) -> ImportsClient<Upstream> {
        ImportsClient::new(self.process.as_caller(Role::Operator, "back-office"))
    }

    pub async fn upload(&self, query: &str, file: impl AsRef<[u8]>) -> Result<Import, Status> {
        let parts = tokio_stream::iter(parts(query, file.as_ref()));
        self.client().upload(parts).await.map(Response::into_inner)
    }

    pub async fn ended(&self, import: &Import) -> Import {
        eventually("the import to end", async || {
            let import = self.client().await_import(id(import)).await.unwrap().into_inner();
            (import.status != "running").then_some(import)
        })
        .await
    }

    pub async fn import(&self, query: &str, file: impl AsRef<[u8]>) -> Import {
        self.ended(&self.upload(query, file).await.unwrap()).await
    }

    pub async fn errors(&self, import: &Import, limit: u32) -> Vec<RowProblem> {
        let (mut errors, mut cursor) = (Vec::new(), None);
        loop {
            let request = ImportPageRequest { id: import.id.clone(), limit: Some(limit), cursor };
            let page = self.client().list_errors(request).await.unwrap().into_inner();
            errors.extend(page.data);
            cursor = page.next_cursor;
            if cursor.is_none() {
                return errors;
            }
        }
    }

    pub async fn try_forecast(&self, request: ForecastRequest) -> Result<Vec<String>, Status> {
        let mut client = CollectionsClient::new(self.process.as_caller(Role::Operator, "finance"));
        let rows = client.get_forecast(request).await?.into_inner().data.into_iter();
        Ok(rows
            .map(|r| format!("{} {} {} {} x{}", r.day, r.merchant, r.amount, r.currency, r.count))
            .collect())
    }

    pub async fn forecast(&self) -> Vec<String> {
        self.try_forecast(ForecastRequest::default()).await.unwrap()
    }
}
