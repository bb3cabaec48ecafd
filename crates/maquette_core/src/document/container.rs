//! One level of JSON text, cut into its parts with nothing left out.

use std::borrow::Cow;

/// An object or an array as it is written. Joining it gives the very text that it was cut from.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Container {
    /// Whether it is an array.
    pub is_array: bool,
    /// The rest of the opening bracket's line, if that is only space and comments.
    pub opening: String,
    /// Its members or items.
    pub items: Vec<Item>,
    /// Whether a comma follows the last item.
    pub has_last_comma: bool,
    /// The space and comments before the closing bracket.
    pub closing: String,
}

/// A member of an object, or an item of an array, with the comments that belong to it.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Item {
    /// The space and comments in front, from the end of the line before.
    pub lead: String,
    /// The key as it is written, up to the value. Empty in an array.
    pub head: String,
    /// The value as it is written.
    pub value: String,
    /// The space and comments between the value and its comma.
    pub after: String,
    /// The rest of its last line, if that is only space and comments.
    pub trail: String,
}

impl Item {
    /// The member's key.
    pub fn key(&self) -> Cow<'_, str> {
        match self.written_key() {
            "" => "".into(),
            escaped if escaped.contains('\\') => {
                super::value_of(escaped).as_str().unwrap_or_default().to_owned().into()
            }
            plain => plain.trim_matches('"').into(),
        }
    }

    /// The key with its quotes.
    pub(super) fn written_key(&self) -> &str {
        if self.head.is_empty() { "" } else { &self.head[..value_end(&self.head, 0)] }
    }

    /// Changes the key, and nothing around it.
    pub(crate) fn set_key(&mut self, key: &str) {
        let rest = if self.head.is_empty() { ": " } else { &self.head[self.written_key().len()..] };
        self.head = serde_json::Value::from(key).to_string() + rest;
    }

    /// The indentation of its first line, if it starts one.
    pub fn indent(&self) -> Option<&str> {
        let line = &self.lead[self.lead.rfind('\n')? + 1..];
        Some(&line[..line.len() - line.trim_start().len()])
    }

    /// Takes the comments in front that a blank line sets apart. They head a section, rather than this item.
    pub(super) fn take_heading(&mut self) -> String {
        let mut at = 0;
        let mut end = 0;
        for comment in comments(&self.lead) {
            at += self.lead[at..].find(comment).unwrap_or_default() + comment.len();
            let space = &self.lead[at..self.lead.len() - self.lead[at..].trim_start().len()];
            if space.matches('\n').count() > 1 {
                end = at + space[..space.rfind('\n').unwrap_or_default()].trim_end_matches('\r').len();
            }
        }
        self.lead.drain(..end).collect()
    }
}

impl Container {
    /// Cuts the text of an object or an array, which should be valid. `None` for any other value.
    pub fn cut(text: &str) -> Option<Self> {
        Some(Self::cut_with(text, |_, at| value_end(text, at))?.0)
    }

    /// Cuts the container that `text` starts with, and gives its length. `skip` finds the end of a member's value,
    /// from its head and its start.
    pub(super) fn cut_with(text: &str, mut skip: impl FnMut(&Item, usize) -> usize) -> Option<(Self, usize)> {
        let bytes = text.as_bytes();
        let is_array = *bytes.first().filter(|first| matches!(first, b'{' | b'['))? == b'[';
        let mut container = Self { is_array, ..Self::default() };
        let mut gap = 1;
        let mut at = space_end(text, 1);
        loop {
            let (same_line, rest) = text[gap..at].split_at(line_end(&text[gap..at]));
            *container.items.last_mut().map_or(&mut container.opening, |last| &mut last.trail) = same_line.into();
            if matches!(bytes.get(at)?, b'}' | b']') {
                container.closing = rest.into();
                return Some((container, at + 1));
            }
            let start = if is_array { at } else { space_end(text, space_end(text, value_end(text, at)) + 1) };
            let mut item = Item { lead: rest.into(), head: text.get(at..start)?.into(), ..Item::default() };
            gap = skip(&item, start);
            item.value = text.get(start..gap)?.into();
            at = space_end(text, gap);
            container.has_last_comma = bytes.get(at) == Some(&b',');
            if container.has_last_comma {
                item.after = text[gap..at].into();
                gap = at + 1;
                at = space_end(text, at + 1);
            }
            container.items.push(item);
        }
    }

