//! One value of a request, read as its field's type.
//!
//! JSON is kept as its own text until that type is known, so that an amount sent as a number
//! becomes a decimal string without passing through a float.

use std::borrow::Cow;

use money::Number;
use platform::input::quoted;
use proto::schema::{Field, Kind, Type};

use super::invalid_field;
use crate::Problem;

#[derive(Clone, Copy)]
pub(super) enum Given<'a> {
    Json(&'a str),
    /// From the path, the query or a header.
    Text(&'a str),
}

impl<'a> Given<'a> {
    pub fn written(self) -> &'a str {
        let (Self::Json(text) | Self::Text(text)) = self;
        text
    }

    pub fn is_null(self) -> bool {
        matches!(self, Self::Json("null"))
    }

    pub fn must_be(self, field: &Field, what: &str) -> Problem {
        invalid_field(format!("{} must be {what}, and is {}", field.name, quoted(self.written())))
    }

    pub fn text(self, field: &Field) -> Result<Cow<'a, str>, Problem> {
        let text: Cow<str> = match self {
            Self::Text(text) => text.into(),
            Self::Json(json) if json.starts_with('"') => serde_json::from_str::<String>(json)
                .map_err(|_| self.must_be(field, "valid Unicode"))?
                .into(),
            Self::Json(json) => self.number_as_text(field, json)?,
        };
        // Most likely a variable that was not set, which must not mean "any date" or "today".
        if text.is_empty() && field.kind == Kind::Date && !field.required && !field.clearable {
            return Err(invalid_field(format!("{} is empty", field.name)));
        }
        Ok(text)
    }

    fn number_as_text(self, field: &Field, json: &'a str) -> Result<Cow<'a, str>, Problem> {
        let is_number = json.starts_with(|first: char| first == '-' || first.is_ascii_digit());
        let has_exponent = json.contains(['e', 'E']);
        match field.kind {
            Kind::Amount | Kind::Rate if !is_number => {
                Err(self.must_be(field, "a decimal string or a number"))
            }
            Kind::Amount | Kind::Rate if has_exponent => match Number::from_json(json) {
                Ok(number) => Ok(number.to_string().into()),
                Err(error) => {
                    let detail = format!("{} {} {error}", field.name, quoted(json));
                    Err(Problem::invalid("invalid_amount", detail))
                }
            },
            Kind::Amount | Kind::Rate => Ok(json.into()),
            Kind::Id if is_number && !has_exponent && !json.contains('.') => Ok(json.into()),
            _ => Err(self.must_be(field, "a string")),
        }
    }

    pub fn flag(self, field: &Field) -> Result<bool, Problem> {
        match self {
            Self::Text(text) => boolean(field.name, text),
            Self::Json(json) => json.parse().map_err(|_| self.must_be(field, "true or false")),
        }
    }

    /// As protobuf writes it: a number below zero in two's complement.
    pub fn whole_number(self, field: &Field) -> Result<u64, Problem> {
        let text = self.written();
        let number = match field.value_type {
            Type::Int32 => text.parse::<i32>().map(|number| i64::from(number).cast_unsigned()),
            Type::Int64 => text.parse::<i64>().map(i64::cast_unsigned),
            Type::Uint32 => text.parse::<u32>().map(u64::from),
            _ => text.parse(),
        };
        number.map_err(|_| self.must_be(field, "a whole number in its range"))
    }
}

/// A boolean in a query.
pub(in crate::api) fn boolean(name: &str, text: &str) -> Result<bool, Problem> {
    match text.to_ascii_lowercase().as_str() {
        "true" | "1" => Ok(true),
        "false" | "0" => Ok(false),
        _ => Err(invalid_field(format!("{name} must be true or false, and is {}", quoted(text)))),
    }
}
