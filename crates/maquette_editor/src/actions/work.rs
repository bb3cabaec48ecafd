//! The work that several actions and panels share.

use bevy::prelude::*;
use maquette::{Reference, Snapshot};
use maquette_core::{
    Scene,
    document::same,
    schema::{Kind, Provider, Schema, TypeRef},
};
use maquette_tools::{Operation, Part};
use serde_json::{Value, json};

use crate::{cx::Cx, session::Dialog};

impl Cx<'_> {
    /// The selected entities that stand below no other selected one, in the order of the selection.
    pub fn tops(&self) -> Vec<String> {
        let Some(scene) = self.stage.scene() else { return Vec::new() };
        let rows: Vec<_> = self.session.selection().iter().filter_map(|at| scene.find(Scene::ROOT, at)).collect();
        let all: std::collections::HashSet<_> = rows.iter().copied().collect();
        let is_top = |row: &&u32| !scene.self_and_ancestors(**row).skip(1).any(|up| all.contains(&up));
        rows.iter().filter(is_top).map(|&row| scene.address(row)).collect()
    }

    pub fn parent_of(&self, entity: &str) -> Option<String> {
        let scene = self.stage.scene()?;
        Some(scene.address(scene.parent(scene.find(Scene::ROOT, entity)?)?))
    }

    /// The scene that the last selected entity is an instance of.
    pub fn selected_source(&self) -> Option<Reference> {
        let scene = self.stage.scene()?;
        scene.source(scene.find(Scene::ROOT, self.session.selection().last()?)?).cloned()
    }

    pub fn open_source(&mut self, instance: &str) {
        let source = self.stage.scene().and_then(|scene| scene.source(scene.find(Scene::ROOT, instance)?).cloned());
        source.into_iter().for_each(|source| self.visit(source, "."));
    }

    /// Opens another scene with a way back, and selects one of its entities.
    pub fn visit(&mut self, scene: Reference, entity: &str) {
        let here = self.session.scene().filter(|here| *here != scene);
        self.session.open_tab(scene.clone());
        if let Some(tab) = self.session.tab_mut().filter(|tab| tab.scene == scene) {
            (tab.came_from, tab.selection) = (here.or(tab.came_from.take()), vec![entity.into()]);
        }
    }

    pub fn close_tab(&mut self, scene: Reference) {
        match self.session.unsaved.contains(&scene) {
            true => self.session.dialogs.push(Dialog::Unsaved(Some(scene))),
            false => self.session.close_tab(&scene),
        }
    }

    pub fn quit(&mut self) {
        if !self.session.dialogs.iter().any(|dialog| matches!(dialog, Dialog::Recover)) {
            self.session.forget_unsaved_work();
        }
        self.world.write_message(AppExit::Success);
    }

    /// Adds an entity that shows an asset: an instance of a scene or a model, or a sprite.
    pub fn place(&mut self, asset: &Reference, parent: Option<String>, position: Option<Vec3>) {
        let mut components = json!({});
        position.into_iter().for_each(|at| {
            components["Transform"] = json!({ "translation": crate::ui::widgets::numbers(at.to_array()) })
        });
        let is_image = asset.kind() == Some(maquette_core::AssetKind::Image);
        if is_image {
            components["Sprite"] = json!({ "image": asset.as_str() });
        }
        let name = asset.stem().rsplit_once('.').filter(|_| is_image).map_or(asset.stem(), |(stem, _)| stem);
        let (instance, components) =
            ((!is_image).then(|| asset.to_string()), Some(components).filter(|it| *it != json!({})));
        self.session.make([Operation::Add {
            key: None,
            name: Some(self.free_name(name)),
            parent,
            before: None,
            instance,
            components,
        }]);
    }

    /// `crate`, or else `crate 2` and so on.
    pub fn free_name(&self, name: &str) -> String {
        let Some(scene) = self.stage.scene() else { return name.into() };
        let taken: std::collections::HashSet<_> =
            scene.own_rows().map(|(_, row)| scene.name(row)).filter(|it| it.starts_with(name)).collect();
        let mut names = std::iter::once(name.into()).chain((2..).map(|number| format!("{name} {number}")));
        names.find(|name: &String| !taken.contains(&**name)).unwrap_or_default()
    }

    /// Writes what the game has changed of the selected entities into the scene.
    pub(super) fn keep_changes(&mut self) {
        let (Some(scene), schema, mut operations) = (self.session.scene(), self.session.schema.clone(), Vec::new())
        else {
            return;
        };
        let Some(snapshot) = self.stage.root().and_then(|root| Snapshot::of(self.world, root)) else { return };
        let selection: std::collections::HashSet<_> = self.session.selection().iter().cloned().collect();
        for live in snapshot.entities().filter(|live| selection.contains(&live.address)) {
            let Ok(authored) = self.session.editor.explain(&scene, &live.address) else { continue };
            for (name, value) in &live.components {
                let Some(definition) = schema.find(name).filter(|&it| !schema[it].metadata.transient) else { continue };
                let (new, old) = (
                    maquette_core::document::value_of(value.get()),
                    authored.values.iter().find(|it| it.definition == definition),
                );
                let change = match old {
                    Some(old) => difference(&schema, schema[definition].ty, &old.value, new),
                    None if name == "Transform" => difference(
                        &schema,
                        schema[definition].ty,
                        &crate::ui::default_of(&schema, schema[definition].ty),
                        new,
                    ),
                    None => Some(new).filter(|_| schema[definition].provider != Provider::Engine),
                };
                let set = |value| Operation::Set {
                    entity: live.address.clone(),
                    part: Part::component(name),
                    value: Some(value),
                };
                operations.extend(change.map(set));
            }
        }
        let count = operations.len();
        if self.session.apply(operations).is_some() {
            self.session.say(format!("Kept the changes to {count} components."));
        }
    }
}

/// The patch from one whole value to another, without transient fields.
fn difference(schema: &Schema, ty: TypeRef, old: &Value, mut new: Value) -> Option<Value> {
    let kind = &schema[schema.inside_options(ty)].kind;
    let members = new
        .as_object_mut()
        .filter(|new| matches!(kind, Kind::Struct(_) | Kind::Enum(_)) && new.keys().all(|key| old.get(key).is_some()));
    let Some(members) = members else { return (!same(old, &new)).then_some(new) };
    let changed = std::mem::take(members).into_iter().filter_map(|(key, value)| {
        let (ty, _) = kind.step(&key).filter(|(_, named)| named.is_none_or(|(_, metadata)| !metadata.transient))?;
        difference(schema, ty, &old[&key], value).map(|patch| (key, patch))
    });
    Some(changed.collect::<serde_json::Map<_, _>>()).filter(|patch| !patch.is_empty()).map(Value::Object)
}
