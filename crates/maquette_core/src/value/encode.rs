//! Checks JSON against a type and encodes it as a packed value.

use hashbrown::HashSet;
use smallvec::SmallVec;

use super::{Edit, FieldPath, Inline, Writer, colour, spelling};
use crate::{
    AssetKind, Code, Diagnostic, Reference, did_you_mean,
    json::{self, Json, Node, Token},
    limits,
    types::{
        Colour, Field, Kind, Scalar, Schema, TypeRef, Variant,
        patching::{Editing, position},
    },
};

/// Up to here, an `f32` holds every whole number.
const EXACT_IN_F32: f64 = (1 << f32::MANTISSA_DIGITS) as f64;

const UPGRADE_HINT: &str = "register an upgrade for the type, to convert it in another way";

/// What an asset field takes.
#[derive(Clone, Copy)]
pub(crate) struct Wanted<'a> {
    pub kind: AssetKind,
    /// The name of a type of data asset.
    pub of: Option<&'a str>,
}

/// What a value needs from the place that it is written in.
pub(crate) trait Context {
    /// The packed form of an address.
    fn entity(&mut self, address: &str, token: Token) -> Result<u64, Box<Diagnostic>>;
    fn asset(&mut self, written: &str, wanted: Wanted, token: Token) -> Result<Reference, Box<Diagnostic>>;
    fn report(&mut self, token: Token, diagnostic: Diagnostic);

    /// Whether a number or an array that its field cannot hold becomes the nearest that it can. Nobody can mend a player's save.
    fn is_save(&self) -> bool {
        false
    }
}

/// Which ways of writing a value are read.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) enum Dialect {
    /// Lists, maps, vectors and inline assets are written whole, as in a default or in what [`to_json`](super::to_json)
    /// gives.
    Whole,
    /// Lists and vectors can be edited. Maps and inline assets replace what is inherited.
    Version1,
    /// All of them can be edited.
    #[default]
    Version2,
}

impl Dialect {
    pub fn of_version(version: u64) -> Self {
        if version == 1 { Self::Version1 } else { Self::Version2 }
    }
}

pub(crate) struct Outcome {
    /// Whether a value was written. A faulty part is left out with the smallest thing that holds it.
    pub has_value: bool,
    /// The value, if it holds edits. Then nothing has been appended.
    pub edit: Option<Edit>,
    /// Whether nothing was left out for an error other than an unknown field.
    pub is_clean: bool,
    /// About how many bytes the defaults will add.
    pub left_to_defaults: u64,
}

/// Appends the packed form of `json`, and tells `context` of each problem.
pub(crate) fn encode(
    schema: &Schema,
    ty: TypeRef,
    json: Json,
    dialect: Dialect,
    out: &mut Vec<u8>,
    context: &mut impl Context,
) -> Outcome {
    let start = out.len();
    let out = Writer::new(out);
    let mut encoder =
        Encoder { schema, out, context, dialect, problems: Vec::new(), met_edit: false, left_to_defaults: 0 };
    let mut has_value = encoder.value(ty, json, &FieldPath::Root).is_some();
    let mut edit = None;
    if !has_value || encoder.met_edit {
        encoder.out.rewind(start);
    }
    if encoder.met_edit {
        encoder.problems.clear();
        edit = encoder.edit_of_parts(ty, json, &FieldPath::Root);
        has_value = edit.is_some();
    }
    let mut is_clean = true;
    for (token, diagnostic) in encoder.problems {
        is_clean &= diagnostic.code == Code::UnknownField || !diagnostic.is_error();
        encoder.context.report(token, diagnostic);
    }
    Outcome { has_value, edit, is_clean, left_to_defaults: encoder.left_to_defaults }
}

pub(super) type WrittenFields<'j> = SmallVec<(usize, Json<'j>), 8>;

pub(super) struct Encoder<'a, C> {
    pub schema: &'a Schema,
    pub out: Writer<'a>,
    context: &'a mut C,
    pub dialect: Dialect,
    /// Held back until the end, since a value that holds edits is read a second time.
    pub problems: Vec<(Token, Diagnostic)>,
    /// Whether the value in hand holds an edit, which the packed form cannot.
    pub met_edit: bool,
    left_to_defaults: u64,
}

