//! A complete tree outside the world, to look at and change before it is attached.

use std::{any::TypeId, sync::Arc};

use bevy_ecs::prelude::*;
use bevy_reflect::Reflect;
use maquette_core::{
    Code, Diagnostic, Report, Scene,
    document::Document,
    limits,
    schema::{DefinitionRef, Role},
    value,
};
use maquette_tools::internal::SceneEdit;
use serde_json::{Value, json};

use crate::{Prototype, SceneSource, fields::Field, prototype::Making, store::Store, types::Binding};

/// A tree that is built and checked, but in no world and not readied. Pass it to `instantiate` or to a
/// [`Request`](crate::Request) to attach it, or just drop it.
///
/// Its entities go by their addresses. A change that fails leaves it as it was.
pub struct Detached {
    store: Arc<Store>,
    /// The text of a variant, or the bytes that the scene was given as.
    document: Document,
    prototype: Prototype,
}

impl Detached {
    pub(crate) fn of(store: Arc<Store>, prototype: Prototype) -> Result<Self, Report> {
        let scene = prototype.scene();
        let variant = json!({ "maquette": limits::FORMAT_VERSION, "name": scene.name(Scene::ROOT), "instance": scene.reference().as_str() });
        let document = match &prototype.0.making {
            Making::Bytes(bytes) => Document::read(bytes, scene.reference().as_str()),
            _ => Document::read(variant.to_string().as_bytes(), scene.reference().as_str()),
        };
        Ok(Self { store, document: document?, prototype })
    }

    /// The tree as it is now: its addresses, names and hierarchy.
    pub fn scene(&self) -> Scene {
        self.prototype.scene()
    }

    /// A copy of an entity's component. Its entity fields hold the placeholder.
    pub fn get<T: Component + Reflect>(&self, address: &str) -> Option<T> {
        let (stage, scene) = (&self.store.stage, self.scene());
        let mut definitions = scene.schema().definitions().map(|(definition, _)| definition);
        let (definition, native) = definitions.find_map(|definition| match stage.types.binding(definition) {
            Binding::Native(it) if it.from_ptr.type_id() == TypeId::of::<T>() => Some((definition, it.native)),
            _ => None,
        })?;
        let (whole, mut unlinked) = (scene.whole(scene.find(Scene::ROOT, address)?, definition)?, Vec::new());
        let (schema, placeholder) =
            (scene.schema(), &mut |_, _: &value::FieldPath| Some(Entity::PLACEHOLDER.to_bits()));
        value::rewrite(schema, schema[definition].ty, &whole, value::Rewrite::whole(placeholder), &mut unlinked);
        stage.build(native, &unlinked).ok()?.take().ok()
    }

    /// Like [`WorldFields::field`](crate::WorldFields::field).
    pub fn field(&self, address: &str, path: &str) -> Result<Value, Report> {
        let (field, schema) = (Field::at(&self.store.stage, path, Role::Component)?, &self.store.stage.types.schema);
        let absent =
            || Diagnostic::error(Code::InvalidCall, format!("`{address}` has no `{path}`")).hint("set it first");
        let whole = self.spelled(address, field.definition)?.ok_or_else(absent)?;
        maquette_tools::field_of(schema, schema[field.definition].ty, &whole, field.steps).cloned()
    }

    /// Like [`WorldFields::set_field`](crate::WorldFields::set_field).
    pub fn set_field(&mut self, address: &str, path: &str, value: Value) -> Result<(), Report> {
        let stage = self.store.stage.clone();
        let field = Field::at(&stage, path, Role::Component)?;
        let definition = &stage.types.schema[field.definition];
        let whole = self.spelled(address, field.definition)?.unwrap_or_default();
        let patch = maquette_tools::patch_for(&stage.library, definition.ty, &whole, field.steps, value)?;
        let entry = json!({ "components": { &definition.name: patch } });
        self.change(if address == "." { entry } else { json!({ "overrides": { address: entry } }) })
    }

    /// Makes any change that a variant's file can, other than to the order of siblings: `components`, `overrides`,
    /// `entities` and so on.
    pub fn change(&mut self, changes: Value) -> Result<(), Report> {
        let (scene, mut document) = (self.scene(), self.document.clone());
        let changes = Document::read(changes.to_string().as_bytes(), "the changes")?;
        if let Some(key) = changes.keys().find(|key| scene.has_key(key)) {
            let taken = Diagnostic::error(Code::DuplicateEntity, format!("the tree already has the key `{key}`"));
            return Err(taken.hint("to change that entity, put this under `overrides`").into());
        }
        let overrides = changes.entry(None).unwrap_or_default()["overrides"].take();
        overrides.as_object().into_iter().flatten().try_for_each(|(address, _)| scene.row(address).map(|_| ()))?;
        SceneEdit::new(&self.store.stage.library, scene.reference(), &mut document).merge_variant(&changes)?;
        self.prototype = self.store.prepare_bytes(scene.reference(), Arc::new(document.bytes()))?.swap_remove(0);
        self.document = document;
        Ok(())
    }

    fn spelled(&self, address: &str, definition: DefinitionRef) -> Result<Option<Value>, Report> {
        let (scene, row) = (self.scene(), self.scene().row(address)?);
        Ok(scene.whole(row, definition).map(|whole| scene.to_json(row, definition, &whole)))
    }
}

impl From<Detached> for SceneSource {
    fn from(detached: Detached) -> Self {
        detached.prototype.into()
    }
}
