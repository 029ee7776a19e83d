//! One flat JSON object for each event, on standard output, with the trace id of its span.

use std::{
    fmt,
    io::{BufWriter, Stdout, Write},
    sync::LazyLock,
    time::Duration,
};

use jiff::Timestamp;
use parking_lot::Mutex;
use serde::Serialize;
use tracing::{
    Event, Level, Subscriber,
    field::{Field, Visit},
};
use tracing_subscriber::{Layer, layer::Context};

use super::trace;

/// A write for each request would cost as much as its transfer. Warnings go out at once.
const FLUSH_EVERY: Duration = Duration::from_millis(100);

static OUT: LazyLock<Mutex<BufWriter<Stdout>>> =
    LazyLock::new(|| Mutex::new(BufWriter::with_capacity(64 << 10, std::io::stdout())));

pub(super) struct JsonLog {
    service: &'static str,
}

impl JsonLog {
    pub fn start(service: &'static str) -> Self {
        std::thread::spawn(|| {
            loop {
                std::thread::sleep(FLUSH_EVERY);
                flush();
            }
        });
        Self { service }
    }
}

pub(super) fn flush() {
    // A closed output must not stop the service, and there is nowhere to report it.
    let _ = OUT.lock().flush();
}

impl<S: Subscriber> Layer<S> for JsonLog {
    fn on_event(&self, event: &Event<'_>, _: Context<'_, S>) {
        let level = *event.metadata().level();
        let mut line = Line(Vec::with_capacity(512));
        line.add("time", Timestamp::now());
        line.add("level", level.as_str());
        line.add("service", self.service);
        if let Some(id) = trace::current_id() {
            line.add("trace_id", format_args!("{id}"));
        }
        event.record(&mut line);
        line.0.extend(b"}\n");
        let _ = OUT.lock().write_all(&line.0);
        if level <= Level::WARN {
            flush();
        }
    }
}

struct Line(Vec<u8>);

impl Line {
    fn add(&mut self, name: &str, value: impl Serialize) {
        self.0.push(if self.0.is_empty() { b'{' } else { b',' });
        // Writing text and numbers to memory cannot fail.
        let _ = serde_json::to_writer(&mut self.0, name);
        self.0.push(b':');
        let _ = serde_json::to_writer(&mut self.0, &value);
    }
}

impl Visit for Line {
    fn record_debug(&mut self, field: &Field, value: &dyn fmt::Debug) {
        self.add(field.name(), format_args!("{value:?}"));
    }

    fn record_str(&mut self, field: &Field, value: &str) {
        self.add(field.name(), value);
    }

    fn record_i64(&mut self, field: &Field, value: i64) {
        self.add(field.name(), value);
    }

    fn record_u64(&mut self, field: &Field, value: u64) {
        self.add(field.name(), value);
    }

    fn record_bool(&mut self, field: &Field, value: bool) {
        self.add(field.name(), value);
    }
}
