//! Works out each type's default, and each requirement's value, once all types are known.

use std::sync::Arc;

use super::{DefinitionRef, Initial, Kind, Role, SchemaBuilder, TypeRef, builder::Stated};
use crate::{
    Code, Diagnostic, Reference,
    json::Token,
    limits,
    problems::{FileId, Origin, Problems},
    types::{DefaultValue, patching::key_field},
    value::{self, Context, Dialect, EntityWord, Patcher, Writer},
};

const MOST_OPTIONS: usize = 8;

/// Finishes the builder's types: wrappers get their shapes, and everything gets its default.
pub(super) fn resolve(builder: &mut SchemaBuilder) {
    let all = (0..builder.drafts.len() as u32).map(TypeRef);
    let mut resolver = Resolver { open: vec![false; all.len()], depth: 0, requirements: Vec::new(), builder };
    for ty in all.clone() {
        resolver.resolve_wrapper(ty);
    }
    for ty in all.clone() {
        resolver.check_options(ty);
    }
    for ty in all.clone() {
        resolver.check_spelling(ty);
    }
    for ty in all {
        resolver.check_keyed(ty);
        resolver.default(ty);
    }
    resolver.resolve_requirements();
    super::contains::fill_in(&mut resolver.builder.schema.types);
    resolver.refuse_required_instances();
}

struct Resolver<'a> {
    builder: &'a mut SchemaBuilder,
    /// The types whose defaults are being worked out.
    open: Vec<bool>,
    depth: u32,
    /// The requirements that types files state.
    requirements: Vec<(DefinitionRef, DefinitionRef, Origin)>,
}

