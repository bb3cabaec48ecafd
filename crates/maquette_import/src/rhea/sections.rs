//! Reads a `.scene` file into its sections.

use indexmap::IndexMap;
use maquette_core::{Code, Diagnostic, Report};

use crate::datum::Datum;

pub(super) type Section = IndexMap<String, Datum>;

/// Gives the sections by their paths. A section that stands twice is continued, and a key is replaced.
pub(super) fn parse(text: &str, file: &str) -> Result<IndexMap<String, Section>, Report> {
    let mut sections = IndexMap::<String, Section>::new();
    let mut report = Report::default();
    let mut current = None;
    for (line, number) in text.lines().zip(1..) {
        let line = split_outside_quotes(line, '#').next().unwrap_or_default().trim();
        if let Some(path) = line.strip_prefix('[').and_then(|rest| rest.strip_suffix(']')) {
            let section = sections.entry(path.trim().trim_matches('/').into());
            current = Some(section.index());
            section.or_default();
        } else if let Some(((key, value), section)) = line.split_once('=').zip(current)
            && let Some(value) = value_of(value.trim())
        {
            sections[section].insert(key.trim().into(), value);
        } else if !line.is_empty() {
            let mut unread =
                Diagnostic::error(Code::Syntax, "this line is neither a `[section]` nor a `key=value` in one");
            unread.line = Some(number);
            report.push(unread.in_file(file).hint("close its quotes and brackets, or start it with `#`"));
        }
    }
    report.into_result(sections)
}

fn split_outside_quotes(text: &str, separator: char) -> impl Iterator<Item = &str> {
    let mut is_quoted = false;
    let mut is_escaped = false;
    text.split(move |letter| {
        is_quoted ^= letter == '"' && !is_escaped;
        is_escaped = letter == '\\' && !is_escaped;
        letter == separator && !is_quoted
    })
}

fn value_of(text: &str) -> Option<Datum> {
    let Some(inside) = text.strip_prefix('(') else { return single(text) };
    let items = split_outside_quotes(inside.strip_suffix(')')?, ',').map(str::trim).filter(|item| !item.is_empty());
    items.map(single).collect::<Option<_>>().map(Datum::List)
}

fn single(text: &str) -> Option<Datum> {
    if let Some(inside) = text.strip_prefix('"') {
        return Some(Datum::Text(inside.strip_suffix('"')?.replace("\\\"", "\"")));
    }
    let float = || text.trim_end_matches(['f', 'F']).parse().ok().filter(|it: &f64| it.is_finite()).map(Datum::Float);
    let whole = text.parse::<i64>().ok().map(|whole| Datum::Integer(whole.into()));
    Some(text.parse().ok().map(Datum::Bool).or(whole).or_else(float).unwrap_or_else(|| Datum::Text(text.into())))
}
