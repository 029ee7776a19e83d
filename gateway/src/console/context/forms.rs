//! Reading the form that was sent, and showing it again if it was refused.

use http::StatusCode;
use prost::Message;
use proto::schema::{self, Described, Kind, Type};
use url::form_urlencoded;

use super::Context;
use crate::{
    Problem,
    api::input::{Input, Sources},
    console::form::{Control, Form, typed},
    grpc,
};

impl Context {
    /// One value of the form that was sent, trimmed. Empty if the form lacks it.
    pub fn typed(&self, name: &str) -> String {
        let mut values = self.typed_values();
        values.find(|(other, _)| other == name).map(|(_, value)| value).unwrap_or_default()
    }

    /// As `typed`, for an amount in the form's `currency`. None if it was left empty.
    pub fn typed_amount(&self, name: &str) -> Result<Option<String>, Problem> {
        let text = self.typed(name);
        if text.is_empty() {
            return Ok(None);
        }
        typed::amount(name, &text, self.typed("currency").parse().ok()).map(Some)
    }

    /// The form as a request, with `bound` for the fields that the page's address gives. An input
    /// that is left empty clears a field that can be cleared, and is otherwise left out.
    pub fn request<T: Message + Default + Described>(
        &self,
        bound: &[(&'static str, String)],
    ) -> Result<T, Problem> {
        grpc::decode(self.encoded_request(T::schema(), bound)?.into())
    }

    fn encoded_request(
        &self,
        schema: &'static schema::Message,
        bound: &[(&'static str, String)],
    ) -> Result<Vec<u8>, Problem> {
        let mut query = Vec::new();
        for (name, text) in self.typed_values() {
            let is_bound = bound.iter().any(|(field, _)| *field == name);
            let Some(field) = schema.field(&name).filter(|_| !is_bound) else { continue };
            let value = match field.kind {
                _ if text.is_empty() && !field.clearable => continue,
                _ if text.is_empty() && matches!(field.value_type, Type::Text) => text,
                _ if text.is_empty() => "0".to_owned(),
                Kind::Amount => typed::amount(&name, &text, self.typed("currency").parse().ok())?,
                Kind::Rate => typed::percentage(&name, &text)?,
                _ => text,
            };
            query.push((name, value));
        }
        Ok(Input::read(schema, &Sources { bound, query: &query, ..Sources::default() })?.message)
    }

    /// The form, if this person may use the operation behind it. If it is the one that was just
    /// sent, it is open and holds what was typed.
    pub fn offer(&self, operation: &str, mut form: Form) -> Option<Form> {
        form.is_open = self.form.is_some() && self.uri.path() == form.action;
        // An id is kept, since the first try may have been stored, unless it is known to be taken.
        let id_is_taken = self.failure().is_some_and(|it| it.status == StatusCode::CONFLICT);
        if form.is_open {
            for input in &mut form.inputs {
                match input.control {
                    Control::Hidden => {}
                    Control::NewId if id_is_taken => {}
                    _ => input.value = self.typed(&input.name),
                }
            }
        }
        self.may(operation).then_some(form)
    }

    fn typed_values(&self) -> impl Iterator<Item = (String, String)> {
        let values = form_urlencoded::parse(self.form.as_deref().unwrap_or_default());
        values.map(|(name, value)| (name.into_owned(), value.trim().to_owned()))
    }
}
