//! Reads a request's path, query and JSON body into one encoded message.

mod value;

use std::{borrow::Cow, fmt};

use platform::input::quoted;
use proto::schema::{Cardinality, Field, Message, Type};
use serde::{
    Deserialize, Deserializer,
    de::{MapAccess, Visitor},
};
use serde_json::value::RawValue;
pub(super) use value::boolean;

use self::value::Given;
use crate::{Problem, wire};

pub(super) const REQUEST_ID: &str = "request_id";
pub const MAX_ITEMS: usize = 1000;

/// The places that a request's fields come from.
#[derive(Default)]
pub struct Sources<'a> {
    /// What the path and the headers give. The body may repeat those, but not differ.
    pub bound: &'a [(&'static str, String)],
    pub query: &'a [(String, String)],
    pub json: &'a [u8],
    /// Whether a name that the message lacks is refused.
    pub strict: bool,
    /// A list of which an item that cannot be read is set aside, and does not refuse the request.
    pub items_fail_alone: Option<&'static str>,
}

#[derive(Default)]
pub struct Input {
    pub message: Vec<u8>,
    /// The place in its list of each item that was set aside, and why it was.
    pub unreadable_items: Vec<(usize, Problem)>,
    schema: Option<&'static Message>,
}

type Members<'a> = Vec<(Cow<'a, str>, Given<'a>)>;

impl Input {
    pub fn read(schema: &'static Message, sources: &Sources) -> Result<Self, Problem> {
        let mut reader = Reader { sources, unreadable_items: Vec::new() };
        let message = reader.message(schema, gather(schema, sources)?)?;
        Ok(Self { message, unreadable_items: reader.unreadable_items, schema: Some(schema) })
    }

    /// One field of the request, or null.
    pub(super) fn value(&self, name: &str) -> Result<serde_json::Value, Problem> {
        let Some(schema) = self.schema else { return Ok(serde_json::Value::Null) };
        Ok(wire::to_json(schema, &self.message)?[name].take())
    }
}

fn gather<'a>(schema: &Message, sources: &Sources<'a>) -> Result<Members<'a>, Problem> {
    let mut members = match sources.json.trim_ascii() {
        [] => Vec::new(),
        json => object(json.strip_prefix("\u{feff}".as_bytes()).unwrap_or(json))
            .map_err(|error| Problem::invalid("invalid_json", format!("the body: {error}")))?,
    };
    members.extend(sources.query.iter().map(|(name, value)| (name.into(), Given::Text(value))));
    for (name, bound) in sources.bound {
        let field = schema.field(name);
        let field = field.ok_or_else(|| Problem::internal(format!("no field is named {name}")))?;
        for (_, repeated) in members.extract_if(.., |(other, _)| other == name) {
            let repeated = if repeated.is_null() { "".into() } else { repeated.text(field)? };
            if !repeated.is_empty() && repeated != *bound {
                let place = if *name == REQUEST_ID { "Idempotency-Key" } else { "the path" };
                return Err(invalid_field(format!("{name} differs from {place}")));
            }
        }
        members.push(((*name).into(), Given::Text(bound)));
    }
    Ok(members)
}

struct Reader<'a> {
    sources: &'a Sources<'a>,
    unreadable_items: Vec<(usize, Problem)>,
}

