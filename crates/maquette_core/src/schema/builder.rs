//! Gathers types from code and from types files into a schema.

use std::sync::Arc;

use hashbrown::HashMap;

use super::{
    Colour, Contains, Definition, DefinitionRef, Kind, Schema, Spelling, Type, TypeRef,
    declare::{self, TypesFile},
    defaults,
};
use crate::{
    Project, Report, json,
    problems::{Origin, Problems},
    types::DefaultValue,
};

/// Where the default of a type from code comes from.
#[derive(Clone, Debug)]
pub enum Initial {
    /// Zero, empty, the first variant, or the defaults of its parts.
    Derived,
    /// This [packed](crate::value) value.
    Packed(Arc<[u8]>),
    /// The type has no default.
    Missing,
}

/// A type while the schema is being built.
#[derive(Clone)]
pub(super) struct Draft {
    /// The type whose shape it has, if it only wraps another.
    pub wraps: Option<TypeRef>,
    pub initial: Initial,
    /// The default that a types file states, to be patched over `initial`.
    pub stated: Option<Stated>,
    pub origin: Option<Origin>,
}

/// A value in a types file.
#[derive(Clone)]
pub(super) struct Stated {
    pub tape: Arc<json::Tape>,
    pub index: u32,
    pub origin: Origin,
}

/// Makes a [`Schema`]. Types from code go in first; a declaration that has one of them behind it yields to it.
///
/// ```
/// use maquette_core::{Memory, Project, schema::SchemaBuilder};
///
/// let files = Memory::default().with("game.types.json", r#"{"maquette_types": 1, "components": {"Lives": "u8"}}"#);
/// let schema = SchemaBuilder::default().build(&Project::from_source(files)?)?;
/// assert!(schema.find("Lives").is_some() && schema.find("Transform").is_some());
/// # Ok::<(), maquette_core::Report>(())
/// ```
#[derive(Clone, Default)]
pub struct SchemaBuilder {
    pub(super) schema: Schema,
    pub(super) drafts: Vec<Draft>,
    /// The names that types files may use for types.
    pub(super) named: HashMap<String, TypeRef>,
    /// The names that types files gave to definitions.
    pub(super) settled: Vec<(String, DefinitionRef)>,
    /// Requirements in types files: of whom, the name required, and its value.
    pub(super) requirements: Vec<(DefinitionRef, String, Stated)>,
    pub(super) problems: Problems,
    view_types: Option<&'static [u8]>,
}

impl SchemaBuilder {
    /// Adds a type that has no values until it is [filled](Self::fill), so that types can refer to themselves.
    pub fn reserve(&mut self, name: Option<String>) -> TypeRef {
        self.schema.types.push(Type {
            kind: Kind::Enum(Arc::new([])),
            name,
            colour: None,
            spelling: None,
            keyed: None,
            asset_of: None,
            contains: Contains::default(),
            default: DefaultValue::Pending,
            wraps: None,
            states_default: false,
        });
        self.drafts.push(Draft { wraps: None, initial: Initial::Missing, stated: None, origin: None });
        TypeRef(self.drafts.len() as u32 - 1)
    }

    /// Gives a reserved type its shape and its default.
    pub fn fill(&mut self, ty: TypeRef, kind: Kind, initial: Initial) {
        self.schema.types[ty.0 as usize].kind = kind;
        self.set_initial(ty, initial);
    }

    /// Gives a reserved type the shape of another, as for a newtype.
    pub fn wrap(&mut self, ty: TypeRef, inner: TypeRef, initial: Initial) {
        self.drafts[ty.0 as usize].wraps = Some(inner);
        self.set_initial(ty, initial);
    }

    /// Changes a type's default.
    pub fn set_initial(&mut self, ty: TypeRef, initial: Initial) {
        self.schema.types[ty.0 as usize].states_default = matches!(initial, Initial::Packed(_));
        self.drafts[ty.0 as usize].initial = initial;
    }

    /// Adds a type with no name and a derived default.
    pub fn add(&mut self, kind: Kind) -> TypeRef {
        let ty = self.reserve(None);
        self.fill(ty, kind, Initial::Derived);
        ty
    }

    /// Lets files write a type as a colour. It must have the shape of the Bevy type that `colour` names.
    pub fn mark_colour(&mut self, ty: TypeRef, colour: Colour) {
        self.schema.types[ty.0 as usize].colour = Some(colour);
    }

    /// Says what a type stands for. It must have the shape that `spelling` describes.
    pub fn mark_spelling(&mut self, ty: TypeRef, spelling: Spelling) {
        self.schema.types[ty.0 as usize].spelling = Some(spelling);
    }

    /// Names the field that is the key of a list's items. Building checks that it can be one.
    pub fn mark_keyed(&mut self, list: TypeRef, field: impl Into<String>) {
        self.schema.types[list.0 as usize].keyed = Some(field.into());
    }

    /// Says which type of data asset an asset field takes, so that files can write one inline.
    pub fn mark_asset(&mut self, ty: TypeRef, of: impl Into<String>) {
        self.schema.types[ty.0 as usize].asset_of = Some(of.into());
    }

    /// Adds a component, a relation or a resource.
    pub fn define(&mut self, definition: Definition) -> DefinitionRef {
        self.schema.definitions.push(definition);
        DefinitionRef(self.schema.definitions.len() as u32 - 1)
    }

    /// Says that `component` brings `required` along, with this [packed](crate::value) value.
    pub fn require(&mut self, component: DefinitionRef, required: DefinitionRef, value: Arc<[u8]>) {
        self.schema.definitions[component.index()].requires.push((required, value));
    }

    /// Gives the hint for a name that files may try, and that is no definition.
    pub fn near_miss(&mut self, name: impl Into<String>, hint: impl Into<String>) {
        self.schema.near_misses.insert(name.into(), hint.into());
    }

    /// Also declares the drawing and physics components of `maquette_view`, for a program that has no renderer. They
    /// yield to all others of the same path or name.
    pub fn with_view_types(self) -> Self {
        // A test in `maquette_view` generates the file.
        Self { view_types: Some(include_bytes!("view.types.json")), ..self }
    }

    /// Like [`with_view_types`](Self::with_view_types), with the shapes that those have in packs of version 1.
    pub(crate) fn with_view_types_of_version_1(self) -> Self {
        Self { view_types: Some(include_bytes!("view.1.types.json")), ..self }
    }

    /// Adds the built-in types and those of the project's types files.
    pub fn build(self, project: &Project) -> Result<Schema, Report> {
        let mut files = vec![TypesFile::builtin()];
        for name in project.types_files()? {
            let bytes = project.read(&name)?;
            files.push(TypesFile { name, bytes, is_builtin: false });
        }
        files.extend(self.view_types.map(TypesFile::view));
        self.finish(&files)
    }

    /// Adds the built-in types only.
    pub fn build_alone(self) -> Result<Schema, Report> {
        self.finish(&[TypesFile::builtin()])
    }

    fn finish(mut self, files: &[TypesFile]) -> Result<Schema, Report> {
        declare::read(&mut self, files);
        self.schema.index_names(&self.settled);
        defaults::resolve(&mut self);
        let report = self.problems.locate(|file, diagnostics| {
            let file = &files[file.0 as usize];
            for diagnostic in diagnostics {
                diagnostic.file = Some(file.name.clone());
            }
            json::decode(&file.bytes).ok().map(Into::into)
        });
        report.into_result(self.schema)
    }
}
