//! A constant for each gRPC call, in a module for each service: `rpc::merchants::GET_MERCHANT`.
//! With these, one client can make any call, and no call needs code of its own.

use std::marker::PhantomData;

use crate::schema::Message;

include!(concat!(env!("OUT_DIR"), "/rpc.rs"));

/// A call, with the types of its request and its answer.
pub struct Rpc<Input, Output> {
    pub method: Method,
    types: PhantomData<fn(Input) -> Output>,
}

/// Marks the side of a call that is a stream of messages.
pub struct Streamed<T>(PhantomData<T>);

#[derive(Debug, Clone, Copy)]
pub struct Method {
    /// Such as `/remit.payment.v1.Ledger/GetAccount`.
    pub path: &'static str,
    /// None where the message has no JSON form.
    pub input: Option<&'static Message>,
    pub output: Option<&'static Message>,
}

impl<Input, Output> Rpc<Input, Output> {
    const fn new(method: Method) -> Self {
        Self { method, types: PhantomData }
    }
}
