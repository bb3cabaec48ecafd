//! What panels and actions work with, and the work that several of them share.

mod keep;

use bevy::prelude::*;
use maquette::Reference;
use maquette_core::Scene;
use maquette_tools::Operation;
use serde_json::json;

use crate::{
    preview::Preview,
    session::{Dialog, Session},
    values,
};

/// The open project, the preview of its open scene, and the world that shows it.
pub(crate) struct EditorContext<'a> {
    pub session: &'a mut Session,
    pub preview: &'a mut Preview,
    pub world: &'a mut World,
}

impl EditorContext<'_> {
    /// The selected entities that stand below no other selected one, in the order of the selection.
    pub fn top_selected(&self) -> Vec<String> {
        let Some(scene) = self.preview.scene() else { return Vec::new() };
        let rows: Vec<_> = self.session.selection().iter().filter_map(|at| scene.find(Scene::ROOT, at)).collect();
        let all: std::collections::HashSet<_> = rows.iter().copied().collect();
        let is_top = |row: &&u32| !scene.self_and_ancestors(**row).skip(1).any(|up| all.contains(&up));
        rows.iter().filter(is_top).map(|&row| scene.address(row)).collect()
    }

    pub fn parent_of(&self, entity: &str) -> Option<String> {
        let scene = self.preview.scene()?;
        Some(scene.address(scene.parent(scene.find(Scene::ROOT, entity)?)?))
    }

    /// The scene that the last selected entity is an instance of.
    pub fn selected_source(&self) -> Option<Reference> {
        let scene = self.preview.scene()?;
        scene.source(scene.find(Scene::ROOT, self.session.selection().last()?)?).cloned()
    }

    pub fn open_source(&mut self, instance: &str) {
        let source = self.preview.scene().and_then(|scene| scene.source(scene.find(Scene::ROOT, instance)?).cloned());
        if let Some(source) = source {
            self.visit(source, ".");
        }
    }

    /// Opens another scene with a way back, and selects one of its entities.
    pub fn visit(&mut self, scene: Reference, entity: &str) {
        let here = self.session.scene().filter(|here| *here != scene);
        self.session.open_tab(scene.clone());
        if let Some(tab) = self.session.tab_mut().filter(|tab| tab.scene == scene) {
            tab.came_from = here.or(tab.came_from.take());
            tab.selection = vec![entity.into()];
        }
    }

    pub fn close_tab(&mut self, scene: Reference) {
        if self.session.unsaved.contains(&scene) {
            self.session.dialogs.push(Dialog::Unsaved(Some(scene)))
        } else {
            self.session.close_tab(&scene)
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
        if let Some(at) = position {
            components["Transform"] = json!({ "translation": values::numbers(at.to_array()) });
        }
        let is_image = asset.kind() == Some(maquette_core::AssetKind::Image);
        if is_image {
            components["Sprite"] = json!({ "image": asset.as_str() });
        }
        let name = match asset.stem().rsplit_once('.') {
            Some((stem, _)) if is_image => stem,
            _ => asset.stem(),
        };
        let instance = (!is_image).then(|| asset.to_string());
        let components = (components != json!({})).then_some(components);
        self.session.apply_and_select([Operation::Add {
            key: None,
            name: Some(self.free_name(name)),
            parent,
            before: None,
            instance,
            components,
        }]);
    }

    /// A name that none of the scene's own entities has: `crate`, or else `crate 2` and so on.
    pub fn free_name(&self, name: &str) -> String {
        let Some(scene) = self.preview.scene() else { return name.into() };
        let taken: std::collections::HashSet<_> =
            scene.own_rows().map(|(_, row)| scene.name(row)).filter(|it| it.starts_with(name)).collect();
        let mut names = std::iter::once(name.into()).chain((2..).map(|number| format!("{name} {number}")));
        names.find(|name: &String| !taken.contains(&**name)).unwrap_or_default()
    }
}
