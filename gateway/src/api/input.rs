//! Reads a request's path, query and JSON body into one message.
//!
//! JSON is kept as its own text until a field's type is known, so that an amount sent as a number
//! becomes a decimal string without passing through a float.

use std::{borrow::Cow, fmt, str::FromStr};

use money::Number;
use platform::input::quoted;
use serde::{
    Deserialize, Deserializer,
    de::{
        self, DeserializeOwned, IntoDeserializer, MapAccess, Visitor,
        value::{MapDeserializer, SeqDeserializer},
    },
    forward_to_deserialize_any,
};
use serde_json::value::RawValue;

use crate::Problem;

pub(super) const REQUEST_ID: &str = "request_id";
pub const MAX_ITEMS: usize = 1000;
/// As in a JSON merge patch. In any other optional field, null is the same as leaving it out.
const CLEARED_BY_NULL: [&str; 5] = ["email", "name", "iban", "bic", "hold_reason"];

/// What a text field takes beside a JSON string.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum AlsoTakes {
    Nothing,
    Integer,
    Number,
}

impl AlsoTakes {
    pub fn of(field: &str) -> Self {
        match field {
            "amount" | "minimum_monthly_fee" | "rate" | "rates" | "from" => Self::Number,
            "id" | "subject" => Self::Integer,
            _ if field.ends_with("_id") => Self::Integer,
            _ => Self::Nothing,
        }
    }
}

/// The named values of a request, or of an object in its body.
pub struct Fields<'a> {
    members: Vec<(Cow<'a, str>, Value<'a>)>,
    /// Whether a name that the message lacks is refused.
    strict: bool,
}

#[derive(Clone, Copy)]
enum Value<'a> {
    Json(&'a str),
    /// From the path, the query or a header.
    Text(&'a str),
}

impl<'a> Fields<'a> {
    /// `bound` holds what the path and headers give. The body may repeat those, but not differ.
    pub fn gather(
        bound: &'a [(&'static str, String)],
        query: &'a [(String, String)],
        json: &'a [u8],
        strict: bool,
    ) -> Result<Self, Problem> {
        let mut members = match json.trim_ascii() {
            [] => Vec::new(),
            json => object(json.strip_prefix("\u{feff}".as_bytes()).unwrap_or(json))
                .map_err(|error| Problem::invalid("invalid_json", format!("the body: {error}")))?,
        };
        members.extend(query.iter().map(|(name, value)| (name.into(), Value::Text(value))));
        for (field, given) in bound {
            for (_, value) in members.extract_if(.., |(name, _)| name == field) {
                let repeated = Option::<String>::deserialize(Field { name: field, value, strict })?;
                if repeated.is_some_and(|repeated| !repeated.is_empty() && repeated != *given) {
                    let place = if *field == REQUEST_ID { "Idempotency-Key" } else { "the path" };
                    return Err(Fault::new(format!("{field} differs from {place}")).into());
                }
            }
            members.push(((*field).into(), Value::Text(given)));
        }
        Ok(Self { members, strict })
    }

    pub fn read<Message: DeserializeOwned>(self) -> Result<Message, Problem> {
        Ok(Message::deserialize(self)?)
    }

    /// The values of a map are all called by the map's own name.
    fn visit<V: Visitor<'a>>(self, map: Option<&str>, visitor: V) -> Result<V::Value, Fault> {
        let strict = self.strict;
        let entries = self.members.iter().map(|(key, value)| {
            (key.as_ref(), Field { name: map.unwrap_or(key), value: *value, strict })
        });
        visitor.visit_map(MapDeserializer::new(entries))
    }

    fn refuse_unknown(&self, known: &[&str]) -> Result<(), Fault> {
        let mut names = self.members.iter().map(|(name, _)| name.as_ref());
        match names.find(|name| self.strict && !known.contains(name)) {
            None => Ok(()),
            Some(name) => {
                let known = if known.is_empty() { "none".to_owned() } else { known.join(", ") };
                let detail = format!("{} is not a field here; it takes {known}", quoted(name));
                Err(Fault(Problem::invalid("unknown_field", detail)))
            }
        }
    }
}

