//! A scene file as text, for changing it without loss.
//!
//! A [`Document`] knows where the entities are and nothing of what they mean. It keeps comments, order, spacing, line
//! ends and encoding, so an untouched one gives back the bytes that it was read from.
//!
//! ```
//! use maquette_core::document::{Document, Matching};
//! use serde_json::json;
//!
//! let text = r#"{ "maquette": 2, "entities": { "a": { "name": "Old" /* mine */ } } }"#;
//! let mut document = Document::read(text.as_bytes(), "main.scene.json")?;
//! document.set_entry(Some("a"), &json!({ "name": "New" }), Matching::Keys);
//! assert_eq!(document.text(), text.replace("Old", "New"));
//! # Ok::<(), maquette_core::Report>(())
//! ```

mod container;
mod layout;
mod update;
mod words;

use std::sync::Arc;

#[doc(hidden)]
pub use container::{Container, Item, comments, split_file};
use hashbrown::HashMap;
#[doc(hidden)]
pub use layout::Style;
pub use layout::pretty;
use rayon::prelude::*;
use serde_json::Value;
pub use update::Matching;
#[doc(hidden)]
pub use update::same;

#[doc(hidden)]
pub use crate::json::value_of;
use crate::{Code, Diagnostic, Project, Reference, Report, json, limits};

const ENTITIES: &str = "entities";
/// The bytes from which a second thread pays.
const LARGE: usize = 1 << 16;

/// A scene file's text. Changing one entity costs no more than that entity's size.
#[derive(Clone, Debug)]
pub struct Document {
    encoding: Encoding,
    style: Style,
    frame: Frame,
    order: Vec<Arc<str>>,
    entities: HashMap<Arc<str>, Item>,
    journal: Vec<Step>,
    /// The index behind [`mentioning`](Self::mentioning), made when first needed.
    words: Option<words::Words>,
}

#[derive(Clone, Copy, Debug)]
enum Encoding {
    Utf8,
    MarkedUtf8,
    Utf16 { to_bytes: fn(u16) -> [u8; 2] },
}

impl Encoding {
    fn of(bytes: &[u8]) -> Self {
        match bytes {
            [0xef, 0xbb, 0xbf, ..] => Self::MarkedUtf8,
            [0xff, 0xfe, ..] => Self::Utf16 { to_bytes: u16::to_le_bytes },
            [0xfe, 0xff, ..] => Self::Utf16 { to_bytes: u16::to_be_bytes },
            _ => Self::Utf8,
        }
    }
}

/// All of the text but the entities.
#[derive(Clone, Debug)]
struct Frame {
    prefix: String,
    /// The top level. Its member `entities` stands in for `list`.
    root: Container,
    list: Container,
    suffix: String,
}

/// The way back from some changes. See [`Document::take_changes`].
#[derive(Clone, Debug, Default)]
pub struct Changes(Vec<Step>);

#[derive(Clone, Debug)]
enum Step {
    Frame(Box<Frame>),
    Replace(Arc<str>, Item),
    Insert(usize, Arc<str>, Item),
    Remove(usize),
    Order(Vec<Arc<str>>),
    Whole(Box<Document>),
}

impl Changes {
    /// Whether nothing changed.
    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }
}

impl Default for Document {
    /// A scene with only a root.
    fn default() -> Self {
        Self::of_valid(&format!("{{\n  \"maquette\": {}\n}}\n", limits::FORMAT_VERSION), Encoding::Utf8)
    }
}

