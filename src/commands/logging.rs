//! Logs go to the journal under systemd, and otherwise to standard error.

use std::os::unix::fs::MetadataExt;

use tracing::{Event, Level, Subscriber};
use tracing_subscriber::filter::Targets;
use tracing_subscriber::fmt::format::Writer;
use tracing_subscriber::fmt::{FmtContext, FormatEvent, FormatFields};
use tracing_subscriber::layer::SubscriberExt;
use tracing_subscriber::registry::LookupSpan;
use tracing_subscriber::util::SubscriberInitExt;

use crate::model::text::printable;

/// `error: message`, with nothing in it that a terminal would obey.
struct Plain;

impl<S: Subscriber + for<'a> LookupSpan<'a>, N: for<'a> FormatFields<'a> + 'static>
    FormatEvent<S, N> for Plain
{
    fn format_event(
        &self,
        context: &FmtContext<'_, S, N>,
        mut writer: Writer<'_>,
        event: &Event<'_>,
    ) -> std::fmt::Result {
        let mut message = String::new();
        context.format_fields(Writer::new(&mut message), event)?;
        let label = match *event.metadata().level() {
            Level::ERROR => "error: ",
            Level::WARN => "warning: ",
            Level::INFO => "note: ",
            _ => "debug: ",
        };
        let lines: Vec<_> = message.lines().map(printable).collect();
        writeln!(writer, "{label}{}", lines.join("\n  "))
    }
}

/// systemd names the stream that it connected, so an inherited variable does not mislead.
fn stderr_is_journal() -> bool {
    let stream = std::fs::metadata("/proc/self/fd/2")
        .map(|stderr| format!("{}:{}", stderr.dev(), stderr.ino()));
    std::env::var("JOURNAL_STREAM").is_ok_and(|named| stream.is_ok_and(|stream| stream == named))
}

pub fn start(verbose: u8, quiet: bool) {
    let level = match verbose {
        _ if quiet => Level::ERROR,
        0 => Level::INFO,
        _ => Level::DEBUG,
    };
    let journal = stderr_is_journal().then(tracing_journald::layer).and_then(Result::ok);
    let plain = journal.is_none().then(|| {
        tracing_subscriber::fmt::layer()
            .log_internal_errors(false)
            .event_format(Plain)
            .with_writer(std::io::stderr)
    });
    // Only our own events: a library's could hold a password.
    let _ = tracing_subscriber::registry()
        .with(Targets::new().with_target("jobaudit", level))
        .with(journal)
        .with(plain)
        .try_init();
}
