//! A parsed JSON value as one flat list of nodes, which takes two allocations where a tree would take one for each.

use crate::span::Span;

/// The number of a key or value in its file, counting each scalar, key, `{` and `[`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub(crate) struct Token(pub u32);

impl Token {
    /// For a problem of a file that has no text to point into.
    pub const NONE: Self = Self(u32::MAX);
}

#[derive(Clone, Copy, Debug)]
pub(crate) enum Node {
    Null,
    Bool(bool),
    Negative(i64),
    Unsigned(u64),
    Float(f64),
    Text(Span),
    /// `end` is the index after the last node inside.
    Array {
        len: u32,
        end: u32,
    },
    Object {
        len: u32,
        end: u32,
    },
}

impl Node {
    #[inline]
    pub fn as_number(self) -> Option<f64> {
        match self {
            Self::Float(number) => Some(number),
            Self::Unsigned(number) => Some(number as f64),
            Self::Negative(number) => Some(number as f64),
            _ => None,
        }
    }
}

#[derive(Clone, Debug, Default)]
pub(crate) struct Tape {
    pub(super) nodes: Vec<Node>,
    pub(super) text: String,
    /// The token of the first node.
    pub(super) first: u32,
    /// The index at which streamed tokens were left out, and how many.
    pub(super) gap: (u32, u32),
}

impl Tape {
    pub fn root(&self) -> Json<'_> {
        self.at(0)
    }

    pub fn at(&self, index: u32) -> Json<'_> {
        Json { tape: self, index }
    }
}

/// One value on a tape.
#[derive(Clone, Copy)]
pub(crate) struct Json<'a> {
    tape: &'a Tape,
    index: u32,
}

impl<'a> Json<'a> {
    #[inline]
    pub fn node(self) -> Node {
        self.tape.nodes[self.index as usize]
    }

    /// Its place on the tape, for [`Tape::at`].
    pub fn index(self) -> u32 {
        self.index
    }

    pub fn token(self) -> Token {
        let (gap_at, gap) = self.tape.gap;
        Token(self.tape.first + self.index + if self.index >= gap_at { gap } else { 0 })
    }

    pub fn is_null(self) -> bool {
        matches!(self.node(), Node::Null)
    }

    pub fn as_bool(self) -> Option<bool> {
        if let Node::Bool(value) = self.node() { Some(value) } else { None }
    }

    #[inline]
    pub fn as_str(self) -> Option<&'a str> {
        if let Node::Text(span) = self.node() { Some(&self.tape.text[span.range()]) } else { None }
    }

    /// A whole number, also when it is written as `3.0`. Past 2^53 a float no longer says which number was written.
    pub fn as_integer(self) -> Option<i128> {
        match self.node() {
            Node::Negative(value) => Some(value.into()),
            Node::Unsigned(value) => Some(value.into()),
            Node::Float(value) if value.fract() == 0.0 && value.abs() < 2f64.powi(53) => Some(value as i128),
            _ => None,
        }
    }

    #[inline]
    pub fn as_number(self) -> Option<f64> {
        self.node().as_number()
    }

    /// A copy that outlives this tape, with the same tokens.
    pub fn to_tape(self) -> Tape {
        let mut copy = Tape { first: self.token().0, ..Tape::default() };
        for node in &self.tape.nodes[self.index as usize..self.following().index as usize] {
            copy.nodes.push(match *node {
                Node::Text(span) => Node::Text(Span::push_text(&mut copy.text, &self.tape.text[span.range()])),
                Node::Array { len, end } => Node::Array { len, end: end - self.index },
                Node::Object { len, end } => Node::Object { len, end: end - self.index },
                scalar => scalar,
            });
        }
        copy
    }

    pub fn items(self) -> Option<impl ExactSizeIterator<Item = Json<'a>> + Clone> {
        let Node::Array { len, .. } = self.node() else { return None };
        let mut next = self.first_inside();
        Some((0..len).map(move |_| {
            let item = next;
            next = item.following();
            item
        }))
    }

    /// The items of an array that holds no array or object with anything in it.
    #[inline]
    pub fn plain_items(self) -> Option<&'a [Node]> {
        let Node::Array { len, end } = self.node() else { return None };
        Some(&self.tape.nodes[self.index as usize + 1..end as usize]).filter(|items| items.len() == len as usize)
    }

    /// Each member as its key's text, its key and its value.
    pub fn members(self) -> Option<impl ExactSizeIterator<Item = (&'a str, Json<'a>, Json<'a>)> + Clone> {
        let Node::Object { len, .. } = self.node() else { return None };
        let mut next = self.first_inside();
        Some((0..len).map(move |_| {
            let key = next;
            let value = next.following();
            next = value.following();
            (key.as_str().unwrap_or_default(), key, value)
        }))
    }

    pub fn get(self, name: &str) -> Option<Json<'a>> {
        self.members()?.find(|(key, ..)| *key == name).map(|(.., value)| value)
    }

    /// How a message names this value.
    pub fn describe(self) -> String {
        const LONGEST: usize = 40;
        match self.node() {
            Node::Array { len: 1, .. } => "an array of 1 item".into(),
            Node::Array { len, .. } => format!("an array of {len} items"),
            Node::Object { .. } => "an object".into(),
            Node::Text(span) if span.len as usize > LONGEST => "text".into(),
            _ => format!("`{}`", self.to_value()),
        }
    }

    pub fn to_value(self) -> serde_json::Value {
        match self.node() {
            Node::Null => serde_json::Value::Null,
            Node::Bool(value) => value.into(),
            Node::Negative(value) => value.into(),
            Node::Unsigned(value) => value.into(),
            Node::Float(value) => value.into(),
            Node::Text(_) => self.as_str().into(),
            Node::Array { .. } => self.items().into_iter().flatten().map(Json::to_value).collect(),
            Node::Object { .. } => {
                self.members().into_iter().flatten().map(|(key, _, value)| (key, value.to_value())).collect()
            }
        }
    }

    fn first_inside(self) -> Self {
        self.tape.at(self.index + 1)
    }

    #[inline]
    pub(super) fn following(self) -> Self {
        match self.node() {
            Node::Array { end, .. } | Node::Object { end, .. } => self.tape.at(end),
            _ => self.tape.at(self.index + 1),
        }
    }
}