impl<'de> Deserializer<'de> for Fields<'de> {
    type Error = Fault;

    fn deserialize_any<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Fault> {
        self.visit(None, visitor)
    }

    fn deserialize_struct<V: Visitor<'de>>(
        self,
        _: &str,
        known: &[&str],
        visitor: V,
    ) -> Result<V::Value, Fault> {
        self.refuse_unknown(known)?;
        self.visit(None, visitor)
    }

    forward_to_deserialize_any! {
        bool i8 i16 i32 i64 u8 u16 u32 u64 f32 f64 char str string bytes byte_buf option unit
        unit_struct newtype_struct seq tuple tuple_struct map enum identifier ignored_any
    }
}

/// An object's members in order, with any that is repeated, for the message to refuse.
fn object(json: &[u8]) -> serde_json::Result<Vec<(Cow<'_, str>, Value<'_>)>> {
    #[derive(Deserialize)]
    struct Name<'a>(#[serde(borrow)] Cow<'a, str>);
    struct Members;

    impl<'de> Visitor<'de> for Members {
        type Value = Vec<(Cow<'de, str>, Value<'de>)>;

        fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
            f.write_str("a JSON object")
        }

        fn visit_map<A: MapAccess<'de>>(self, mut map: A) -> Result<Self::Value, A::Error> {
            let mut members = Vec::with_capacity(8);
            while let Some((Name(name), json)) = map.next_entry::<_, &RawValue>()? {
                members.push((name, Value::Json(json.get())));
            }
            Ok(members)
        }
    }

    let mut reader = serde_json::Deserializer::from_slice(json);
    let members = reader.deserialize_map(Members)?;
    reader.end().map(|()| members)
}

struct Field<'name, 'a> {
    name: &'name str,
    value: Value<'a>,
    strict: bool,
}

impl<'a> Field<'_, 'a> {
    fn written(&self) -> &'a str {
        let (Value::Json(text) | Value::Text(text)) = self.value;
        text
    }

    fn must_be(&self, what: &str) -> Fault {
        Fault::new(format!("{} must be {what}, and is {}", self.name, quoted(self.written())))
    }

    fn text(&self) -> Result<String, Fault> {
        let json = match self.value {
            Value::Text(text) => return Ok(text.to_owned()),
            Value::Json(json) if json.starts_with('"') => {
                return serde_json::from_str(json).map_err(|_| self.must_be("valid Unicode"));
            }
            Value::Json(json) => json,
        };
        let is_number = json.starts_with(|first: char| first == '-' || first.is_ascii_digit());
        match AlsoTakes::of(self.name) {
            AlsoTakes::Number if is_number && json.contains(['e', 'E']) => {
                Number::from_json(json).map(|number| number.to_string()).map_err(|error| {
                    let detail = format!("{} {} {error}", self.name, quoted(json));
                    Fault(Problem::invalid("invalid_amount", detail))
                })
            }
            AlsoTakes::Number if is_number => Ok(json.to_owned()),
            AlsoTakes::Number => Err(self.must_be("a decimal string or a number")),
            AlsoTakes::Integer if is_number && !json.contains(['.', 'e', 'E']) => Ok(json.into()),
            _ => Err(self.must_be("a string")),
        }
    }

    fn integer<N: FromStr>(&self) -> Result<N, Fault> {
        self.written().parse().map_err(|_| self.must_be("a whole number in its range"))
    }

    fn fields(&self) -> Result<Fields<'a>, Fault> {
        let members = object(self.written().as_bytes()).map_err(|_| self.must_be("an object"))?;
        Ok(Fields { members, strict: self.strict })
    }

    fn items(&self) -> Result<Vec<&'a RawValue>, Fault> {
        let items: Vec<_> =
            serde_json::from_str(self.written()).map_err(|_| self.must_be("an array"))?;
        if items.len() > MAX_ITEMS {
            let detail = format!("{} may hold {MAX_ITEMS}, and holds {}", self.name, items.len());
            return Err(Fault(Problem::too_large(detail)));
        }
        Ok(items)
    }
}

