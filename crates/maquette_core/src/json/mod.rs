//! JSON as people save it, read onto a compact tape whose values know where they stand in the file.

mod parse;
mod tape;
mod text;

use hashbrown::HashMap;
pub(crate) use parse::{Parsed, parse, parse_streaming};
pub(crate) use tape::{Json, Node, Tape, Token};
pub use text::decode;
pub(crate) use text::{locate, point_at};

use crate::{Code, Diagnostic, Report};

/// Reads a JSON file by the rules of scene files: comments, trailing commas and byte order marks are fine, and a key
/// that stands twice is an error. `file` names it in diagnostics.
pub fn read(bytes: &[u8], file: &str) -> Result<serde_json::Value, Report> {
    let unreadable = |diagnostic: Box<Diagnostic>| Report::from(diagnostic.in_file(file));
    let text = decode(bytes).map_err(unreadable)?;
    let parsed = parse(&text).map_err(unreadable)?;
    let mut repeated: Vec<(Token, Diagnostic)> =
        parsed.repeated.iter().map(|(token, key)| (*token, repeated_key(key).in_file(file))).collect();
    repeated.sort_by_key(|(token, _)| *token);
    locate(&text, repeated.iter_mut().map(|(token, diagnostic)| (*token, diagnostic)));
    let mut report = Report::default();
    report.extend(repeated.into_iter().map(|(_, diagnostic)| diagnostic));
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

/// For each token, the keys and indices that lead to it. A key leads where its value does.
pub(crate) fn paths(text: &str, tokens: &[Token]) -> Vec<Vec<String>> {
    fn search(json: Json, path: &mut Vec<String>, wanted: &[Token], found: &mut HashMap<Token, Vec<String>>) {
        let items = json.items().into_iter().flatten().enumerate().map(|(index, item)| (Err(index), item, item));
        let members = json.members().into_iter().flatten().map(|(name, key, value)| (Ok(name), key, value));
        for (step, first, value) in items.chain(members) {
            let next = wanted.get(wanted.partition_point(|token| *token < first.token()));
            if next.is_some_and(|next| *next < value.following().token()) {
                path.push(step.map_or_else(|index| index.to_string(), String::from));
                found.extend([first, value].map(|json| (json.token(), path.clone())));
                search(value, path, wanted, found);
                path.pop();
            }
        }
    }
    let mut wanted = tokens.to_vec();
    let mut found = HashMap::new();
    wanted.sort();
    // Text that is no JSON has no paths, and its syntax error is reported by whoever read it.
    if let Ok(parsed) = parse(text) {
        search(parsed.tape.root(), &mut Vec::new(), &wanted, &mut found);
    }
    tokens.iter().map(|token| found.get(token).cloned().unwrap_or_default()).collect()
}

/// Appends text as a JSON string.
#[inline]
pub fn quote(out: &mut Vec<u8>, text: &str) {
    // Unlike `any`, a fold has no early exit, which lets the compiler vectorise it.
    if text.bytes().fold(false, |needs_escape, byte| needs_escape | matches!(byte, ..b' ' | b'"' | b'\\')) {
        return serde_json::to_writer(out, text).expect("text always serializes to memory");
    }
    out.push(b'"');
    out.extend_from_slice(text.as_bytes());
    out.push(b'"');
}

/// The value of JSON text that is known to be valid.
pub fn value_of(text: &str) -> serde_json::Value {
    parse(text).map_or(serde_json::Value::Null, |parsed| parsed.tape.root().to_value())
}
