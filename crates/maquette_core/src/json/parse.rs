//! Fills tapes from the JSON parser's events.

use std::fmt;

use hashbrown::HashSet;
use serde::de::{self, DeserializeSeed, Deserializer, MapAccess, SeqAccess, Visitor};

use super::{Json, Node, Tape, Token, point_at};
use crate::{Code, Diagnostic, limits, span::Span};

pub(crate) struct Parsed {
    pub tape: Tape,
    /// Keys that stand a second time in their object.
    pub repeated: Vec<(Token, String)>,
}

type OnMember<'a> = &'a mut dyn FnMut(Json, Json);

pub(crate) fn parse(text: &str) -> Result<Parsed, Box<Diagnostic>> {
    run(text, None)
}

/// Like [`parse`], but hands over the members of the root's object `key` one at a time, so that a large file is never
/// on the tape whole. On the tape that object is empty. The caller looks for repeated keys among those members.
pub(crate) fn parse_streaming(text: &str, key: &str, on_member: OnMember) -> Result<Parsed, Box<Diagnostic>> {
    run(text, Some(Stream { key, on_member }))
}

/// Refuses `/*/`, since the parser takes that for a whole comment, and text editors for the start of one.
fn refuse_unclear_comments(text: &str) -> Result<(), Box<Diagnostic>> {
    if !text.contains("/*/") {
        return Ok(());
    }
    let mut scanner = jsonc_parser::Scanner::new(text, &Default::default());
    let mut has_more = true;
    while has_more {
        has_more = matches!(scanner.scan(), Ok(Some(_)));
        let at = scanner.token_start();
        if text.get(at..).is_some_and(|rest| rest.starts_with("/*/")) {
            let mut unclear =
                Diagnostic::error(Code::Syntax, "it is unclear where a comment that starts with `/*/` ends")
                    .hint("put a space after `/*`");
            point_at(text, at..at + 3, &mut unclear);
            return Err(unclear.into());
        }
    }
    Ok(())
}

fn run(text: &str, stream: Option<Stream>) -> Result<Parsed, Box<Diagnostic>> {
    refuse_unclear_comments(text)?;
    let mut parser = serde_json_lenient::Deserializer::from_str(text);
    parser.disable_recursion_limit();
    let mut state = State { tape: Tape::default(), repeated: Vec::new(), too_deep: false, stream };
    let root = Value { state: &mut state, depth: 0, streamed: false };
    match root.deserialize(&mut parser).and_then(|()| parser.end()) {
        Ok(()) => Ok(Parsed { tape: state.tape, repeated: state.repeated }),
        Err(error) => Err(Box::new(explain(text, &error, state.too_deep))),
    }
}

/// Turns the parser's error into a diagnostic, with a hint for the mistakes that people commonly make.
fn explain(text: &str, error: &serde_json_lenient::Error, too_deep: bool) -> Diagnostic {
    let line_start: usize = text.split_inclusive('\n').take(error.line().saturating_sub(1)).map(str::len).sum();
    let at = text.floor_char_boundary((line_start + error.column()).saturating_sub(1));
    let said = error.to_string();
    let said = said.rsplit_once(" at line ").map_or(&*said, |(said, _)| said);
    let mut diagnostic = if too_deep {
        Diagnostic::error(Code::Limit, format!("the JSON is nested more than {} levels deep", limits::JSON_DEPTH))
            .hint("flatten the value")
    } else if said == "number out of range" {
        Diagnostic::error(Code::InvalidValue, "this number is too large for any type")
            .hint("for infinity, write \"inf\"")
    } else {
        Diagnostic::error(Code::Syntax, format!("this is not JSON: {said}")).hint(match &text[at..] {
            _ if text.trim().is_empty() => "the file is empty; restore it, or start it with `{`",
            _ if error.is_eof() && !text.contains('\n') && text.contains('\r') => {
                "its lines end in CR alone; save it with LF or CRLF"
            }
            _ if error.is_eof() => "the file ends early; close each `{`, `[` and `\"`",
            rest if rest.starts_with("<<<<") => "the file has an unresolved merge conflict",
            rest if rest.starts_with(['\'', '“', '”', '‘', '’']) => "JSON takes straight double quotes only",
            rest if rest.starts_with(|c: char| c.is_whitespace() && !c.is_ascii()) => {
                "this is a special space, such as a no-break space; type a plain one"
            }
            rest if rest.starts_with("NaN") || rest.starts_with(['I', 'i']) => {
                "write \"NaN\", \"inf\" or \"-inf\", in quotes"
            }
            rest if rest.starts_with("```") => "remove the Markdown fence around the JSON",
            _ if said == "invalid escape" => "write a backslash as `\\\\`, or use `/` in paths",
            _ => "look here, and just before, for a missing comma, quote or bracket",
        })
    };
    point_at(text, at..at, &mut diagnostic);
    diagnostic
}

struct Stream<'a> {
    key: &'a str,
    on_member: &'a mut dyn FnMut(Json, Json),
}

struct State<'a> {
    tape: Tape,
    repeated: Vec<(Token, String)>,
    too_deep: bool,
    stream: Option<Stream<'a>>,
}