impl<'de> Deserializer<'de> for Field<'_, 'de> {
    type Error = Fault;

    fn deserialize_any<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Fault> {
        let text = self.text()?;
        // Most likely a variable that was not set, which must not mean "any date" or "today".
        if text.is_empty() && matches!(self.name, "from" | "to" | "execution_date") {
            return Err(Fault::new(format!("{} is empty", self.name)));
        }
        visitor.visit_string(text)
    }

    fn deserialize_bool<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Fault> {
        visitor.visit_bool(match self.value {
            Value::Text(text) => boolean(self.name, text)?,
            Value::Json(json) => json.parse().map_err(|_| self.must_be("true or false"))?,
        })
    }

    fn deserialize_u32<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Fault> {
        visitor.visit_u32(self.integer()?)
    }

    fn deserialize_i32<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Fault> {
        visitor.visit_i32(self.integer()?)
    }

    fn deserialize_option<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Fault> {
        match self.value {
            Value::Json("null") if CLEARED_BY_NULL.contains(&self.name) => {
                visitor.visit_some(Self { value: Value::Text(""), ..self })
            }
            Value::Json("null") => visitor.visit_none(),
            _ => visitor.visit_some(self),
        }
    }

    fn deserialize_seq<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Fault> {
        let item = |json: &'de RawValue| Field { value: Value::Json(json.get()), ..self };
        visitor.visit_seq(SeqDeserializer::new(self.items()?.into_iter().map(item)))
    }

    fn deserialize_map<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Fault> {
        self.fields()?.visit(Some(self.name), visitor)
    }

    fn deserialize_struct<V: Visitor<'de>>(
        self,
        name: &'static str,
        known: &'static [&'static str],
        visitor: V,
    ) -> Result<V::Value, Fault> {
        self.fields()?.deserialize_struct(name, known, visitor).map_err(|Fault(problem)| {
            Fault(Problem { detail: format!("in {}: {problem}", self.name), ..problem })
        })
    }

    fn deserialize_ignored_any<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Fault> {
        visitor.visit_unit()
    }

    forward_to_deserialize_any! {
        i8 i16 i64 u8 u16 u64 f32 f64 char str string bytes byte_buf unit unit_struct
        newtype_struct tuple tuple_struct enum identifier
    }
}

impl<'de> IntoDeserializer<'de, Fault> for Field<'_, 'de> {
    type Deserializer = Self;

    fn into_deserializer(self) -> Self {
        self
    }
}

/// A boolean in a query.
pub(super) fn boolean(name: &str, text: &str) -> Result<bool, Fault> {
    match text.to_ascii_lowercase().as_str() {
        "true" | "1" => Ok(true),
        "false" | "0" => Ok(false),
        _ => Err(Fault::new(format!("{name} must be true or false, and is {}", quoted(text)))),
    }
}

#[derive(Debug, thiserror::Error)]
#[error(transparent)]
pub struct Fault(Problem);

impl Fault {
    fn new(detail: String) -> Self {
        Self(Problem::invalid("invalid_field", detail))
    }
}

impl From<Fault> for Problem {
    fn from(fault: Fault) -> Self {
        fault.0
    }
}

impl de::Error for Fault {
    fn custom<T: fmt::Display>(detail: T) -> Self {
        Self::new(detail.to_string())
    }

    fn missing_field(field: &'static str) -> Self {
        Self(Problem::invalid("missing_value", format!("{field} is missing")))
    }

    fn duplicate_field(field: &'static str) -> Self {
        Self::new(format!("{field} is given twice"))
    }
}
