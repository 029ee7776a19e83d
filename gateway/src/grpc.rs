//! The gateway's one gRPC client. It carries encoded messages, so a call costs no code of its own.

use bytes::{Buf, BufMut, Bytes};
use futures::{FutureExt, StreamExt, TryStreamExt, future::BoxFuture, stream::BoxStream};
use http::uri::PathAndQuery;
use platform::grpc::Upstream;
use prost::Message;
use proto::rpc::{Method, Rpc};
use tonic::{
    Request, Status,
    client::Grpc,
    codec::{Codec, DecodeBuf, Decoder, EncodeBuf, Encoder},
};

use crate::{Problem, streaming::Pieces};

/// Unpaged reports can outgrow gRPC's usual 4 MiB.
const MAX_ANSWER_BYTES: usize = 64 << 20;

pub type Pending<T> = BoxFuture<'static, Result<T, Problem>>;

pub async fn call<Input: Message, Output: Message + Default>(
    service: Upstream,
    rpc: Rpc<Input, Output>,
    request: Input,
) -> Result<Output, Problem> {
    decode(unary(service, rpc.method, request.encode_to_vec()).await?)
}

pub fn decode<T: Message + Default>(message: Bytes) -> Result<T, Problem> {
    T::decode(message).map_err(Problem::internal)
}

pub fn unary(service: Upstream, method: Method, request: Vec<u8>) -> Pending<Bytes> {
    upload(service, method, futures::stream::iter([request]).boxed())
}

/// On the wire, a single request is a stream of one.
pub fn upload(
    service: Upstream,
    method: Method,
    requests: BoxStream<'static, Vec<u8>>,
) -> Pending<Bytes> {
    let mut client = Grpc::new(service).max_decoding_message_size(MAX_ANSWER_BYTES);
    let path = PathAndQuery::from_static(method.path);
    async move {
        let answer = client.client_streaming(Request::new(requests), path, Verbatim).await?;
        Ok(answer.into_inner())
    }
    .boxed()
}

pub fn download(service: Upstream, method: Method, request: Vec<u8>) -> Pending<Pieces<Bytes>> {
    let mut client = Grpc::new(service).max_decoding_message_size(MAX_ANSWER_BYTES);
    let path = PathAndQuery::from_static(method.path);
    let requests = futures::stream::iter([request]).boxed();
    async move {
        let answers = client.streaming(Request::new(requests), path, Verbatim).await?;
        Ok(answers.into_inner().map_err(Problem::from).boxed())
    }
    .boxed()
}

/// A codec that leaves messages as they are.
struct Verbatim;

impl Codec for Verbatim {
    type Encode = Vec<u8>;
    type Decode = Bytes;
    type Encoder = Self;
    type Decoder = Self;

    fn encoder(&mut self) -> Self {
        Self
    }

    fn decoder(&mut self) -> Self {
        Self
    }
}

impl Encoder for Verbatim {
    type Item = Vec<u8>;
    type Error = Status;

    fn encode(&mut self, message: Vec<u8>, buffer: &mut EncodeBuf<'_>) -> Result<(), Status> {
        buffer.put_slice(&message);
        Ok(())
    }
}

impl Decoder for Verbatim {
    type Item = Bytes;
    type Error = Status;

    fn decode(&mut self, buffer: &mut DecodeBuf<'_>) -> Result<Option<Bytes>, Status> {
        Ok(Some(buffer.copy_to_bytes(buffer.remaining())))
    }
}
