//! What went wrong, where, and how to fix it.

mod diagnostic;
mod problems;
mod render;
mod report;
mod suggest;

pub(crate) use diagnostic::Excerpt;
pub use diagnostic::{Code, Diagnostic, Severity, Via};
pub(crate) use problems::FileId;
pub use problems::{Origin, Problems};
pub use render::printable;
pub use report::{Report, Status};
pub use suggest::did_you_mean;
