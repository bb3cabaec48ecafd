//! A complete tree outside the world, to look at and change before it is attached.

use std::{any::TypeId, sync::Arc};

use bevy_ecs::prelude::*;
use bevy_reflect::Reflect;
use maquette_core::{
    Code, Diagnostic, Report, Scene,
    document::Document,
    schema::{DefinitionRef, Role},
};
use maquette_tools::internal::SceneEdit;
use serde_json::{Value, json};

use crate::{
    fields::Field,
    prototype::{Prototype, PrototypeCache, PrototypeOrigin, SceneSource},
    types::Binding,
};

/// A tree that is built and checked, but in no world and not readied. Pass it to `instantiate` or to a
/// [`Request`](crate::Request) to attach it, or just drop it.
///
/// Its entities go by their addresses. A change that fails leaves it as it was.
pub struct Detached {
    cache: Arc<PrototypeCache>,
    /// The text of a variant, or the bytes that the scene was given as.
    document: Document,
    prototype: Prototype,
}

impl Detached {
    pub(crate) fn of(cache: Arc<PrototypeCache>, prototype: Prototype) -> Result<Self, Report> {
        let scene = prototype.scene();
        let file = scene.reference().as_str();
        let document = if let PrototypeOrigin::Bytes(bytes) = &prototype.0.origin {
            Document::read(bytes, file)?
        } else {
            let variant = json!({ "maquette": 1, "name": scene.name(Scene::ROOT), "instance": file });
            Document::read(variant.to_string().as_bytes(), file)?
        };
        Ok(Self { cache, document, prototype })
    }

    /// The tree as it is now: its addresses, names and hierarchy.
    pub fn scene(&self) -> Scene {
        self.prototype.scene()
    }

    /// A copy of an entity's component. Its entity fields hold the placeholder.
    pub fn get<T: Component + Reflect>(&self, address: &str) -> Option<T> {
        let context = &self.cache.context;
        let scene = self.scene();
        let (definition, native) =
            scene.schema().definitions().find_map(|(definition, _)| match context.types.binding(definition) {
                Binding::Native(binding) if binding.component.type_id() == TypeId::of::<T>() => {
                    Some((definition, binding.native))
                }
                _ => None,
            })?;
        let whole = scene.whole(scene.find(Scene::ROOT, address)?, definition)?;
        context.build_unlinked(native, &whole).ok()?.take().ok()
    }

    /// Like [`WorldFields::field`](crate::WorldFields::field).
    pub fn field(&self, address: &str, path: &str) -> Result<Value, Report> {
        let field = Field::parse(&self.cache.context, path, Role::Component)?;
        let absent =
            || Diagnostic::error(Code::InvalidCall, format!("`{address}` has no `{path}`")).hint("set it first");
        let whole = self.whole_json(address, field.definition)?.ok_or_else(absent)?;
        self.cache.context.library.field_of(field.ty(), &whole, field.steps)
    }

    /// Like [`WorldFields::set_field`](crate::WorldFields::set_field).
    pub fn set_field(&mut self, address: &str, path: &str, value: Value) -> Result<(), Report> {
        let context = self.cache.context.clone();
        let field = Field::parse(&context, path, Role::Component)?;
        let definition = &context.types.schema[field.definition];
        let whole = self.whole_json(address, field.definition)?.unwrap_or_default();
        let patch = context.library.patch_for(definition.ty, &whole, field.steps, value)?;
        let patch = maquette_core::value::json::raised(&context.types.schema, definition.ty, &patch);
        let entry = json!({ "components": { &definition.name: patch } });
        self.change(if address == "." { entry } else { json!({ "overrides": { address: entry } }) })
    }

    /// Makes any change that a variant's file can, other than to the order of siblings: `components`, `overrides`,
    /// `entities` and so on. They are read as [`SceneSource::variant`] reads them.
    pub fn change(&mut self, changes: Value) -> Result<(), Report> {
        let scene = self.scene();
        let mut document = self.document.clone();
        let mut changes = changes;
        if let Some(changes) = changes.as_object_mut() {
            changes.entry("maquette").or_insert(1.into());
        }
        let changes = Document::read(changes.to_string().as_bytes(), "the changes")?;
        if let Some(key) = changes.keys().find(|key| scene.has_key(key)) {
            let taken = Diagnostic::error(Code::DuplicateEntity, format!("the tree already has the key `{key}`"));
            return Err(taken.hint("to change that entity, put this under `overrides`").into());
        }
        let overrides = changes.entry(None).unwrap_or_default()["overrides"].take();
        // In a file, an override of an entity that does not exist is only an orphan. From code it is a mistake.
        if let Some(overrides) = overrides.as_object() {
            for address in overrides.keys() {
                scene.row(address)?;
            }
        }
        SceneEdit::new(&self.cache.context.library, scene.reference(), &mut document).merge_variant(&changes)?;
        self.prototype = self.cache.prepare_bytes(scene.reference(), Arc::new(document.bytes()))?.swap_remove(0);
        self.document = document;
        Ok(())
    }

    fn whole_json(&self, address: &str, definition: DefinitionRef) -> Result<Option<Value>, Report> {
        let scene = self.scene();
        let row = scene.row(address)?;
        Ok(scene.whole(row, definition).map(|whole| scene.to_json(row, definition, &whole)))
    }
}

impl From<Detached> for SceneSource {
    fn from(detached: Detached) -> Self {
        detached.prototype.into()
    }
}