impl Resolver<'_> {
    fn fail(&mut self, ty: TypeRef, message: impl Into<String>, hint: &str) {
        // A type from code stands in no file.
        let origin =
            self.builder.drafts[ty.0 as usize].origin.unwrap_or(Origin { token: Token::NONE, ..Origin::default() });
        self.builder.problems.push(origin, Diagnostic::error(Code::InvalidTypes, message).hint(hint));
    }

    /// Gives a wrapper the shape of what it wraps.
    fn resolve_wrapper(&mut self, ty: TypeRef) {
        let chain = std::iter::successors(Some(ty), |ty| self.builder.drafts[ty.0 as usize].wraps);
        let chain: Vec<TypeRef> = chain.take(limits::JSON_DEPTH as usize).collect();
        if chain.len() == limits::JSON_DEPTH as usize {
            self.builder.drafts[ty.0 as usize].wraps = None;
            return self.fail(
                ty,
                "this type is only another name for itself, or has too many names in a row",
                "give it a shape, such as a struct",
            );
        }
        let types = &mut self.builder.schema.types;
        types[ty.0 as usize].wraps = chain.get(1).copied();
        types[ty.0 as usize].colour = chain.iter().find_map(|ty| types[ty.0 as usize].colour);
        types[ty.0 as usize].spelling = chain.iter().find_map(|ty| types[ty.0 as usize].spelling);
        types[ty.0 as usize].keyed = chain.iter().find_map(|ty| types[ty.0 as usize].keyed.clone());
        types[ty.0 as usize].asset_of = chain.iter().find_map(|ty| types[ty.0 as usize].asset_of.clone());
        types[ty.0 as usize].kind = types[chain[chain.len() - 1].0 as usize].kind.clone();
    }

    fn check_keyed(&mut self, ty: TypeRef) {
        let schema = &self.builder.schema;
        if let Some(name) = &schema[ty].keyed
            && key_field(schema, ty).is_none()
        {
            let hint = "in `keyed` or `@Keyed` on a list of structs, name a field that is text, an integer or an enum of unit variants";
            let item = schema[ty].kind.item_at(0).and_then(|item| schema[item].name.as_ref());
            let list = item.map_or("this list".into(), |item| format!("a list of `{item}`"));
            self.fail(ty, format!("`{name}` cannot be the key of {list}"), hint);
        }
    }

    /// Takes away a spelling that does not fit, before any default is read by it.
    fn check_spelling(&mut self, ty: TypeRef) {
        if let Some(spelling) = self.builder.schema[ty].spelling
            && let Some(shape) = value::missing_shape(&self.builder.schema, ty, spelling)
        {
            self.builder.schema.types[ty.0 as usize].spelling = None;
            let message = format!("the spelling `{}` is for {shape}", spelling.name());
            self.fail(ty, message, "change the type, or remove `spelling`");
        }
    }

    /// Refuses a long chain of options. An option takes no level of JSON, so nothing else would bound a chain of them.
    fn check_options(&mut self, ty: TypeRef) {
        let schema = &self.builder.schema;
        let inner = |ty: &TypeRef| if let Kind::Option(inner) = schema[*ty].kind { Some(inner) } else { None };
        if std::iter::successors(Some(ty), inner).nth(MOST_OPTIONS).is_some() {
            self.fail(ty, format!("this type is over {MOST_OPTIONS} options inside each other"), "keep one of them");
            self.builder.schema.types[ty.0 as usize].kind = Kind::Any;
        }
    }

    fn default(&mut self, ty: TypeRef) -> Option<Arc<[u8]>> {
        let index = ty.0 as usize;
        if matches!(self.builder.schema[ty].default, DefaultValue::Pending) {
            if self.open[index] || self.depth > 2 * limits::JSON_DEPTH {
                let name = self.builder.schema[ty].name.as_ref().map_or("this type".into(), |name| format!("`{name}`"));
                self.fail(
                    ty,
                    format!("the default of {name} is endless, or deeper than JSON may be"),
                    "put an option or a list in the chain of types",
                );
                return None;
            }
            self.open[index] = true;
            self.depth += 1;
            let bytes = self.compute(ty);
            self.open[index] = false;
            self.depth -= 1;
            self.builder.schema.types[index].default = bytes.map_or(DefaultValue::Missing, DefaultValue::Packed);
        }
        if let DefaultValue::Packed(bytes) = &self.builder.schema[ty].default { Some(bytes.clone()) } else { None }
    }

    fn compute(&mut self, ty: TypeRef) -> Option<Arc<[u8]>> {
        let draft = self.builder.drafts[ty.0 as usize].clone();
        match (draft.initial, draft.wraps, draft.stated) {
            (Initial::Packed(bytes), ..) => Some(bytes),
            (Initial::Missing, ..) => None,
            (Initial::Derived, None, _) => self.derive(ty),
            (Initial::Derived, Some(inner), None) => self.default(inner),
            (Initial::Derived, Some(inner), Some(stated)) => {
                let json = stated.tape.at(stated.index);
                // Only an object is patched over the inner default. Asking for less lets a recursive enum state its way
                // out.
                let base = json.members().and_then(|_| self.default(inner));
                self.stated(ty, base.as_deref(), &stated)
            }
        }
    }

    fn derive(&mut self, ty: TypeRef) -> Option<Arc<[u8]>> {
        let mut bytes = Vec::new();
        let mut out = Writer::new(&mut bytes);
        match self.builder.schema[ty].kind.clone() {
            Kind::Scalar(scalar) => out.raw(&[0; 8][..scalar.size()]),
            Kind::Text | Kind::Asset(..) => out.text(""),
            Kind::Any => out.text("null"),
            Kind::Entity => out.entity(EntityWord::Unset.encode()),
            Kind::Option(_) => out.flag(false),
            Kind::List(_) | Kind::Map { .. } => out.count(0),
            Kind::Array(item, len) => {
                let item = if len == 0 { Arc::default() } else { self.default(item)? };
                self.check_size(ty, item.len().max(1).saturating_mul(len as usize))?;
                out.raw(&item.repeat(len as usize));
            }
            Kind::Tuple(items) => {
                for &item in &*items {
                    out.raw(&self.default(item)?);
                    self.check_size(ty, out.position())?;
                }
            }
            Kind::Struct(fields) => {
                let mask = out.mask(fields.len());
                for (index, field) in fields.iter().enumerate().filter(|(_, field)| !field.required) {
                    if let Some(value) = self.default(field.ty) {
                        out.mark(mask, index);
                        out.raw(&value);
                        self.check_size(ty, out.position())?;
                    }
                }
            }
            Kind::Enum(variants) => {
                out.count(0);
                if let Some(payload) = variants.first()?.payload {
                    out.raw(&self.default(payload)?);
                }
            }
        }
        Some(bytes.into())
    }

    fn check_size(&mut self, ty: TypeRef, size: usize) -> Option<()> {
        if size > limits::DEFAULT_BYTES {
            let origin = self.builder.drafts[ty.0 as usize].origin.unwrap_or_default();
            let message = format!("the default of this type is over {} MiB", limits::DEFAULT_BYTES >> 20);
            self.builder.problems.push(origin, Diagnostic::error(Code::Limit, message).hint("use a list"));
            return None;
        }
        Some(())
    }

    /// A value from a types file, patched over `base`.
    fn stated(&mut self, ty: TypeRef, base: Option<&[u8]>, stated: &Stated) -> Option<Arc<[u8]>> {
        let mut written = Vec::new();
        let mut context = InTypesFile { problems: &mut self.builder.problems, file: stated.origin.file };
        let read = value::encode(
            &self.builder.schema,
            ty,
            stated.tape.at(stated.index),
            Dialect::Whole,
            &mut written,
            &mut context,
        );
        if !read.is_clean {
            return None;
        }
        // What the value leaves out comes from other types' defaults. Work those out as they turn up.
        loop {
            let mut whole = Vec::new();
            let mut patcher = Patcher::new(&self.builder.schema, &mut whole).up_to(limits::DEFAULT_BYTES);
            patcher.complete(ty, base, &written);
            let Some(needed) = patcher.pending() else {
                return self.check_size(ty, whole.len()).map(|()| whole.into());
            };
            self.default(needed);
            if matches!(self.builder.schema[needed].default, DefaultValue::Pending) {
                return None;
            }
        }
    }

    /// Refuses `instantiate` fields in required values. An instance belongs to the file that sets its field, and no
    /// file sets a required value.
    fn refuse_required_instances(&mut self) {
        let SchemaBuilder { schema, problems, .. } = &mut *self.builder;
        for &(by, required, origin) in &self.requirements {
            let Some(value) = schema.required_value(required, [by]) else { continue };
            value::visit(schema, schema[required].ty, value, |leaf, field| {
                if let value::Leaf::Asset(_, _, super::Usage::Instantiate) = leaf {
                    let error =
                        Diagnostic::error(Code::InvalidTypes, "a required value cannot set an `instantiate` field");
                    problems.push(
                        origin,
                        error.at_field(field).hint("set it to \"\" here, and name the scene in a prefab"),
                    );
                }
            });
        }
    }

    fn resolve_requirements(&mut self) {
        for (by, name, stated) in std::mem::take(&mut self.builder.requirements) {
            let schema = &self.builder.schema;
            let Some(required) = schema.find(&name).filter(|&found| schema[found].role == Role::Component) else {
                let unknown = schema.explain_unusable(&name, &[Role::Component]);
                self.builder.problems.push(stated.origin, Diagnostic { code: Code::InvalidTypes, ..unknown });
                continue;
            };
            let ty = schema[required].ty;
            let base = self.default(ty);
            if let Some(value) = self.stated(ty, base.as_deref(), &stated) {
                self.builder.require(by, required, value);
                self.requirements.push((by, required, stated.origin));
            }
        }
        // What a required component requires comes along too, and the nearer requirement decides the value.
        let definitions = &mut self.builder.schema.definitions;
        for index in 0..definitions.len() {
            let mut all = definitions[index].requires.clone();
            let mut next = 0;
            while let Some(&(required, _)) = all.get(next) {
                for further in &definitions[required.index()].requires {
                    if further.0 != DefinitionRef(index as u32) && all.iter().all(|known| known.0 != further.0) {
                        all.push(further.clone());
                    }
                }
                next += 1;
            }
            definitions[index].requires = all;
        }
    }
}

struct InTypesFile<'a> {
    problems: &'a mut Problems,
    file: FileId,
}

impl Context for InTypesFile<'_> {
    fn entity(&mut self, _: &str, _: Token) -> Result<u64, Box<Diagnostic>> {
        let error = Diagnostic::error(Code::InvalidTypes, "an entity field cannot have a default");
        Err(Box::new(error.hint("remove it, or make the field an option")))
    }

    fn asset(&mut self, written: &str, wanted: value::Wanted, _: Token) -> Result<Reference, Box<Diagnostic>> {
        Reference::parse(written, None)?.of_kind(wanted.kind)
    }

    fn report(&mut self, token: Token, diagnostic: Diagnostic) {
        let diagnostic = Diagnostic { code: Code::InvalidTypes, ..diagnostic };
        self.problems.push(Origin { file: self.file, token }, diagnostic);
    }
}