impl Document {
    /// Reads a file. `file` names it in diagnostics.
    pub fn read(bytes: &[u8], file: &str) -> Result<Self, Report> {
        let text = json::decode(bytes).map_err(|diagnostic| diagnostic.in_file(file))?;
        let mut are_objects = true;
        let mut count = 0;
        let mut check = || {
            json::parse_streaming(&text, ENTITIES, &mut |_, body| {
                are_objects &= body.members().is_some();
                count += 1;
            })
        };
        // Cutting makes nonsense of bad text, but nothing worse, so it need not wait for the check.
        let cut = || Self::of_valid(&text, Encoding::of(bytes));
        let (parsed, document) = if text.len() < LARGE { (check(), cut()) } else { rayon::join(check, cut) };
        let parsed = parsed.map_err(|diagnostic| diagnostic.in_file(file))?;
        let root = parsed.tape.root();
        let refuse = |message: &str, hint| Diagnostic::error(Code::InvalidScene, message).in_file(file).hint(hint);
        if !are_objects || root.members().is_none() || root.get(ENTITIES).is_some_and(|list| list.members().is_none()) {
            let message = "a scene, its `entities` and each of those must be an object";
            return Err(refuse(message, "`maquette check` shows the place").into());
        }
        if root.get("maquette").and_then(|version| version.as_integer()) > Some(limits::FORMAT_VERSION.into()) {
            return Err(refuse("this scene is from a newer Maquette", "update Maquette").into());
        }
        if !parsed.repeated.is_empty() || document.entities.len() < count {
            // A key stands twice. The full reader reports each with its place.
            json::read(bytes, file)?;
        }
        Ok(document)
    }

    /// Reads one of a project's scenes to change it. Refuses one whose text is generated or is in a pack.
    pub fn of_scene(project: &Project, scene: &Reference) -> Result<Self, Report> {
        if scene.has_generated_text() || project.is_pack() {
            return Err(Report::invalid_call(
                format!("`{scene}` is a model or is packed, so it has no text to change"),
                "override its entities in an instance or a variant; a model cannot be unpacked",
            ));
        }
        let path = project.path_of(scene)?;
        Self::read(&project.read(&path)?, &path)
    }

    fn of_valid(text: &str, encoding: Encoding) -> Self {
        let (prefix, body) = text.split_at(container::space_end(text, 0));
        let mut list = Container::default();
        let cut = Container::cut_with(body, |item, at| {
            if item.key() == ENTITIES {
                let inside = body.get(at..).unwrap_or_default();
                let len;
                (list, len) = Container::cut_with(inside, |_, at| container::value_end(inside, at)).unwrap_or_default();
                at + len
            } else {
                container::value_end(body, at)
            }
        });
        let (mut root, len) = cut.unwrap_or_default();
        for item in root.items.iter_mut().filter(|item| item.key() == ENTITIES) {
            item.value = "{}".into();
        }
        let items = std::mem::take(&mut list.items);
        let order: Vec<Arc<str>> = items.iter().map(|item| item.key().into()).collect();
        let is_crlf = text.find('\n').is_some_and(|end| text[..end].ends_with('\r'));
        let indent = root.items.iter().find_map(Item::indent).filter(|indent| !indent.is_empty());
        Self {
            encoding,
            style: Style { newline: if is_crlf { "\r\n" } else { "\n" }, indent: indent.unwrap_or("  ").into() },
            frame: Frame { prefix: prefix.into(), root, list, suffix: body[len..].into() },
            entities: order.iter().cloned().zip(items).collect(),
            order,
            journal: Vec::new(),
            words: None,
        }
    }

    /// The file's text.
    pub fn text(&self) -> String {
        let Frame { prefix, root, list, suffix } = &self.frame;
        let len: usize =
            self.entities.values().map(|it| it.lead.len() + it.head.len() + it.value.len() + it.trail.len() + 1).sum();
        let mut text = String::with_capacity(len + 4096) + prefix;
        let mut items = self.order.iter().map(|key| &self.entities[key]);
        root.join_items(root.items.iter(), &mut text, |item, text| {
            if item.key() == ENTITIES {
                list.join_items(&mut items, text, |item, text| text.push_str(&item.value))
            } else {
                text.push_str(&item.value)
            }
        });
        text + suffix
    }

    /// The file's bytes, in the encoding that it was read in.
    pub fn bytes(&self) -> Vec<u8> {
        self.encode(self.text())
    }

