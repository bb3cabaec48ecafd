//! How a call ends, and the report that says more.

use std::{
    cell::RefCell,
    ffi::{CString, c_char},
    panic::{AssertUnwindSafe, catch_unwind},
};

use bevy_ecs::resource::Resource;
use maquette_core::{Code, Diagnostic, Report, Status};

/// How a call ended.
#[repr(C)]
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[must_use]
pub enum mq_status {
    /// The call was carried out. The report may have warnings.
    MQ_OK = 0,
    /// The request goes on.
    MQ_PENDING,
    /// The request was called off.
    MQ_CANCELLED,
    /// There is no such entity or component.
    MQ_ABSENT,
    /// A file is missing or wrong, or could not be written.
    MQ_FAILED,
    /// An ID stands for something that is gone, or that never was.
    MQ_STALE,
    /// A pointer that is needed is null.
    MQ_NULL,
    /// A size is not that of the type.
    MQ_WRONG_SIZE,
    /// The call cannot be made now.
    MQ_WRONG_TIME,
    /// An argument is wrong in another way.
    MQ_INVALID,
    /// A bug in Maquette. The world can only be closed.
    MQ_PANIC,
}

/// The reports that no call could return, such as those of a hot reload. The next tick hands them to the host.
#[derive(Resource, Default)]
pub(crate) struct PendingReports(pub Vec<Report>);

/// Copies text for C. A zero would end it there, so each becomes the replacement character.
pub(crate) fn c_string(text: &str) -> CString {
    CString::new(text.replace('\0', "\u{fffd}")).unwrap_or_default()
}

/// The status and the report of a call that has failed.
pub(crate) struct Failure(pub mq_status, pub Report);

pub(crate) type Outcome<T = ()> = Result<T, Failure>;

impl mq_status {
    pub(crate) fn because(self, message: impl Into<String>, hint: impl Into<String>) -> Failure {
        Failure(self, Diagnostic::error(Code::InvalidCall, message).hint(hint).into())
    }
}

impl From<Report> for Failure {
    fn from(report: Report) -> Self {
        let status = match report.status() {
            Status::Cancelled => mq_status::MQ_CANCELLED,
            _ if report.has(Code::InvalidCall) => mq_status::MQ_INVALID,
            _ => mq_status::MQ_FAILED,
        };
        Self(status, report)
    }
}

/// The report of a thread's last call, with the forms of it that C has asked for.
#[derive(Default)]
struct Last {
    report: Report,
    text: Option<CString>,
    json: Option<CString>,
}

thread_local! {
    static LAST: RefCell<Option<Last>> = const { RefCell::new(None) };
}

/// What a call that succeeds has to say.
pub(crate) trait Warnings {
    fn report(self) -> Option<Report>;
}

impl Warnings for () {
    fn report(self) -> Option<Report> {
        None
    }
}

impl Warnings for Report {
    fn report(self) -> Option<Report> {
        Some(self)
    }
}

/// Turns a panic into a failure.
pub(crate) fn caught<T>(work: impl FnOnce() -> Outcome<T>) -> Outcome<T> {
    catch_unwind(AssertUnwindSafe(work)).unwrap_or_else(|panic| {
        let text = panic.downcast_ref::<String>().map(String::as_str).or(panic.downcast_ref::<&str>().copied());
        let message = format!("Maquette has a bug: {}", text.unwrap_or("it panicked"));
        Err(mq_status::MQ_PANIC.because(message, "close the world, and report this"))
    })
}

/// Runs a call, and keeps its report for this thread.
pub(crate) fn call<W: Warnings>(work: impl FnOnce() -> Outcome<W>) -> mq_status {
    let (status, report) = match caught(work) {
        Ok(warnings) => (mq_status::MQ_OK, warnings.report()),
        Err(Failure(status, report)) => (status, Some(report)),
    };
    // A static destructor of the host's may call when the thread's own storage is gone.
    _ = LAST.try_with(|last| *last.borrow_mut() = report.map(|report| Last { report, ..Last::default() }));
    status
}

/// The errors and warnings of this thread's last call, as a terminal shows them. It is empty if there were none. The
/// library owns the text, until this thread's next call that returns a status.
#[unsafe(no_mangle)]
pub extern "C" fn mq_last_report() -> *const c_char {
    let text = with_last(|last| last.text.get_or_insert_with(|| c_string(&last.report.to_string())).as_ptr());
    text.unwrap_or(c"".as_ptr())
}

/// Reads the last report. Gives `None` if there is none, or if the thread is ending and has dropped it.
fn with_last<T>(read: impl FnOnce(&mut Last) -> T) -> Option<T> {
    LAST.try_with(|last| last.borrow_mut().as_mut().map(read)).ok().flatten()
}

/// The report of `mq_last_report` as a JSON array of diagnostics, each with its code, file, line, entity and hint.
#[unsafe(no_mangle)]
pub extern "C" fn mq_last_report_json() -> *const c_char {
    let to_json = |report: &Report| c_string(&serde_json::json!(report.diagnostics()).to_string());
    let json = with_last(|last| last.json.get_or_insert_with(|| to_json(&last.report)).as_ptr());
    json.unwrap_or(c"[]".as_ptr())
}
