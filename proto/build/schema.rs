//! Writes the tables of src/schema.rs as Rust source.

use std::{error::Error, fmt::Write};

use prost_reflect::{FieldDescriptor, FileDescriptor, Kind, MessageDescriptor};

use crate::options;

type Source = Result<String, Box<dyn Error>>;

pub fn tables(messages: &[MessageDescriptor]) -> Source {
    messages.iter().map(message_table).collect()
}

fn message_table(message: &MessageDescriptor) -> Source {
    let name = message.name();
    let comment = comment(&message.parent_file(), message.path());
    let (table, rust_type) = (table_name(message), rust_type(message));
    let mut source = format!(
        "pub(crate) static {table}: Message = \
         Message {{ name: {name:?}, comment: {comment:?}, fields: &[\n"
    );
    // In the order of the file, which `fields()` does not keep.
    for declared in &message.descriptor_proto().field {
        let field = message.get_field_by_name(declared.name()).ok_or("a field is missing")?;
        source += &field_row(&field)?;
    }
    writeln!(source, "] }};")?;
    writeln!(source, "impl Described for {rust_type} {{")?;
    writeln!(source, "    fn schema() -> &'static Message {{ &{table} }}\n}}")?;
    Ok(source)
}

fn field_row(field: &FieldDescriptor) -> Source {
    let (name, number, declared) = (field.name(), field.number(), field.options());
    let (value_type, cardinality) = (value_type(field)?, cardinality(field));
    let comment = comment(&field.parent_file(), field.path());
    let kind = camel_case(&options::variant(&declared, "kind").unwrap_or("PLAIN".into()));
    let words = options::text(&declared, "words").unwrap_or_default();
    let words: Vec<_> = words.split_whitespace().collect();
    let example = options::text(&declared, "example");
    let min = options::get(&declared, "min").and_then(|value| value.as_i64());
    let max = options::get(&declared, "max").and_then(|value| value.as_i64());
    let max_length = options::get(&declared, "max_length").and_then(|value| value.as_u32());
    let clearable = options::is_set(&declared, "clearable");
    let inline = options::is_set(&declared, "inline");
    let required = cardinality == "Single" || options::is_set(&declared, "required");
    Ok(format!(
        "    Field {{ name: {name:?}, number: {number}, comment: {comment:?}, \
         value_type: Type::{value_type}, cardinality: Cardinality::{cardinality}, \
         kind: Kind::{kind}, words: &{words:?}, example: {example:?}, min: {min:?}, max: {max:?}, \
         max_length: {max_length:?}, clearable: {clearable}, inline: {inline}, \
         required: {required} }},\n"
    ))
}

fn value_type(field: &FieldDescriptor) -> Source {
    Ok(match field.kind() {
        Kind::String => "Text".to_owned(),
        Kind::Bool => "Bool".to_owned(),
        Kind::Int32 => "Int32".to_owned(),
        Kind::Int64 => "Int64".to_owned(),
        Kind::Uint32 => "Uint32".to_owned(),
        Kind::Uint64 => "Uint64".to_owned(),
        Kind::Message(entry) if field.is_map() => value_type(&entry.map_entry_value_field())?,
        Kind::Message(message) => format!("Message(&{})", table_name(&message)),
        other => return Err(format!("{}: {other:?} has no JSON form", field.full_name()).into()),
    })
}

fn cardinality(field: &FieldDescriptor) -> &'static str {
    if field.is_map() {
        "Map"
    } else if field.is_list() {
        "Repeated"
    } else if field.supports_presence() {
        "Optional"
    } else {
        "Single"
    }
}

/// The comment above what `path` leads to, on one line.
fn comment(file: &FileDescriptor, path: &[i32]) -> String {
    let source_info = file.file_descriptor_proto().source_code_info.as_ref();
    let location = source_info.and_then(|info| info.location.iter().find(|it| it.path == path));
    let comment = location.map_or("", |location| location.leading_comments());
    comment.split_whitespace().collect::<Vec<_>>().join(" ")
}

pub fn table_name(message: &MessageDescriptor) -> String {
    message.full_name().replace('.', "_").to_uppercase()
}

pub fn rust_type(message: &MessageDescriptor) -> String {
    format!("crate::{}", message.full_name().replace('.', "::"))
}

/// `DATE_OR_TIME` as `DateOrTime`.
fn camel_case(name: &str) -> String {
    name.split('_').map(|word| word[..1].to_owned() + &word[1..].to_lowercase()).collect()
}