    /// Encodes text as this file is.
    pub fn encode(&self, text: String) -> Vec<u8> {
        match self.encoding {
            Encoding::Utf8 => text.into(),
            Encoding::MarkedUtf8 => ["\u{feff}", &text].concat().into(),
            Encoding::Utf16 { to_bytes } => {
                [0xfeff].into_iter().chain(text.encode_utf16()).flat_map(to_bytes).collect()
            }
        }
    }

    /// The file's bytes in the standard layout. Comments, order, line ends and encoding stay.
    pub fn formatted(&self) -> Vec<u8> {
        let style = Style { newline: self.style.newline, ..Style::default() };
        let Frame { prefix, suffix, .. } = &self.frame;
        let whole = self.text();
        let mut text = String::new();
        let is_apart = style.above(prefix, "", false, &mut text);
        text.push_str(style.newline);
        if is_apart {
            text.push_str(style.newline);
        }
        style.lay_out(&whole[prefix.len()..whole.len() - suffix.len()], "", None, &mut text);
        style.above(suffix, "", true, &mut text);
        self.encode([text.trim_start(), style.newline].concat())
    }

    /// How the file ends and indents its lines.
    #[doc(hidden)]
    pub fn style(&self) -> &Style {
        &self.style
    }

    /// The keys of its entities, in order.
    pub fn keys(&self) -> impl ExactSizeIterator<Item = &str> + DoubleEndedIterator {
        self.order.iter().map(|key| &**key)
    }

    /// An entity as it is written, with its comments.
    #[doc(hidden)]
    pub fn item(&self, key: &str) -> Option<&Item> {
        self.entities.get(key)
    }

    /// The entry of an entity, or with no key that of the root. The root's `entities` is shown empty.
    pub fn entry(&self, key: Option<&str>) -> Option<Value> {
        Some(match key {
            Some(key) => value_of(&self.item(key)?.value),
            None => value_of(&self.frame.root.join()),
        })
    }

    /// Makes an entry say `value`, an object, by changing as little text as will do. A new entity goes last.
    pub fn set_entry(&mut self, key: Option<&str>, value: &Value, matching: Matching) {
        let Some(key) = key else { return self.set_root(value.clone(), matching) };
        let indent = self.list_indent();
        match self.entities.get_key_value(key) {
            Some((key, old)) => {
                let mut item = old.clone();
                self.style.update(&mut item, &indent, value, matching);
                if item != *old {
                    self.apply(Step::Replace(key.clone(), item));
                }
            }
            None => {
                self.open_list();
                let item = self.style.item(&self.lead(), &self.list_indent(), Some(key), value);
                self.apply(Step::Insert(self.order.len(), key.into(), item));
            }
        }
    }

    fn set_root(&mut self, mut value: Value, matching: Matching) {
        let old = value_of(&self.frame.root.join());
        if let (Some(list), Some(members)) = (old.get(ENTITIES), value.as_object_mut()) {
            members.insert(ENTITIES.into(), list.clone());
        }
        if !same(&old, &value) {
            let mut frame = self.frame.clone();
            self.style.change_container(&mut frame.root, "", &old, &value, matching);
            self.apply(Step::Frame(frame.into()));
        }
    }

    /// Adds an entity as it is written elsewhere, under a key that is free, in front of `before`, or last.
    #[doc(hidden)]
    pub fn insert(&mut self, key: &str, mut item: Item, before: Option<&str>) {
        self.open_list();
        let lead = self.lead();
        item.take_heading();
        item.set_key(key);
        let from = format!("\n{}", item.indent().unwrap_or_default());
        let to = lead.trim_start_matches('\r');
        for text in [&mut item.lead, &mut item.head, &mut item.value, &mut item.after, &mut item.trail] {
            let moved = text.replace("\r\n", "\n").replace(&from, if to.contains('\n') { to } else { &from });
            *text = moved.replace('\n', self.style.newline);
        }
        if !item.lead.contains('/') {
            item.lead = lead;
        }
        let place = before.and_then(|before| self.place_of(before)).unwrap_or(self.order.len());
        self.apply(Step::Insert(place, key.into(), item));
    }

