//! Prints what a command did, for people or for programs, and gives its exit status.

use std::{
    io::{self, BufWriter, Write},
    process::ExitCode,
};

use indicatif::ProgressBar;
pub use maquette_core::printable;
use maquette_core::{Code, Diagnostic, Report, Status};
use serde::Serialize;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Format {
    Text,
    Json,
}

type Text<'a> = Box<dyn FnOnce(&mut dyn Write) -> io::Result<()> + 'a>;

pub struct Outcome<'a, T> {
    report: Report,
    /// The members that `--json` has beside `diagnostics`.
    details: T,
    text: Text<'a>,
}

impl<'a> Outcome<'a, ()> {
    pub fn new(report: Report) -> Self {
        Self { report, details: (), text: Box::new(|_| Ok(())) }
    }
}

impl<'a, T: Serialize> Outcome<'a, T> {
    pub fn with_details<U: Serialize>(self, details: U) -> Outcome<'a, U> {
        Outcome { report: self.report, details, text: self.text }
    }

    /// Sets what people read on standard output.
    pub fn with_text(self, text: impl FnOnce(&mut dyn Write) -> io::Result<()> + 'a) -> Self {
        Self { text: Box::new(text), ..self }
    }

    pub fn print(self, format: Format) -> ExitCode {
        #[derive(Serialize)]
        struct Json<'a, T> {
            status: Status,
            diagnostics: &'a [Diagnostic],
            #[serde(flatten)]
            details: T,
        }
        let Self { report, details, text } = self;
        let mut out = BufWriter::new(io::stdout().lock());
        let printed = match format {
            Format::Json => {
                let json = Json { status: report.status(), diagnostics: report.diagnostics(), details };
                serde_json::to_writer(&mut out, &json).map_err(io::Error::from).and_then(|()| writeln!(out))
            }
            Format::Text => {
                if !report.diagnostics().is_empty() {
                    // If standard error is closed, the exit status still tells of the errors.
                    _ = writeln!(anstream::stderr(), "{}", report.render(true));
                }
                text(&mut out)
            }
        };
        match printed.and_then(|()| out.flush()) {
            // A reader such as `head` may stop early.
            Err(error) if error.kind() != io::ErrorKind::BrokenPipe => {
                _ = writeln!(io::stderr(), "error: the output could not be written: {error}");
                ExitCode::FAILURE
            }
            _ if report.has(Code::InvalidCall) => ExitCode::from(2),
            _ if report.is_success() => ExitCode::SUCCESS,
            _ => ExitCode::FAILURE,
        }
    }
}

/// A count with its noun: "1 scene", "2 scenes".
pub fn counted(count: usize, one: &str, several: &str) -> String {
    format!("{count} {}", if count == 1 { one } else { several })
}

/// Sums a report up: "no problems", "2 errors, 1 warning".
pub fn summarise(report: &Report) -> String {
    let errors = report.diagnostics().iter().filter(|diagnostic| diagnostic.is_error()).count();
    let counts = [(errors, "error", "errors"), (report.diagnostics().len() - errors, "warning", "warnings")];
    let parts: Vec<_> = counts
        .into_iter()
        .filter(|(count, ..)| *count > 0)
        .map(|(count, one, several)| counted(count, one, several))
        .collect();
    if parts.is_empty() { "no problems".into() } else { parts.join(", ") }
}

impl Format {
    /// Does `work` with a progress bar, which shows on a terminal only.
    pub fn with_progress<T>(self, work: impl FnOnce(&(dyn Fn(usize, usize) + Sync)) -> T) -> T {
        let bar = if self == Self::Text { ProgressBar::no_length() } else { ProgressBar::hidden() };
        let outcome = work(&|done, total| {
            bar.set_length(total as u64);
            bar.set_position(done as u64);
        });
        bar.finish_and_clear();
        outcome
    }
}
