//! Reads the options that remit/options.proto declares.

use prost_reflect::{DynamicMessage, Value};

pub fn get(options: &DynamicMessage, name: &str) -> Option<Value> {
    let (_, value) = options.extensions().find(|(option, _)| option.name() == name)?;
    Some(value.clone())
}

pub fn is_set(options: &DynamicMessage, name: &str) -> bool {
    get(options, name) == Some(Value::Bool(true))
}

pub fn text(options: &DynamicMessage, name: &str) -> Option<String> {
    Some(get(options, name)?.as_str()?.to_owned())
}

/// The name of an enum option's value, such as `DATE_OR_TIME`.
pub fn variant(options: &DynamicMessage, name: &str) -> Option<String> {
    let (option, value) = options.extensions().find(|(option, _)| option.name() == name)?;
    let variant = option.kind().as_enum()?.get_value(value.as_enum_number()?)?;
    Some(variant.name().to_owned())
}