    /// Its text.
    pub fn join(&self) -> String {
        let mut text = String::new();
        self.join_items(self.items.iter(), &mut text, |item, text| text.push_str(&item.value));
        text
    }

    /// Appends its text, with other items.
    pub(super) fn join_items<'a>(
        &'a self,
        items: impl Iterator<Item = &'a Item>,
        text: &mut String,
        mut value: impl FnMut(&Item, &mut String),
    ) {
        // An edit can put something behind a comment that runs to the end of its line.
        let push_after = |text: &mut String, before: &str, space: &str| {
            let is_open = !before.is_empty() && comments(before).last().is_some_and(|last| last.starts_with("//"));
            if is_open && !space.starts_with(['\r', '\n']) {
                text.push('\n');
            }
            text.push_str(space);
        };
        text.push(if self.is_array { '[' } else { '{' });
        text.push_str(&self.opening);
        let mut items = items.peekable();
        let mut before = &self.opening;
        while let Some(item) = items.next() {
            push_after(text, before, &item.lead);
            text.push_str(&item.head);
            value(item, text);
            text.push_str(&item.after);
            if self.has_last_comma || items.peek().is_some() {
                text.push(',');
            }
            text.push_str(&item.trail);
            before = &item.trail;
        }
        push_after(text, before, &self.closing);
        text.push(if self.is_array { ']' } else { '}' });
    }
}

/// The comments in a run of space and comments.
pub fn comments(mut space: &str) -> impl Iterator<Item = &str> {
    std::iter::from_fn(move || {
        space = &space[space.find('/')?..];
        let (comment, rest) = space.split_at(comment_end(space, 0));
        space = rest;
        Some(comment)
    })
}

/// Where the first line of a run of space and comments ends. A run with no line break has no such line.
fn line_end(space: &str) -> usize {
    let mut at = 0;
    loop {
        match space.as_bytes().get(at) {
            None => return 0,
            Some(b'\r' | b'\n') => return at,
            Some(b'/') => at = comment_end(space, at),
            Some(_) => at += 1,
        }
    }
}

fn comment_end(text: &str, at: usize) -> usize {
    let rest = &text[at..];
    at + match rest.strip_prefix("/*") {
        Some(inside) => inside.find("*/").map_or(rest.len(), |end| end + 4),
        None => rest.find('\n').map_or(rest.len(), |end| rest[..end].trim_end_matches('\r').len()),
    }
}

pub(super) fn space_end(text: &str, mut at: usize) -> usize {
    loop {
        match text.as_bytes().get(at) {
            Some(b' ' | b'\t' | b'\r' | b'\n') => at += 1,
            Some(b'/') => at = comment_end(text, at),
            _ => return at,
        }
    }
}

pub(super) fn value_end(text: &str, mut at: usize) -> usize {
    let bytes = text.as_bytes();
    let mut depth = 0;
    while let Some(byte) = bytes.get(at) {
        at += 1;
        match byte {
            b'"' => {
                while let Some(&byte) = bytes.get(at).filter(|byte| **byte != b'"') {
                    at += 1 + usize::from(byte == b'\\');
                }
                at += 1;
            }
            b'{' | b'[' => depth += 1,
            b'}' | b']' => depth -= 1,
            b'/' => at = comment_end(text, at - 1),
            _ if depth == 0 => at += bytes[at..].iter().take_while(|byte| !b",]}/ \t\r\n".contains(byte)).count(),
            _ => continue,
        }
        if depth == 0 {
            break;
        }
    }
    at.min(text.len())
}

/// The text of a valid file in three parts: before its value, the value, and after it.
pub fn split_file(text: &str) -> [&str; 3] {
    let start = space_end(text, 0);
    let end = value_end(text, start);
    [&text[..start], &text[start..end], &text[end..]]
}

/// Each text in quotes and each comment of valid JSON.
pub(super) fn texts_and_comments(text: &str) -> impl Iterator<Item = &str> {
    let mut at = 0;
    std::iter::from_fn(move || {
        let start = at + text.as_bytes()[at..].iter().position(|byte| matches!(byte, b'"' | b'/'))?;
        at = value_end(text, start);
        Some(&text[start..at])
    })
}
