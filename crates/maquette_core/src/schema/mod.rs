//! The types that a project's files may use. A [`SchemaBuilder`] gathers them from code and from types files into a
//! [`Schema`], which reading, patching and every tool then follow.
//!
//! ```
//! use maquette_core::{Memory, Project, schema::{Kind, SchemaBuilder}};
//!
//! let types = r#"{ "maquette_types": 1, "components": { "Health": { "struct": { "now": "f32" } } } }"#;
//! let project = Project::from_source(Memory::default().with("game.types.json", types))?;
//! let schema = SchemaBuilder::default().build(&project)?;
//! let health = &schema[schema.find("Health").unwrap()];
//! assert!(matches!(&schema[health.ty].kind, Kind::Struct(fields) if fields[0].name == "now"));
//! # Ok::<(), maquette_core::Report>(())
//! ```

mod builder;
mod contains;
mod declare;
mod defaults;
mod export;
mod json_schema;

pub use builder::{Initial, SchemaBuilder};
pub use export::to_types_file;
pub use json_schema::to_json_schema;

#[doc(hidden)]
pub use crate::types::patching;
pub use crate::types::{
    Colour, Contains, Definition, DefinitionRef, Field, Kind, Metadata, Provider, Role, Scalar, Schema, Spelling,
    TRANSFORM_PATH, Type, TypeRef, Usage, Variant,
};