    /// Removes an entity with its comments, and gives it. Comments that head a section stay.
    #[doc(hidden)]
    pub fn remove(&mut self, key: &str) -> Option<Item> {
        let place = self.place_of(key)?;
        Some(self.remove_at(place))
    }

    /// Removes several entities, in time that grows with the file and not with their number.
    pub fn remove_all(&mut self, keys: &[&str]) {
        const FEW: usize = 64;
        if keys.len() <= FEW {
            for key in keys {
                self.remove(key);
            }
            return;
        }
        let gone: hashbrown::HashSet<&str> = keys.iter().copied().collect();
        let mut kept = Vec::new();
        let mut heading = String::new();
        // From the end, where nothing has to close the gap.
        while let Some(key) = self.order.last().cloned() {
            kept.push((self.entities[&key].clone(), key));
            self.apply(Step::Remove(self.order.len() - 1));
        }
        for (mut item, key) in kept.into_iter().rev() {
            if gone.contains(&*key) {
                heading += &item.take_heading();
            } else {
                item.lead.insert_str(0, &std::mem::take(&mut heading));
                self.apply(Step::Insert(self.order.len(), key, item));
            }
        }
        self.keep_heading(&heading, self.order.len());
    }

    fn remove_at(&mut self, place: usize) -> Item {
        let mut item = self.entities[&self.order[place]].clone();
        self.apply(Step::Remove(place));
        self.keep_heading(&item.take_heading(), place);
        item
    }

    fn keep_heading(&mut self, heading: &str, place: usize) {
        match self.order.get(place).cloned() {
            _ if heading.is_empty() => {}
            Some(next) => {
                let mut item = self.entities[&next].clone();
                item.lead.insert_str(0, heading);
                self.apply(Step::Replace(next, item));
            }
            None => {
                let mut frame = self.frame.clone();
                frame.list.closing.insert_str(0, heading);
                self.apply(Step::Frame(frame.into()));
            }
        }
        if self.order.is_empty() && self.frame.list.has_last_comma {
            let mut frame = self.frame.clone();
            frame.list.has_last_comma = false;
            self.apply(Step::Frame(frame.into()));
        }
    }

    /// Sorts things by the places of their entities.
    #[doc(hidden)]
    pub fn sort_like<T>(&self, things: &mut [T], key: impl Fn(&T) -> &str) {
        const FEW: usize = 16;
        if things.len() <= FEW {
            things.sort_by_cached_key(|thing| self.place_of(key(thing)));
        } else {
            let places: HashMap<&str, usize> = self.keys().zip(0..).collect();
            things.sort_by_cached_key(|thing| places.get(key(thing)).copied());
        }
    }

    /// Puts the comments that `old` had inside, and that the entity no longer has, in front of it.
    #[doc(hidden)]
    pub fn rescue_comments(&mut self, key: &str, old: &Item) {
        let Some((key, item)) = self.entities.get_key_value(key) else { return };
        let lost =
            container::texts_and_comments(&old.value).filter(|it| it.starts_with('/') && !item.value.contains(it));
        let line = [self.style.newline, item.indent().unwrap_or_default()].concat();
        let mut lead = item.lead.clone();
        for comment in lost {
            lead.extend([comment, &line]);
        }
        if lead != item.lead {
            self.apply(Step::Replace(key.clone(), Item { lead, ..item.clone() }));
        }
    }

    /// Becomes another document, as one change.
    pub fn replace(&mut self, other: Self) {
        self.apply(Step::Whole(other.into()));
    }

    /// Sorts the entities by a key for each present place.
    pub fn sort_by_key<K: Ord>(&mut self, key: impl Fn(usize) -> K) {
        let mut places: Vec<usize> = (0..self.order.len()).collect();
        if !places.is_sorted_by_key(|place| key(*place)) {
            places.sort_by_key(|place| key(*place));
            self.apply(Step::Order(places.into_iter().map(|place| self.order[place].clone()).collect()));
        }
    }

