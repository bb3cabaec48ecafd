//! Checks JSON against a type and encodes it as a packed value.

use smallvec::SmallVec;

use super::{FieldPath, Writer, colour};
use crate::{
    AssetKind, Code, Diagnostic, Reference, did_you_mean,
    json::{self, Json, Node, Token},
    types::{Colour, Field, Kind, Scalar, Schema, TypeRef, Variant, patching::position},
};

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
}

pub(crate) struct Outcome {
    /// Whether a value was written. A faulty part is left out with the smallest thing that holds it.
    pub has_value: bool,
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
    out: &mut Vec<u8>,
    context: &mut impl Context,
) -> Outcome {
    let start = out.len();
    let mut encoder = Encoder { schema, out: Writer::new(out), context, is_clean: true, left_to_defaults: 0 };
    let has_value = encoder.value(ty, json, &FieldPath::Root).is_some();
    if !has_value {
        encoder.out.rewind(start);
    }
    Outcome { has_value, is_clean: encoder.is_clean, left_to_defaults: encoder.left_to_defaults }
}

struct Encoder<'a, C> {
    schema: &'a Schema,
    out: Writer<'a>,
    context: &'a mut C,
    is_clean: bool,
    left_to_defaults: u64,
}

impl<C: Context> Encoder<'_, C> {
    #[cold]
    fn fail<T>(&mut self, at: Json, path: &FieldPath, diagnostic: Diagnostic) -> Option<T> {
        self.is_clean &= diagnostic.code == Code::UnknownField;
        self.context.report(at.token(), diagnostic.at_field(path));
        None
    }

    #[cold]
    fn expected<T>(&mut self, at: Json, path: &FieldPath, expected: &str) -> Option<T> {
        let message = format!("expected {expected}, found {}", at.describe());
        let is_key = matches!(path, FieldPath::Name(_, name) if at.as_str() == Some(name));
        let quoted =
            !is_key && at.as_str().is_some_and(|text| text.parse::<f64>().is_ok() || text.parse::<bool>().is_ok());
        let hint = if quoted { format!("write {expected}, with no quotes") } else { format!("write {expected}") };
        self.fail(at, path, Diagnostic::error(Code::InvalidValue, message).hint(hint))
    }

    fn value(&mut self, ty: TypeRef, json: Json, path: &FieldPath) -> Option<()> {
        let schema = self.schema;
        if let Some(colour) = schema[ty].colour
            && !matches!(json.node(), Node::Object { .. })
        {
            return self.colour(colour, json, path);
        }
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
                let start = self.out.position();
                let mut text = Vec::new();
                self.value(schema[of].ty, json, path)?;
                super::write_json(schema, schema[of].ty, self.out.since(start), &mut |_| None, &mut text);
                self.out.rewind(start);
                self.out.text(&super::Inline { of: &schema[of].name, json: &String::from_utf8_lossy(&text) }.text());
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
            Kind::Option(inner) => {
                self.out.flag(!json.is_null());
                if !json.is_null() {
                    self.value(*inner, json, path)?;
                }
            }
            Kind::List(item) => {
                let items = json.items().or_else(|| self.expected(json, path, "an array"))?;
                self.counted(items.enumerate(), |this, (index, json)| {
                    this.value(*item, json, &FieldPath::Index(path, index))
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
            Kind::Array(item, len) => self.fixed(std::iter::repeat_n(*item, *len as usize), json, path)?,
            Kind::Tuple(items) if items.is_empty() && json.is_null() => {}
            Kind::Tuple(items) => self.fixed(items.iter().copied(), json, path)?,
            Kind::Struct(fields) => self.structure(ty, fields, json, path)?,
            Kind::Enum(variants) => self.variant(variants, json, path)?,
        }
        Some(())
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
            let rounded = matches!(json.node(), Node::Float(float) if float.fract() == 0.0 && scalar.size() == 8);
            let how = if rounded { ", in digits only" } else { "" };
            self.expected(json, path, &format!("a whole number from {least} to {most}{how}"))
        })?;
        self.out.raw(&number.to_le_bytes()[..scalar.size()]);
        Some(())
    }

    #[inline]
    fn double(&mut self, json: Json, path: &FieldPath) -> Option<f64> {
        match json.node() {
            Node::Float(number) => Some(number),
            Node::Unsigned(number) => Some(number as f64),
            Node::Negative(number) => Some(number as f64),
            _ => match json.as_str() {
                Some("inf") => Some(f64::INFINITY),
                Some("-inf") => Some(f64::NEG_INFINITY),
                Some("NaN") => Some(f64::NAN),
                _ => self.expected(json, path, "a number"),
            },
        }
    }

    #[inline]
    fn single(&mut self, json: Json, path: &FieldPath) -> Option<f32> {
        let number = self.double(json, path)?;
        if number.is_finite() && (number as f32).is_infinite() {
            return self.expected(json, path, "a number within ±3.4e38");
        }
        Some(number as f32)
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

    fn map_key(&mut self, ty: TypeRef, name: &str, json: Json, path: &FieldPath) -> Option<()> {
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

    fn structure(&mut self, ty: TypeRef, fields: &[Field], json: Json, path: &FieldPath) -> Option<()> {
        let members = json.members().or_else(|| self.expected(json, path, "an object"))?;
        let mut found: SmallVec<[(usize, Json, Json); 8]> = SmallVec::new();
        let mut likely = 0;
        for (name, key, value) in members {
            match position(fields, likely, name) {
                Some(index) => {
                    found.push((index, key, value));
                    likely = index + 1;
                }
                None => {
                    let unknown = Diagnostic::error(Code::UnknownField, format!("unknown field `{name}`"));
                    let hint = choices(name, "fields", fields.iter().map(|field| &field.name));
                    self.fail::<()>(key, &FieldPath::Name(path, name), unknown.hint(hint));
                }
            }
        }
        if !found.is_sorted_by_key(|(index, ..)| *index) {
            found.sort_by_key(|(index, ..)| *index);
        }
        if found.len() < fields.len() {
            self.left_to_defaults += self.schema[ty].default_value().map_or(0, <[u8]>::len) as u64;
        }
        let mask = self.out.mask(fields.len());
        let mut previous = None;
        for (index, key, value) in found {
            let field = &fields[index];
            let start = self.out.position();
            let path = FieldPath::Name(path, &field.name);
            if previous.replace(index) == Some(index) {
                self.fail::<()>(key, &path, json::two_spellings(key.as_str().unwrap_or_default(), &field.name));
            } else if self.value(field.ty, value, &path).is_some() {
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
fn choices<'a>(written: &str, what: &str, names: impl ExactSizeIterator<Item = &'a String> + Clone) -> String {
    const MOST_LISTED: usize = 12;
    did_you_mean(written, names.clone()).unwrap_or_else(|| {
        let more = if names.len() > MOST_LISTED { ", …" } else { "" };
        match names.take(MOST_LISTED).map(String::as_str).collect::<Vec<_>>().join(", ") {
            listed if listed.is_empty() => format!("this type has no {what}"),
            listed => format!("the {what} are: {listed}{more}"),
        }
    })
}
