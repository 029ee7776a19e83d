//! Walks an XML document by the local names of its elements. Nothing is expanded or fetched.

use std::io::{BufRead, Take};

use quick_xml::{
    Reader,
    escape::resolve_xml_entity,
    events::{BytesRef, BytesStart, Event},
};

use crate::{Unreadable, read::MAX_VALUE_BYTES};

const MAX_DEPTH: usize = 64;

/// An element that has just ended.
pub struct Element<'a> {
    /// Its name and its ancestors', from below the message, as in `Stmt/Ntry/Amt`.
    pub path: &'a str,
    pub text: &'a str,
    /// Its `Ccy` attribute, or nothing.
    pub currency: &'a str,
}

pub struct Document<R> {
    reader: Reader<Take<R>>,
    buffer: Vec<u8>,
    path: String,
    /// How long `path` was before each element that is open.
    open: Vec<usize>,
    text: String,
    currency: String,
}

enum Step {
    Opened,
    /// The element is still in `path`, until `leave`.
    Closed,
    Ended,
}

impl<R: BufRead> Document<R> {
    pub fn new(input: R) -> Self {
        let mut reader = Reader::from_reader(input.take(0));
        reader.config_mut().expand_empty_elements = true;
        Self {
            reader,
            buffer: Vec::new(),
            path: String::new(),
            open: Vec::new(),
            text: String::new(),
            currency: String::new(),
        }
    }

    /// Goes on to the next element that `kind_of` knows as a message, through whatever wraps it.
    pub fn next_message<Kind>(
        &mut self,
        kind_of: impl Fn(&str) -> Option<Kind>,
    ) -> Result<Option<Kind>, Unreadable> {
        loop {
            match self.step()? {
                Step::Opened => {
                    if let Some(kind) = kind_of(self.innermost()) {
                        return Ok(Some(kind));
                    }
                }
                Step::Closed => self.leave(),
                Step::Ended => return Ok(None),
            }
        }
    }

    /// Shows `visit` each element of the message that `next_message` found, children first.
    pub fn read_message(
        &mut self,
        mut visit: impl FnMut(Element) -> Result<(), Unreadable>,
    ) -> Result<(), Unreadable> {
        let message_path = self.path.len();
        loop {
            match self.step()? {
                Step::Opened => {}
                Step::Closed if self.path.len() > message_path => {
                    let path = &self.path[message_path + 1..];
                    visit(Element { path, text: self.text.trim(), currency: &self.currency })?;
                    self.leave();
                }
                Step::Closed | Step::Ended => {
                    self.leave();
                    return Ok(());
                }
            }
        }
    }

    fn innermost(&self) -> &str {
        self.path.rsplit('/').next().unwrap_or_default()
    }

    fn leave(&mut self) {
        self.path.truncate(self.open.pop().unwrap_or(0));
        self.text.clear();
    }

    fn step(&mut self) -> Result<Step, Unreadable> {
        let too_long = || Unreadable::TooLarge { limit: MAX_VALUE_BYTES, what: "bytes in a value" };
        loop {
            self.buffer.clear();
            // The parser holds a whole tag or text in memory, so it is given only so much for each.
            self.reader.get_mut().set_limit(MAX_VALUE_BYTES as u64);
            let event = self.reader.read_event_into(&mut self.buffer);
            if self.reader.get_ref().limit() == 0 || self.text.len() > MAX_VALUE_BYTES {
                return Err(too_long());
            }
            match event.map_err(unreadable)? {
                Event::Start(start) => {
                    if self.open.len() == MAX_DEPTH {
                        let what = "elements inside one another";
                        return Err(Unreadable::TooLarge { limit: MAX_DEPTH, what });
                    }
                    self.open.push(self.path.len());
                    self.path.push('/');
                    self.path.push_str(start.local_name().as_ref());
                    self.currency = currency_of(&start);
                    self.text.clear();
                    return Ok(Step::Opened);
                }
                Event::End(_) => return Ok(Step::Closed),
                Event::Text(text) => self.text.push_str(&text),
                Event::CData(text) => self.text.push_str(&text),
                Event::GeneralRef(reference) => push_reference(&mut self.text, &reference)?,
                Event::DocType(_) => return Err(Unreadable::Entity),
                Event::Eof if self.open.is_empty() => return Ok(Step::Ended),
                Event::Eof => {
                    let name = crate::fields::id(self.innermost());
                    return Err(Unreadable::CutOff(format!("it ends inside <{name}>")));
                }
                Event::Empty(_) | Event::Comment(_) | Event::Decl(_) | Event::PI(_) => {}
            }
        }
    }
}

fn currency_of(start: &BytesStart) -> String {
    match start.try_get_attribute("Ccy") {
        Ok(Some(attribute)) => attribute.value.trim().to_ascii_uppercase(),
        Ok(None) | Err(_) => String::new(),
    }
}

/// Takes a character's number, or one of XML's own five entities.
fn push_reference(text: &mut String, reference: &BytesRef) -> Result<(), Unreadable> {
    match reference.resolve_char_ref().map_err(unreadable)? {
        Some(character) => text.push(character),
        None => text.push_str(resolve_xml_entity(reference).ok_or(Unreadable::Entity)?),
    }
    Ok(())
}

fn unreadable(error: quick_xml::Error) -> Unreadable {
    let mut cause = String::new();
    crate::fields::add_text(&mut cause, &error.to_string());
    match error {
        quick_xml::Error::Io(error) => Unreadable::of_reading(&error),
        // Each syntax error is of something that was opened and never closed.
        quick_xml::Error::Syntax(_) => Unreadable::CutOff(cause),
        _ => Unreadable::Malformed(format!("the XML is not well formed: {cause}")),
    }
}