impl State<'_> {
    fn note_repeated_keys(&mut self, object: u32) {
        /// Below this, comparing every pair beats hashing.
        const FEW: usize = 8;
        let Some(members) = self.tape.at(object).members() else { return };
        let mut few = [""; FEW];
        let mut many = (members.len() > FEW).then(|| HashSet::with_capacity(members.len()));
        for (index, (name, key, _)) in members.enumerate() {
            let repeated = match &mut many {
                Some(seen) => !seen.insert(name),
                None => {
                    few[index] = name;
                    few[..index].contains(&name)
                }
            };
            if repeated && self.repeated.len() <= limits::DIAGNOSTICS {
                self.repeated.push((key.token(), name.into()));
            }
        }
    }
}

struct Value<'a, 'b> {
    state: &'a mut State<'b>,
    depth: u32,
    streamed: bool,
}

impl<'b> Value<'_, 'b> {
    fn inner(&mut self) -> Value<'_, 'b> {
        Value { state: self.state, depth: self.depth + 1, streamed: false }
    }

    #[inline]
    fn push<E>(self, node: Node) -> Result<(), E> {
        self.state.tape.nodes.push(node);
        Ok(())
    }

    /// Starts an array or an object, and gives its index.
    fn open<E: de::Error>(&mut self) -> Result<u32, E> {
        if self.depth >= limits::JSON_DEPTH {
            self.state.too_deep = true;
            return Err(E::custom("too deep"));
        }
        self.state.tape.nodes.push(Node::Null);
        Ok(self.end() - 1)
    }

    fn end(&self) -> u32 {
        self.state.tape.nodes.len() as u32
    }

    fn stream_members<'de, A: MapAccess<'de>>(&mut self, map: &mut A) -> Result<(), A::Error> {
        let Some(stream) = self.state.stream.take() else { return Ok(()) };
        let first = self.end();
        let mut whole = std::mem::replace(&mut self.state.tape, Tape { first, ..Tape::default() });
        while map.next_key_seed(self.inner())?.is_some() {
            map.next_value_seed(self.inner())?;
            let tape = &mut self.state.tape;
            (stream.on_member)(tape.at(0), tape.at(1));
            tape.first += tape.nodes.len() as u32;
            tape.nodes.clear();
            tape.text.clear();
        }
        whole.gap = (first, self.state.tape.first - first);
        self.state.tape = whole;
        Ok(())
    }
}

impl<'de> DeserializeSeed<'de> for Value<'_, '_> {
    type Value = ();

    #[inline]
    fn deserialize<D: Deserializer<'de>>(self, deserializer: D) -> Result<(), D::Error> {
        deserializer.deserialize_any(self)
    }
}

impl<'de> Visitor<'de> for Value<'_, '_> {
    type Value = ();

    fn expecting(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str("a JSON value")
    }

    fn visit_unit<E>(self) -> Result<(), E> {
        self.push(Node::Null)
    }

    fn visit_bool<E>(self, value: bool) -> Result<(), E> {
        self.push(Node::Bool(value))
    }

    fn visit_i64<E>(self, value: i64) -> Result<(), E> {
        self.push(Node::Negative(value))
    }

    fn visit_u64<E>(self, value: u64) -> Result<(), E> {
        self.push(Node::Unsigned(value))
    }

    fn visit_f64<E>(self, value: f64) -> Result<(), E> {
        self.push(Node::Float(value))
    }

    fn visit_str<E>(self, value: &str) -> Result<(), E> {
        let span = Span::push_text(&mut self.state.tape.text, value);
        self.push(Node::Text(span))
    }

    fn visit_seq<A: SeqAccess<'de>>(mut self, mut items: A) -> Result<(), A::Error> {
        let index = self.open()?;
        let mut len = 0;
        while items.next_element_seed(self.inner())?.is_some() {
            len += 1;
        }
        self.state.tape.nodes[index as usize] = Node::Array { len, end: self.end() };
        Ok(())
    }

    fn visit_map<A: MapAccess<'de>>(mut self, mut map: A) -> Result<(), A::Error> {
        let index = self.open()?;
        let mut len = 0;
        // A bit for each length of key. Most objects have keys of different lengths, and need no closer look.
        let mut lengths = 0u64;
        let mut may_repeat = false;
        if self.streamed {
            self.stream_members(&mut map)?;
        } else {
            while map.next_key_seed(self.inner())?.is_some() {
                let key = self.state.tape.at(self.end() - 1);
                let bit = if let Node::Text(span) = key.node() { 1 << (span.len % 64) } else { 0 };
                may_repeat |= lengths & bit != 0;
                lengths |= bit;
                let streamed =
                    self.depth == 0 && self.state.stream.as_ref().is_some_and(|s| key.as_str() == Some(s.key));
                map.next_value_seed(Value { streamed, ..self.inner() })?;
                len += 1;
            }
        }
        self.state.tape.nodes[index as usize] = Node::Object { len, end: self.end() };
        if may_repeat {
            self.state.note_repeated_keys(index);
        }
        Ok(())
    }
}