impl Reader<'_> {
    fn message(&mut self, schema: &Message, members: Members) -> Result<Vec<u8>, Problem> {
        if self.sources.strict {
            refuse_unknown(schema, &members)?;
        }
        let mut message = Vec::with_capacity(128);
        let mut seen = Vec::with_capacity(schema.fields.len());
        for (name, given) in members {
            if let Some((field, key)) = map_entry(schema, &name, given) {
                seen.push(field.number);
                self.entry(field, key, given, &mut message)?;
                continue;
            }
            let Some(field) = schema.field(&name) else { continue };
            if !seen.contains(&field.number) {
                seen.push(field.number);
            } else if !is_one_item(field, given) {
                return Err(invalid_field(format!("{name} is given twice")));
            }
            self.field(field, given, &mut message)?;
        }
        match schema.fields.iter().find(|field| field.required && !seen.contains(&field.number)) {
            Some(field) => {
                Err(Problem::invalid("missing_value", format!("{} is missing", field.name)))
            }
            None => Ok(message),
        }
    }

    fn field(&mut self, field: &Field, given: Given, message: &mut Vec<u8>) -> Result<(), Problem> {
        if given.is_null() && !field.required {
            match field.value_type {
                _ if !field.clearable => {}
                Type::Text | Type::Message(_) => wire::put_bytes(message, field.number, &[]),
                _ => wire::put_number(message, field.number, 0),
            }
            return Ok(());
        }
        match field.cardinality {
            Cardinality::Repeated if !is_one_item(field, given) => self.list(field, given, message),
            Cardinality::Map => self.map(field, given, message),
            _ => self.value(field, field.number, given, message),
        }
    }

    fn list(&mut self, field: &Field, given: Given, message: &mut Vec<u8>) -> Result<(), Problem> {
        let items: Vec<&RawValue> =
            serde_json::from_str(given.written()).map_err(|_| given.must_be(field, "an array"))?;
        if items.len() > MAX_ITEMS {
            let detail = format!("{} may hold {MAX_ITEMS}, and holds {}", field.name, items.len());
            return Err(Problem::too_large(detail));
        }
        for (place, item) in items.into_iter().enumerate() {
            match self.value(field, field.number, Given::Json(item.get()), message) {
                Err(problem) if self.sources.items_fail_alone == Some(field.name) => {
                    self.unreadable_items.push((place, problem));
                }
                outcome => outcome?,
            }
        }
        Ok(())
    }

    fn map(&mut self, field: &Field, given: Given, message: &mut Vec<u8>) -> Result<(), Problem> {
        for (key, value) in members(field, given)? {
            self.entry(field, &key, value, message)?;
        }
        Ok(())
    }

    fn entry(
        &mut self,
        field: &Field,
        key: &str,
        given: Given,
        message: &mut Vec<u8>,
    ) -> Result<(), Problem> {
        let mut entry = Vec::new();
        wire::put_bytes(&mut entry, wire::MAP_KEY, key.as_bytes());
        self.value(field, wire::MAP_VALUE, given, &mut entry)?;
        wire::put_bytes(message, field.number, &entry);
        Ok(())
    }

    /// Writes one value of `field` under `number`, or nothing if it is refused.
    fn value(
        &mut self,
        field: &Field,
        number: u32,
        given: Given,
        message: &mut Vec<u8>,
    ) -> Result<(), Problem> {
        match field.value_type {
            Type::Text => wire::put_bytes(message, number, given.text(field)?.as_bytes()),
            Type::Bool => wire::put_number(message, number, given.flag(field)?.into()),
            Type::Int32 | Type::Int64 | Type::Uint32 | Type::Uint64 => {
                wire::put_number(message, number, given.whole_number(field)?);
            }
            Type::Message(schema) => {
                let inner = self.message(schema, members(field, given)?).map_err(|problem| {
                    Problem { detail: format!("in {}: {problem}", field.name), ..problem }
                })?;
                wire::put_bytes(message, number, &inner);
            }
        }
        Ok(())
    }
}

/// A query gives a list of text or numbers by repeating its name.
fn is_one_item(field: &Field, given: Given) -> bool {
    field.cardinality == Cardinality::Repeated
        && field.message().is_none()
        && matches!(given, Given::Text(_))
}

/// A query gives one entry of a map as `field.key=value`.
fn map_entry<'a>(
    schema: &Message,
    name: &'a str,
    given: Given,
) -> Option<(&'static Field, &'a str)> {
    let (field, key) = name.split_once('.').filter(|_| matches!(given, Given::Text(_)))?;
    let field = schema.field(field).filter(|field| field.cardinality == Cardinality::Map)?;
    Some((field, key))
}

fn refuse_unknown(schema: &Message, members: &Members) -> Result<(), Problem> {
    let is_known = |name: &str, given| {
        schema.field(name).is_some() || map_entry(schema, name, given).is_some()
    };
    let Some((name, _)) = members.iter().find(|(name, given)| !is_known(name, *given)) else {
        return Ok(());
    };
    let known: Vec<_> = schema.fields.iter().map(|field| field.name).collect();
    let known = if known.is_empty() { "none".to_owned() } else { known.join(", ") };
    let detail = format!("{} is not a field here; it takes {known}", quoted(name));
    Err(Problem::invalid("unknown_field", detail))
}

fn members<'a>(field: &Field, given: Given<'a>) -> Result<Members<'a>, Problem> {
    object(given.written().as_bytes()).map_err(|_| given.must_be(field, "an object"))
}

/// An object's members in order, with any that is repeated, so that it can be refused.
fn object(json: &[u8]) -> serde_json::Result<Members<'_>> {
    #[derive(Deserialize)]
    struct Name<'a>(#[serde(borrow)] Cow<'a, str>);
    struct InOrder;

    impl<'de> Visitor<'de> for InOrder {
        type Value = Members<'de>;

        fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
            f.write_str("a JSON object")
        }

        fn visit_map<A: MapAccess<'de>>(self, mut map: A) -> Result<Self::Value, A::Error> {
            let mut members = Vec::with_capacity(8);
            while let Some((Name(name), json)) = map.next_entry::<_, &RawValue>()? {
                members.push((name, Given::Json(json.get())));
            }
            Ok(members)
        }
    }

    let mut reader = serde_json::Deserializer::from_slice(json);
    let members = reader.deserialize_map(InOrder)?;
    reader.end().map(|()| members)
}

fn invalid_field(detail: String) -> Problem {
    Problem::invalid("invalid_field", detail)
}
