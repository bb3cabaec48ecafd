//! JSON as people save it, read onto a compact tape whose values know where they stand in the file.

mod parse;
mod pretty;
mod tape;
mod text;

pub(crate) use parse::{Parsed, parse, parse_streaming};
pub use pretty::pretty;
pub(crate) use tape::{Json, Node, Tape, Token};
pub use text::decode;
pub(crate) use text::{locate, point_at};

use crate::{Code, Diagnostic, Report, diagnostics::Origin, diagnostics::Problems};

/// Reads a JSON file by the rules of scene files: comments, trailing commas and byte order marks are fine, and a key
/// that stands twice is an error. `file` names it in diagnostics.
pub fn read(bytes: &[u8], file: &str) -> Result<serde_json::Value, Report> {
    let unreadable = |diagnostic: Box<Diagnostic>| Report::from(diagnostic.in_file(file));
    let text = decode(bytes).map_err(unreadable)?;
    let parsed = parse(&text).map_err(unreadable)?;
    let mut problems = Problems::default();
    for (token, key) in &parsed.repeated {
        problems.push(Origin { token: *token, ..Origin::default() }, repeated_key(key));
    }
    let report = problems.locate(|_, diagnostics| {
        diagnostics.for_each(|diagnostic| diagnostic.file = Some(file.into()));
        Some(text.to_string())
    });
    report.into_result(parsed.tape.root().to_value())
}

pub(crate) fn repeated_key(key: &str) -> Diagnostic {
    Diagnostic::error(Code::Syntax, format!("the key `{key}` stands twice in one object"))
        .hint("merge the two, or remove one")
}

pub(crate) fn two_spellings(key: &str, name: &str) -> Diagnostic {
    Diagnostic::error(Code::Syntax, format!("`{name}` stands twice in one object, under two of its names"))
        .hint(format!("merge `{key}` with the other, and call it `{name}`"))
}
