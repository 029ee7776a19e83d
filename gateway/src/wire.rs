//! Protobuf for any message, going by its table in `proto::schema` and not by its Rust type.

use anyhow::{Context, bail};
use prost::encoding::{WireType, decode_key, decode_varint, encode_key, encode_varint};
use proto::schema::{Cardinality, Field, Kind, Message, Type};
use serde_json::{Map, Value};

use crate::Problem;

/// The field numbers of a map's entry.
pub const MAP_KEY: u32 = 1;
pub const MAP_VALUE: u32 = 2;

/// Adds a whole number or a flag. Where a single field is written twice, the last one counts.
pub fn put_number(message: &mut Vec<u8>, field_number: u32, value: u64) {
    encode_key(field_number, WireType::Varint, message);
    encode_varint(value, message);
}

/// Adds text, or an encoded message.
pub fn put_bytes(message: &mut Vec<u8>, field_number: u32, value: &[u8]) {
    encode_key(field_number, WireType::LengthDelimited, message);
    encode_varint(value.len() as u64, message);
    message.extend_from_slice(value);
}

/// The message as the API answers with it: every field, in the order of the .proto file.
pub fn to_json(schema: &Message, message: &[u8]) -> Result<Value, Problem> {
    read_message(schema, message).map_err(Problem::internal)
}

enum Payload<'a> {
    Number(u64),
    Bytes(&'a [u8]),
}

fn read_message(schema: &Message, mut message: &[u8]) -> anyhow::Result<Value> {
    let mut values: Vec<Value> = schema.fields.iter().map(when_absent).collect();
    while !message.is_empty() {
        let (number, payload) = next_field(&mut message)?;
        // A newer service may send a field that this gateway does not know.
        if let Some(index) = schema.fields.iter().position(|field| field.number == number) {
            read_field(schema.fields[index].value_type, payload, &mut values[index])?;
        }
    }
    let mut object = Map::with_capacity(values.len());
    for (field, value) in schema.fields.iter().zip(values) {
        match value {
            Value::Object(members) if field.inline => object.extend(members),
            Value::String(text) if field.kind == Kind::Json => {
                object.insert(field.name.to_owned(), serde_json::from_str(&text)?);
            }
            value => drop(object.insert(field.name.to_owned(), value)),
        }
    }
    Ok(object.into())
}

fn next_field<'a>(message: &mut &'a [u8]) -> anyhow::Result<(u32, Payload<'a>)> {
    let (number, wire_type) = decode_key(message)?;
    let length = match wire_type {
        WireType::Varint => return Ok((number, Payload::Number(decode_varint(message)?))),
        WireType::LengthDelimited => decode_varint(message)?.try_into()?,
        WireType::ThirtyTwoBit => 4,
        WireType::SixtyFourBit => 8,
        WireType::StartGroup | WireType::EndGroup => bail!("field {number} is a group"),
    };
    let bytes = message.split_off(..length).context("a message is cut short")?;
    Ok((number, Payload::Bytes(bytes)))
}

fn read_field(value_type: Type, payload: Payload, slot: &mut Value) -> anyhow::Result<()> {
    let is_number = !matches!(value_type, Type::Text | Type::Message(_));
    match (slot, payload) {
        (Value::Array(items), Payload::Bytes(mut packed)) if is_number => {
            while !packed.is_empty() {
                items.push(read_value(value_type, Payload::Number(decode_varint(&mut packed)?))?);
            }
        }
        (Value::Array(items), payload) => items.push(read_value(value_type, payload)?),
        (Value::Object(entries), Payload::Bytes(mut entry)) => {
            let mut key = String::new();
            let mut value = zero(value_type);
            while !entry.is_empty() {
                match next_field(&mut entry)? {
                    (MAP_KEY, Payload::Bytes(text)) => key = str::from_utf8(text)?.to_owned(),
                    (_, payload) => value = read_value(value_type, payload)?,
                }
            }
            entries.insert(key, value);
        }
        (slot, payload) => *slot = read_value(value_type, payload)?,
    }
    Ok(())
}

fn read_value(value_type: Type, payload: Payload) -> anyhow::Result<Value> {
    Ok(match (value_type, payload) {
        (Type::Text, Payload::Bytes(text)) => str::from_utf8(text)?.into(),
        (Type::Message(schema), Payload::Bytes(message)) => read_message(schema, message)?,
        (Type::Bool, Payload::Number(number)) => (number != 0).into(),
        (Type::Int32 | Type::Int64, Payload::Number(number)) => number.cast_signed().into(),
        (Type::Uint32 | Type::Uint64, Payload::Number(number)) => number.into(),
        _ => bail!("a field is not of the type that its .proto file gives"),
    })
}

fn when_absent(field: &Field) -> Value {
    match field.cardinality {
        Cardinality::Single => zero(field.value_type),
        Cardinality::Optional => Value::Null,
        Cardinality::Repeated => Value::Array(Vec::new()),
        Cardinality::Map => Value::Object(Map::new()),
    }
}

/// What protobuf leaves out.
fn zero(value_type: Type) -> Value {
    match value_type {
        Type::Text => "".into(),
        Type::Bool => false.into(),
        Type::Int32 | Type::Int64 | Type::Uint32 | Type::Uint64 => 0.into(),
        Type::Message(_) => Value::Null,
    }
}
