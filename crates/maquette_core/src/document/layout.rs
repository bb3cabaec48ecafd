//! The one layout of the JSON that Maquette writes.

use serde_json::Value;

use super::container::{Container, comments};

const WIDTH: usize = 100;

/// How a file ends and indents its lines.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Style {
    /// A line's end.
    pub newline: &'static str,
    /// One level of indentation.
    pub indent: String,
}

impl Default for Style {
    fn default() -> Self {
        Self { newline: "\n", indent: "  ".into() }
    }
}

/// A whole file for a value. What fits on a line stays on one, unless it nests objects three deep.
pub fn pretty(value: &Value) -> String {
    let mut text = String::new();
    Style::default().lay_out(&value.to_string(), "", None, &mut text);
    text + "\n"
}

/// Members that get a line for each of their own, since branches add to them.
pub(super) fn is_listing(key: &str) -> bool {
    matches!(key, "entities" | "overrides")
}

impl Style {
    /// Appends valid JSON text, laid out anew with its comments. `column` is where it starts, if it may stay on that
    /// line.
    pub(super) fn lay_out(&self, text: &str, indent: &str, column: Option<usize>, out: &mut String) {
        let Some(container) = Container::cut(text) else { return out.push_str(text) };
        let start = out.len();
        let end = if container.items.is_empty() {
            Some(usize::MAX)
        } else {
            column.map(|column| start + WIDTH.saturating_sub(column))
        };
        if end.is_some_and(|end| on_line(&container, 2, end, out)) {
            return;
        }
        out.truncate(start);
        out.push(if container.is_array { '[' } else { '{' });
        beside(&container.opening, out);
        let inner = format!("{indent}{}", self.indent);
        for (index, item) in container.items.iter().enumerate() {
            let key = item.written_key();
            let after_key = item.head[key.len()..].to_owned();
            if self.above(&item.lead, &inner, index > 0, out) {
                out.push_str(self.newline);
            }
            self.above(&after_key, &inner, false, out);
            out.extend([self.newline, &inner, key, if key.is_empty() { "" } else { ": " }]);
            let column = inner.len() + key.len() + 2;
            self.lay_out(&item.value, &inner, (!is_listing(&item.key())).then_some(column), out);
            if index + 1 < container.items.len() {
                out.push(',');
            }
            beside(&format!("{}\n{}", item.after, item.trail), out);
        }
        self.above(&container.closing, &inner, !container.items.is_empty(), out);
        out.extend([self.newline, indent, if container.is_array { "]" } else { "}" }]);
    }

    /// Gives each comment in `space` a line, and keeps one blank line where it has any. Gives whether it ends in one.
    pub(super) fn above(&self, space: &str, indent: &str, mut may_part: bool, out: &mut String) -> bool {
        let mut rest = space;
        for comment in comments(space) {
            let (before, after) = rest.split_once(comment).unwrap_or_default();
            if may_part && before.matches('\n').count() > 1 {
                out.push_str(self.newline);
            }
            out.extend([self.newline, indent, comment.trim_end()]);
            rest = after;
            may_part = true;
        }
        may_part && rest.matches('\n').count() > 1
    }
}

/// Appends the comments in `space` to the present line.
fn beside(space: &str, out: &mut String) {
    // Behind `//`, the line breaks of another comment would end both.
    let (lines, blocks): (Vec<_>, Vec<_>) = comments(space).partition(|comment| comment.starts_with("//"));
    for comment in blocks.into_iter().chain(lines) {
        out.extend([" ", comment.trim_end()]);
    }
}

/// Appends a container on one line. Gives up at a comment, once `out` is longer than `end`, or where objects are nested
/// more than `objects` deep.
fn on_line(container: &Container, objects: usize, end: usize, out: &mut String) -> bool {
    let is_spaced = !container.is_array && !container.items.is_empty();
    let Some(objects) = objects.checked_sub(is_spaced.into()) else { return false };
    out.extend([if container.is_array { "[" } else { "{" }, if is_spaced { " " } else { "" }]);
    for (index, item) in container.items.iter().enumerate() {
        let key = item.written_key();
        if [&item.lead, &item.head[key.len()..], &item.after, &item.trail].iter().any(|space| space.contains('/')) {
            return false;
        }
        out.extend([if index == 0 { "" } else { ", " }, key, if key.is_empty() { "" } else { ": " }]);
        match Container::cut(&item.value) {
            Some(inner) if is_listing(&item.key()) && !inner.items.is_empty() => return false,
            Some(inner) if !on_line(&inner, objects, end, out) => return false,
            Some(_) => {}
            None => out.push_str(&item.value),
        }
        if out.len() > end {
            return false;
        }
    }
    out.extend([if is_spaced { " " } else { "" }, if container.is_array { "]" } else { "}" }]);
    out.len() <= end && !container.opening.contains('/') && !container.closing.contains('/')
}