    /// The entities that may have an address with one of these first keys, sorted. Some of them may not have one.
    #[doc(hidden)]
    pub fn mentioning<'a>(&mut self, keys: impl IntoIterator<Item = &'a str>) -> Vec<String> {
        let keys: hashbrown::HashSet<&str> = keys.into_iter().collect();
        if keys.is_empty() {
            return Vec::new();
        }
        let words = self.words.get_or_insert_with(|| {
            words::Words::of(self.order.par_iter().map(|key| (key, &*self.entities[key].value)))
        });
        let mut found: Vec<&Arc<str>> = keys.iter().flat_map(|key| words.entities(key, &self.order)).collect();
        found.sort_unstable();
        found.dedup();
        found.into_iter().filter(|key| self.entities.contains_key(*key)).map(|key| key.to_string()).collect()
    }

    /// How many entities stand before this one.
    pub fn place_of(&self, key: &str) -> Option<usize> {
        let (key, _) = self.entities.get_key_value(key)?;
        self.order.iter().rposition(|other| Arc::ptr_eq(other, key))
    }

    fn list_indent(&self) -> String {
        let list = self.frame.root.items.iter().find(|item| item.key() == ENTITIES);
        list.and_then(Item::indent).unwrap_or_default().into()
    }

    fn lead(&self) -> String {
        let last = self.order.last().map(|key| &self.entities[key]);
        self.style.lead_in(&self.frame.list, last, &self.list_indent())
    }

    /// Makes room for a first entity.
    fn open_list(&mut self) {
        if !self.order.is_empty() {
            return;
        }
        let mut root = value_of(&self.frame.root.join());
        root[ENTITIES] = serde_json::Map::new().into();
        self.set_root(root, Matching::Keys);
        if !self.frame.list.closing.contains('\n') {
            let mut frame = self.frame.clone();
            frame.list.closing = [frame.list.closing.trim_end(), self.style.newline, &self.list_indent()].concat();
            self.apply(Step::Frame(frame.into()));
        }
    }

    /// How many changes [`take_changes`](Self::take_changes) would give.
    #[doc(hidden)]
    pub fn change_count(&self) -> usize {
        self.journal.len()
    }

    /// The way back from all changes since the last call.
    pub fn take_changes(&mut self) -> Changes {
        Changes(std::mem::take(&mut self.journal))
    }

    /// Takes back the latest changes, to the byte. Gives the way back from that in turn.
    pub fn revert(&mut self, changes: Changes) -> Changes {
        let earlier = std::mem::take(&mut self.journal);
        for step in changes.0.into_iter().rev() {
            self.apply(step);
        }
        Changes(std::mem::replace(&mut self.journal, earlier))
    }

    /// Makes one change, and notes its way back. Every change goes through here.
    fn apply(&mut self, step: Step) {
        if let (Some(words), Step::Replace(key, item) | Step::Insert(_, key, item)) = (&mut self.words, &step) {
            words.note(key, &item.value);
        }
        let back = match step {
            Step::Whole(mut other) => {
                std::mem::swap(self, &mut other);
                self.journal = std::mem::take(&mut other.journal);
                Step::Whole(other)
            }
            Step::Order(order) => Step::Order(std::mem::replace(&mut self.order, order)),
            Step::Frame(frame) => Step::Frame(std::mem::replace(&mut self.frame, *frame).into()),
            Step::Replace(key, item) => Step::Replace(key.clone(), self.entities.insert(key, item).unwrap_or_default()),
            Step::Insert(place, key, item) => {
                self.order.insert(place, key.clone());
                self.entities.insert(key, item);
                Step::Remove(place)
            }
            Step::Remove(place) => {
                let key = self.order.remove(place);
                Step::Insert(place, key.clone(), self.entities.remove(&key).unwrap_or_default())
            }
        };
        self.journal.push(back);
    }
}
