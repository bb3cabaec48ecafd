//! What scenes and saves do with the engine's types. They go by name, so that the runtime need not link the renderer.

use std::any::TypeId;

use bevy_ecs::prelude::*;
use hashbrown::HashMap;

use crate::components::{AdditiveLevel, Level, Shared, TreeHooks, Unready};

pub(super) const VISIBILITY_PATH: &str = "bevy_camera::visibility::Visibility";

/// Bevy's component on an entity whose `Transform` a clip sets.
pub(crate) const ANIMATED_BY_PATH: &str = "bevy_animation::AnimatedBy";

/// What one of the engine's components or resources is to a save.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Class {
    /// A designer or the game sets it, so it is saved.
    Saved,
    /// It says how far something has played. Saves hold it, and scenes do not.
    Progress,
    /// The engine works it out again, or it is a setting of the app.
    Derived,
    /// It makes its entity a part of the app, which is neither saved nor despawned.
    App,
    /// It holds state that cannot be saved, which the report says.
    Unsaveable,
}

/// A class, a crate, and the names of some of that crate's types, with spaces between them.
pub type Classified = (Class, &'static str, &'static str);

/// The class of each of the engine's types, by its crate and its name without generics.
#[derive(Resource, Clone)]
pub(crate) struct EngineClasses(HashMap<&'static str, HashMap<&'static str, Class>>);

impl Default for EngineClasses {
    fn default() -> Self {
        let mut classes = Self(HashMap::new());
        classes.add(super::bevy_classes::ALL);
        classes
    }
}

impl EngineClasses {
    pub fn add(&mut self, lines: &[Classified]) {
        for &(class, of_crate, names) in lines {
            self.0.entry(of_crate).or_default().extend(names.split_whitespace().map(|name| (name, class)));
        }
    }

    /// `None` for a type that nobody has classified.
    pub fn of(&self, path: &str) -> Option<Class> {
        // Bevy's UI passes these down by itself, in the same components as a game would its own.
        if path.starts_with("bevy_app::") && path.contains("::ComputedUi") {
            return Some(Class::Derived);
        }
        let path = path.split_once('<').map_or(path, |(plain, _)| plain);
        let (of_crate, _) = path.split_once("::")?;
        let (module, name) = path.rsplit_once("::")?;
        let listed = self.0.get(of_crate).and_then(|names| names.get(name)).copied();
        // Those of Maquette's types that files may use have no module in their paths. The rest are its own records.
        let own = if module == "maquette" { Class::Saved } else { Class::Derived };
        listed.or(of_crate.starts_with("maquette").then_some(own))
    }
}

/// Whether a component only says what role an entity has in the running world. It is reflected for inspectors, and is
/// unknown to files, so that its name stays free for a game's own type.
pub(super) fn is_role_marker(id: TypeId) -> bool {
    let markers = [
        TypeId::of::<Level>(),
        TypeId::of::<AdditiveLevel>(),
        TypeId::of::<Shared>(),
        TypeId::of::<Unready>(),
        TypeId::of::<TreeHooks>(),
    ];
    markers.contains(&id)
}

/// Why files may not use an engine component, if they may not.
pub(super) fn refusal(path: &str) -> Option<&'static str> {
    Some(match path {
        "bevy_ecs::name::Name" => "write the entity's `name` instead",
        "bevy_ecs::hierarchy::ChildOf" | "bevy_ecs::hierarchy::Children" => "write the child's `parent` instead",
        "bevy_transform::components::global_transform::GlobalTransform" => "it is derived; write `Transform` instead",
        "bevy_transform::components::transform::TransformTreeChanged" | "bevy_ecs::resource::IsResource" => {
            "Bevy manages it"
        }
        _ => return None,
    })
}
