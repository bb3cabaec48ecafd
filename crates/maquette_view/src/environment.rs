//! The sky, the ambient light and the fog.

use bevy::prelude::*;
use maquette::{Doc, internal::BeforeSave};

/// How the whole view looks while this entity exists. Of several, the last that was added counts.
#[derive(Component, Reflect, Clone, Debug, PartialEq)]
#[reflect(Component, Default, Clone, @Doc("The sky's colour, the ambient light and the fog, for every camera."))]
#[type_path = "maquette"]
pub struct Environment {
    /// The colour behind everything.
    pub sky: Color,
    /// The colour of the light that comes from all sides.
    pub ambient: Color,
    /// The strength of that light, in candela for each square metre.
    pub brightness: f32,
    /// Fades what is far away into the sky's colour. The two match only for a camera with `Hdr`, which tone-maps both.
    pub fog: Option<Fog>,
}

/// Between which distances things fade.
#[derive(Reflect, Clone, Copy, Debug, PartialEq)]
#[reflect(Default, Clone)]
#[type_path = "maquette"]
pub struct Fog {
    /// Nearer things are clear.
    pub start: f32,
    /// Farther things are hidden.
    pub end: f32,
}

impl Default for Environment {
    fn default() -> Self {
        let GlobalAmbientLight { color, brightness, .. } = default();
        Self { sky: ClearColor::default().0, ambient: color, brightness, fog: None }
    }
}

impl Default for Fog {
    fn default() -> Self {
        Self { start: 10.0, end: 100.0 }
    }
}

/// Marks a camera whose fog is the environment's, and not its own.
#[derive(Component, Clone)]
pub(crate) struct Fogged;

/// In a save: what the game has made of the sky and the ambient light since this entity's [`Environment`] set them.
#[derive(Component, Reflect, Clone, Copy, Default, PartialEq)]
#[reflect(Component, Default, Clone)]
#[type_path = "maquette"]
pub(crate) struct ChangedLighting {
    sky: Color,
    ambient: Color,
    brightness: f32,
}

impl Environment {
    fn lighting(&self) -> ChangedLighting {
        ChangedLighting { sky: self.sky, ambient: self.ambient, brightness: self.brightness }
    }

    fn distance_fog(&self) -> Option<DistanceFog> {
        let Fog { start, end } = self.fog?;
        Some(DistanceFog { color: self.sky, falloff: FogFalloff::Linear { start, end }, ..default() })
    }
}

/// Notes what the game has changed of all that the environment has set.
pub(crate) fn note_changes(world: &mut World, _: &mut BeforeSave) {
    let state = world.resource::<State>();
    let Some((&entity, applied)) = state.environments.last().zip(state.applied.clone()) else { return };
    let GlobalAmbientLight { color: ambient, brightness, .. } = *world.resource();
    let lighting = ChangedLighting { sky: world.resource::<ClearColor>().0, ambient, brightness };
    if let Ok(mut entity) = world.get_entity_mut(entity) {
        if lighting == applied.lighting() {
            entity.remove::<ChangedLighting>();
        } else {
            entity.insert(lighting);
        }
    }
    let mut fogged = world.query_filtered::<(Entity, &DistanceFog), With<Fogged>>();
    let is_as_applied =
        |fog: &DistanceFog| applied.distance_fog().is_some_and(|it| it.reflect_partial_eq(fog) == Some(true));
    let changed: Vec<Entity> = fogged.iter(world).filter(|(_, fog)| !is_as_applied(fog)).map(|it| it.0).collect();
    for camera in changed {
        world.entity_mut(camera).remove::<Fogged>();
    }
}

#[derive(Resource, Default)]
pub(crate) struct State {
    /// The entities with an [`Environment`], oldest first.
    environments: Vec<Entity>,
    applied: Option<Environment>,
    /// The sky and the ambient light that the app had before any environment.
    former: Option<(ClearColor, GlobalAmbientLight)>,
}

pub(crate) fn apply(
    (environments, changed): (Query<(Entity, &Environment)>, Query<&ChangedLighting>),
    cameras: Query<(Entity, Has<DistanceFog>, Has<Fogged>), With<Camera3d>>,
    (mut sky, mut ambient): (ResMut<ClearColor>, ResMut<GlobalAmbientLight>),
    mut state: ResMut<State>,
    mut commands: Commands,
) {
    state.environments.retain(|&entity| environments.contains(entity));
    let new: Vec<Entity> = environments.iter().map(|it| it.0).filter(|it| !state.environments.contains(it)).collect();
    // A save that has brought the same environment again may have set the sky too.
    let has_new = !new.is_empty();
    let saved = new.last().and_then(|&last| changed.get(last).ok()).copied();
    state.environments.extend(new);
    let wanted = state.environments.last().and_then(|&last| environments.get(last).ok()).map(|it| it.1.clone());
    let is_changed = has_new || wanted != state.applied;
    match &wanted {
        Some(wanted) if is_changed => {
            state.former.get_or_insert_with(|| (sky.clone(), ambient.clone()));
            let lighting = saved.unwrap_or(wanted.lighting());
            sky.0 = lighting.sky;
            ambient.color = lighting.ambient;
            ambient.brightness = lighting.brightness;
        }
        None => {
            if let Some(former) = state.former.take() {
                (*sky, *ambient) = former;
            }
        }
        _ => {}
    }
    for (camera, has_fog, is_fogged) in &cameras {
        match wanted.as_ref().and_then(Environment::distance_fog) {
            Some(fog) if !has_fog || (is_fogged && is_changed) => {
                commands.entity(camera).insert((Fogged, fog));
            }
            None if is_fogged => {
                commands.entity(camera).remove::<(Fogged, DistanceFog)>();
            }
            _ => {}
        }
    }
    state.applied = wanted;
}
