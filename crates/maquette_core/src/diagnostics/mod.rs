//! What went wrong, where, and how to fix it.

mod diagnostic;

mod render;
mod report;
mod suggest;
mod too_large;

pub(crate) use diagnostic::Excerpt;
pub use diagnostic::{Code, Diagnostic, Severity, Via};
pub use render::printable;
pub use report::{Report, Status};
pub use suggest::did_you_mean;
pub(crate) use too_large::{too_deeply_nested, too_many_bytes, too_many_entities};
