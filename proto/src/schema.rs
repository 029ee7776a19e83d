//! The public messages as tables, which the build makes from the .proto files.
//! remit/options.proto says what each of a field's options means.

include!(concat!(env!("OUT_DIR"), "/schema.rs"));

/// A message that has a JSON form.
pub trait Described {
    fn schema() -> &'static Message;

    /// The words that a field may hold.
    fn words(field: &str) -> Vec<&'static str> {
        Self::schema().field(field).map(|field| field.words.to_vec()).unwrap_or_default()
    }
}

#[derive(Debug)]
pub struct Message {
    pub name: &'static str,
    pub comment: &'static str,
    pub fields: &'static [Field],
}

#[derive(Debug, Clone, Copy)]
pub struct Field {
    pub name: &'static str,
    pub number: u32,
    pub comment: &'static str,
    /// For a list or a map, the type of each value.
    pub value_type: Type,
    pub cardinality: Cardinality,
    pub kind: Kind,
    pub words: &'static [&'static str],
    pub example: Option<&'static str>,
    pub min: Option<i64>,
    pub max: Option<i64>,
    pub max_length: Option<u32>,
    pub clearable: bool,
    pub inline: bool,
    /// A request must give it.
    pub required: bool,
}

#[derive(Debug, Clone, Copy)]
pub enum Type {
    Text,
    Bool,
    Int32,
    Int64,
    Uint32,
    Uint64,
    Message(&'static Message),
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Cardinality {
    Single,
    Optional,
    Repeated,
    /// From text to the field's type.
    Map,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Kind {
    Plain,
    Amount,
    Rate,
    Currency,
    Date,
    Time,
    DateOrTime,
    Month,
    Id,
    Ordinal,
    Json,
}

impl Message {
    pub fn field(&self, name: &str) -> Option<&'static Field> {
        self.fields.iter().find(|field| field.name == name)
    }

    /// The fields of an answer of the API, where those of an inline message stand in its place.
    pub fn json_fields(&self) -> Vec<&'static Field> {
        let mut fields = Vec::new();
        for field in self.fields {
            match field.message() {
                Some(message) if field.inline => fields.extend(message.json_fields()),
                _ => fields.push(field),
            }
        }
        fields
    }
}

impl Field {
    /// The message that the field holds, or holds a list of.
    pub fn message(&self) -> Option<&'static Message> {
        if let Type::Message(message) = self.value_type { Some(message) } else { None }
    }
}