impl<C: Context> Encoder<'_, C> {
    #[cold]
    pub fn fail<T>(&mut self, at: Json, path: &FieldPath, diagnostic: Diagnostic) -> Option<T> {
        // No report holds more, but warnings must not crowd out an error.
        let is_full = self.problems.len() > limits::DIAGNOSTICS;
        if !is_full || (diagnostic.is_error() && self.problems.len() <= 2 * limits::DIAGNOSTICS) {
            self.problems.push((at.token(), diagnostic.at_field(path)));
        }
        None
    }

    /// What `write` appends, taken out again.
    pub fn aside(&mut self, write: impl FnOnce(&mut Self) -> Option<()>) -> Option<Vec<u8>> {
        let start = self.out.position();
        let packed = write(self).map(|()| self.out.since(start).to_vec());
        self.out.rewind(start);
        packed
    }

    #[cold]
    pub fn expected<T>(&mut self, at: Json, path: &FieldPath, expected: &str) -> Option<T> {
        let message = format!("expected {expected}, found {}", at.describe());
        let is_key = matches!(path, FieldPath::Name(_, name) if at.as_str() == Some(name));
        let quoted =
            !is_key && at.as_str().is_some_and(|text| text.parse::<f64>().is_ok() || text.parse::<bool>().is_ok());
        let hint = if quoted { format!("write {expected}, with no quotes") } else { format!("write {expected}") };
        self.fail(at, path, Diagnostic::error(Code::InvalidValue, message).hint(hint))
    }

    #[inline]
    pub fn value(&mut self, ty: TypeRef, json: Json, path: &FieldPath) -> Option<()> {
        let about = &self.schema[ty];
        if let Some(spelling) = about.spelling {
            return self.spelled(ty, spelling, json, path);
        }
        if matches!(json.node(), Node::Object { .. }) {
            if !matches!(about.kind, Kind::Struct(_)) && self.is_edit(ty) {
                self.met_edit = true;
                return Some(());
            }
        } else if let Some(colour) = about.colour {
            return self.colour(colour, json, path);
        }
        self.by_kind(ty, json, path)
    }

    /// Whether an object that stands for a value of this type edits it.
    fn is_edit(&self, ty: TypeRef) -> bool {
        match Editing::of(self.schema, ty) {
            None => false,
            Some(Editing::Inline(_)) => self.dialect == Dialect::Version2,
            Some(Editing::Entries { key, .. }) if self.schema[key].kind.is_map_key() => {
                self.dialect == Dialect::Version2
            }
            Some(Editing::Entries { .. } | Editing::Items { .. } | Editing::Positions) => {
                self.dialect != Dialect::Whole
            }
        }
    }

    pub fn by_kind(&mut self, ty: TypeRef, json: Json, path: &FieldPath) -> Option<()> {
        let schema = self.schema;
        match &schema[ty].kind {
            Kind::Scalar(scalar) => self.scalar(*scalar, json, path)?,
            Kind::Text => {
                let text = json.as_str().or_else(|| self.expected(json, path, "text in quotes"))?;
                self.out.text(text);
            }
            Kind::Any => self.out.text(&json.to_value().to_string()),
            Kind::Entity => {
                let address = json.as_str().or_else(|| self.expected(json, path, "an entity's address"))?;
                match self.context.entity(address, json.token()) {
                    Ok(word) => self.out.entity(word),
                    Err(error) => return self.fail(json, path, *error),
                }
            }
            Kind::Asset(..) if let Some(of) = schema.asset_type(ty).filter(|_| json.as_str().is_none()) => {
                // An inline asset is encoded for its checks and its references, and then held as text.
                let packed = self.aside(|this| this.value(schema[of].ty, json, path))?;
                if !self.met_edit {
                    self.out.text(&Inline::text_of(schema, &schema[of], &packed));
                }
            }
            Kind::Asset(kind, usage) => {
                match json.as_str().or_else(|| self.expected(json, path, "an asset reference, or \"\" for none"))? {
                    "" => self.out.text(""),
                    written => {
                        let kind = if usage.needs_scene() { AssetKind::Scene } else { *kind };
                        let wanted = Wanted { kind, of: schema[ty].asset_of.as_deref() };
                        match self.context.asset(written, wanted, json.token()) {
                            Ok(reference) => self.out.text(reference.as_str()),
                            Err(error) => return self.fail(json, path, *error),
                        }
                    }
                }
            }
            Kind::Option(inner)
                if matches!(schema[*inner].kind, Kind::Option(_))
                    && let Some(content) = json.get("Some") =>
            {
                self.out.flag(true);
                self.value(*inner, content, path)?;
            }
            Kind::Option(inner) => {
                self.out.flag(!json.is_null());
                if !json.is_null() {
                    self.value(*inner, json, path)?;
                }
            }
            Kind::List(item) => {
                let items = json.items().or_else(|| self.expected(json, path, "an array"))?;
                self.counted(items.enumerate(), |this, (index, json)| {
                    let path = FieldPath::Index(path, index);
                    match schema[*item].kind {
                        Kind::Option(_) if this.context.is_save() => this.value_or_default(*item, json, &path),
                        _ => this.value(*item, json, &path),
                    }
                });
            }
            Kind::Map { key, value } if !schema[*key].kind.is_map_key() => {
                let pairs = json.items().or_else(|| self.expected(json, path, "an array of [key, value] pairs"))?;
                let mut seen = HashSet::new();
                self.counted(pairs.enumerate(), |this, (index, pair)| {
                    let path = FieldPath::Index(path, index);
                    let (key, entry) = this.pair(*key, pair, &path, &mut seen)?;
                    this.out.raw(&key);
                    this.value(*value, entry, &path)
                });
            }
            Kind::Map { key, value } => {
                let members = json.members().or_else(|| self.expected(json, path, "an object"))?;
                self.counted(members, |this, (name, key_json, value_json)| {
                    let path = FieldPath::Name(path, name);
                    this.map_key(*key, name, key_json, &path)?;
                    this.value(*value, value_json, &path)
                });
            }
            Kind::Array(item, len) if json.as_number().is_some() && spelling::is_float_vector(schema, ty) => {
                for _ in 0..*len {
                    self.value(*item, json, path)?;
                }
            }
            Kind::Array(item, len) if self.plain_floats(*item, *len, json) => {}
            Kind::Array(item, len)
                if self.context.is_save() && schema[*item].default_value().is_some() && json.items().is_some() =>
            {
                self.saved_array(*item, *len as usize, json, path)?;
            }
            Kind::Array(item, len) => self.fixed(std::iter::repeat_n(*item, *len as usize), json, path)?,
            Kind::Tuple(items) if items.is_empty() && json.is_null() => {}
            Kind::Tuple(items) => self.fixed(items.iter().copied(), json, path)?,
            Kind::Struct(fields) => self.structure(ty, fields, json, path)?,
            Kind::Enum(variants) => self.variant(variants, json, path)?,
        }
        Some(())
    }

    /// Writes an array of `f32` if nothing in it needs a check or a message. Most of a large level is such vectors.
    #[inline]
    fn plain_floats(&mut self, item: TypeRef, len: u32, json: Json) -> bool {
        if !matches!(self.schema[item].kind, Kind::Scalar(Scalar::F32)) {
            return false;
        }
        let Some(items) = json.plain_items().filter(|items| items.len() == len as usize) else { return false };
        let start = self.out.position();
        for item in items {
            let Some(number) = item.as_number().filter(|number| number.abs() <= EXACT_IN_F32) else {
                self.out.rewind(start);
                return false;
            };
            self.out.raw(&(number as f32).to_le_bytes());
        }
        true
    }

    fn scalar(&mut self, scalar: Scalar, json: Json, path: &FieldPath) -> Option<()> {
        match scalar {
            Scalar::F32 => {
                let number = self.single(json, path)?;
                self.out.raw(&number.to_le_bytes());
            }
            Scalar::F64 => {
                let number = self.double(json, path)?;
                self.out.raw(&number.to_le_bytes());
            }
            Scalar::Bool => {
                let flag = json.as_bool().or_else(|| self.expected(json, path, "true or false"))?;
                self.out.flag(flag);
            }
            Scalar::I8
            | Scalar::I16
            | Scalar::I32
            | Scalar::I64
            | Scalar::U8
            | Scalar::U16
            | Scalar::U32
            | Scalar::U64 => self.integer(scalar, json.as_integer(), json, path)?,
        }
        Some(())
    }

    fn integer(&mut self, scalar: Scalar, number: Option<i128>, json: Json, path: &FieldPath) -> Option<()> {
        let (least, most) = scalar.bounds()?;
        let number = number.filter(|number| (least..=most).contains(number)).or_else(|| {
            if let Some(written) = json.as_number().filter(|_| self.context.is_save()) {
                let nearest = number.unwrap_or(written.round() as i128).clamp(least, most);
                self.warn_of_rounding(json, path, nearest);
                return Some(nearest);
            }
            let rounded = matches!(json.node(), Node::Float(float) if float.fract() == 0.0 && scalar.size() == 8);
            let how = if rounded { ", in digits only" } else { "" };
            self.expected(json, path, &format!("a whole number from {least} to {most}{how}"))
        })?;
        self.out.raw(&number.to_le_bytes()[..scalar.size()]);
        Some(())
    }

    #[inline]
    fn double(&mut self, json: Json, path: &FieldPath) -> Option<f64> {
        json.as_number().or_else(|| match json.as_str() {
            Some("inf") => Some(f64::INFINITY),
            Some("-inf") => Some(f64::NEG_INFINITY),
            Some("NaN") => Some(f64::NAN),
            text => text.and_then(spelling::radians).or_else(|| self.expected(json, path, "a number")),
        })
    }

    #[inline]
    fn single(&mut self, json: Json, path: &FieldPath) -> Option<f32> {
        let number = self.double(json, path)?;
        if number.is_finite() && (number as f32).is_infinite() {
            if !self.context.is_save() {
                return self.expected(json, path, "a number within ±3.4e38");
            }
            let nearest = f32::MAX.copysign(number as f32);
            self.warn_of_rounding(json, path, format_args!("{nearest:e}"));
            return Some(nearest);
        }
        if number.abs() > EXACT_IN_F32
            && self.context.is_save()
            && !matches!(json.node(), Node::Float(_))
            && json.as_integer().is_some_and(|whole| whole != number as f32 as i128)
        {
            self.warn_of_rounding(json, path, number as f32);
        }
        Some(number as f32)
    }

    #[cold]
    fn warn_of_rounding(&mut self, json: Json, path: &FieldPath, nearest: impl std::fmt::Display) {
        let rounded = Diagnostic::warning(Code::InvalidValue, format!("this field cannot hold {}", json.to_value()));
        self.fail::<()>(json, path, rounded.with_consequence(format!("it becomes {nearest}")).hint(UPGRADE_HINT));
    }

    fn colour(&mut self, colour: Colour, json: Json, path: &FieldPath) -> Option<()> {
        let channels = match json.items().filter(|items| matches!(items.len(), 3 | 4)) {
            Some(items) => {
                let mut channels = [1.0; 4];
                for (channel, item) in channels.iter_mut().zip(items) {
                    *channel = self.single(item, path)?;
                }
                channels
            }
            None => (json.as_str().and_then(|text| colour::from_hex(colour, text)))
                .or_else(|| self.expected(json, path, "a colour, like \"#ff8800\" or [1, 0.5, 0]"))?,
        };
        colour::write(colour, channels, &mut self.out);
        Some(())
    }

    /// A value with its defaults filled in, so that equal ones have equal bytes.
    pub fn whole_key(&mut self, ty: TypeRef, json: Json, path: &FieldPath) -> Option<Vec<u8>> {
        let dialect = std::mem::replace(&mut self.dialect, Dialect::Whole);
        let met_edit = std::mem::take(&mut self.met_edit);
        let written = self.aside(|this| this.value(ty, json, path));
        self.dialect = dialect;
        self.met_edit = met_edit;
        let mut whole = Vec::new();
        super::complete(self.schema, ty, self.schema[ty].default_value(), &written?, &mut whole);
        Some(whole)
    }

    /// The packed key and the value of `[key, value]`. `seen` has the keys of the pairs before it.
    pub fn pair<'j>(
        &mut self,
        key_type: TypeRef,
        pair: Json<'j>,
        path: &FieldPath,
        seen: &mut HashSet<Vec<u8>>,
    ) -> Option<(Vec<u8>, Json<'j>)> {
        let both = pair.items().filter(|both| both.len() == 2);
        let mut both = both.or_else(|| self.expected(pair, path, "a [key, value] pair"))?;
        let written = both.next()?;
        let key = self.whole_key(key_type, written, path)?;
        if !seen.insert(key.clone()) {
            let twice = Diagnostic::error(Code::InvalidValue, format!("the key `{}` stands twice", written.to_value()));
            return self.fail(written, path, twice.hint("merge the two pairs, or remove one"));
        }
        Some((key, both.next()?))
    }

    pub fn map_key(&mut self, ty: TypeRef, name: &str, json: Json, path: &FieldPath) -> Option<()> {
        match self.schema[ty].kind {
            Kind::Scalar(Scalar::Bool) => {
                let flag = name.parse().ok().or_else(|| self.expected(json, path, "true or false"))?;
                self.out.flag(flag);
                Some(())
            }
            // Only the plain spelling, or "1" and "01" would be one key twice.
            Kind::Scalar(scalar) if scalar.bounds().is_some() => {
                self.integer(scalar, name.parse().ok().filter(|number: &i128| number.to_string() == name), json, path)
            }
            Kind::Text => {
                self.out.text(name);
                Some(())
            }
            _ => self.value(ty, json, path),
        }
    }

    /// A list or a map, less the items that are faulty.
    fn counted<T>(&mut self, items: impl Iterator<Item = T>, mut encode: impl FnMut(&mut Self, T) -> Option<()>) {
        let count_at = self.out.position();
        let mut count = 0;
        self.out.count(0);
        for item in items {
            let start = self.out.position();
            match encode(self, item) {
                Some(()) => count += 1,
                None => self.out.rewind(start),
            }
        }
        self.out.recount(count_at, count);
    }

    /// For an item of a save whose position matters, as the slots of an inventory do.
    fn value_or_default(&mut self, ty: TypeRef, json: Json, path: &FieldPath) -> Option<()> {
        let start = self.out.position();
        if self.value(ty, json, path).is_none() {
            self.out.rewind(start);
            self.out.raw(self.schema[ty].default_value()?);
        }
        Some(())
    }

    /// An update may have changed the length of an array. The items that have a place keep it.
    fn saved_array(&mut self, item: TypeRef, len: usize, json: Json, path: &FieldPath) -> Option<()> {
        let items = json.items()?;
        let saved = items.len();
        for (index, json) in items.take(len).enumerate() {
            self.value_or_default(item, json, &FieldPath::Index(path, index))?;
        }
        for _ in saved..len {
            self.out.raw(self.schema[item].default_value()?);
        }
        if saved != len {
            let outcome = if saved < len { "the rest start from their default" } else { "the last are left out" };
            let resized =
                Diagnostic::warning(Code::InvalidValue, format!("this array has {saved} items, and the field {len}"));
            self.fail::<()>(json, path, resized.with_consequence(outcome).hint(UPGRADE_HINT));
        }
        Some(())
    }

    fn fixed(&mut self, types: impl ExactSizeIterator<Item = TypeRef>, json: Json, path: &FieldPath) -> Option<()> {
        let len = types.len();
        let items = json.items().filter(|items| items.len() == len);
        let items = items.or_else(|| self.expected(json, path, &format!("an array of {len} items")))?;
        let mut is_whole = true;
        for (index, (ty, item)) in types.zip(items).enumerate() {
            is_whole &= self.value(ty, item, &FieldPath::Index(path, index)).is_some();
        }
        is_whole.then_some(())
    }

    /// The fields that an object writes, by rising index.
    #[inline]
    pub fn written_fields<'j>(
        &mut self,
        fields: &[Field],
        json: Json<'j>,
        path: &FieldPath,
        found: &mut WrittenFields<'j>,
    ) -> Option<()> {
        let members = json.members().or_else(|| self.expected(json, path, "an object"))?;
        let mut likely = 0;
        let mut is_in_order = true;
        for (name, key, value) in members {
            let Some(index) = position(fields, likely, name) else {
                let unknown = Diagnostic::error(Code::UnknownField, format!("unknown field `{name}`"));
                let hint = choices(name, "fields", fields.iter().map(|field| &field.name));
                self.fail::<()>(key, &FieldPath::Name(path, name), unknown.hint(hint));
                continue;
            };
            is_in_order &= index >= likely;
            likely = index + 1;
            if !is_in_order && found.iter().any(|(other, _)| *other == index) {
                let present = &fields[index].name;
                self.fail::<()>(key, &FieldPath::Name(path, present), json::two_spellings(name, present));
            } else {
                found.push((index, value));
            }
        }
        if !is_in_order {
            found.sort_by_key(|(index, _)| *index);
        }
        Some(())
    }

    fn structure(&mut self, ty: TypeRef, fields: &[Field], json: Json, path: &FieldPath) -> Option<()> {
        let mut found = WrittenFields::new();
        self.written_fields(fields, json, path, &mut found)?;
        if found.len() < fields.len() {
            self.left_to_defaults += self.schema[ty].default_value().map_or(0, <[u8]>::len) as u64;
        }
        let mask = self.out.mask(fields.len());
        for &(index, value) in &found {
            let field = &fields[index];
            let start = self.out.position();
            if self.value(field.ty, value, &FieldPath::Name(path, &field.name)).is_some() {
                self.out.mark(mask, index);
            } else {
                self.out.rewind(start);
            }
        }
        Some(())
    }

    fn variant(&mut self, variants: &[Variant], json: Json, path: &FieldPath) -> Option<()> {
        let only_member = json.members().filter(|members| members.len() == 1).and_then(|mut members| members.next());
        let (name, at, payload) = match (json.as_str(), only_member) {
            (Some(name), _) => (name, json, None),
            (_, Some((name, key, payload))) => (name, key, Some(payload)),
            _ => return self.expected(json, path, "one variant, as \"Name\" or {\"Name\": …}"),
        };
        let Some(index) = position(variants, 0, name) else {
            let unknown = Diagnostic::error(Code::InvalidValue, format!("unknown variant `{name}`"));
            return self.fail(at, path, unknown.hint(choices(name, "variants", variants.iter().map(|v| &v.name))));
        };
        self.out.count(index);
        match (variants[index].payload, payload) {
            (Some(ty), Some(payload)) => self.value(ty, payload, &FieldPath::Name(path, &variants[index].name)),
            (Some(_), None) => self.expected(json, path, &format!("{{\"{name}\": …}}, as this variant holds a value")),
            (None, Some(payload)) if !payload.is_null() => {
                self.expected(json, path, &format!("just \"{name}\", as this variant holds nothing"))
            }
            (None, _) => Some(()),
        }
    }
}

/// A hint for an unknown name: the nearest of `names`, or else a list of them.
#[cold]
pub(super) fn choices<'a>(
    written: &str,
    what: &str,
    names: impl ExactSizeIterator<Item = &'a String> + Clone,
) -> String {
    const MOST_LISTED: usize = 12;
    did_you_mean(written, names.clone()).unwrap_or_else(|| {
        let more = if names.len() > MOST_LISTED { ", …" } else { "" };
        match names.take(MOST_LISTED).map(String::as_str).collect::<Vec<_>>().join(", ") {
            listed if listed.is_empty() => format!("this type has no {what}"),
            listed => format!("the {what} are: {listed}{more}"),
        }
    })
}
