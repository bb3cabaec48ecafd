//! A save does not hold what code has done to the meshes, images and clips of files and shapes. This says so.

use bevy::{platform::collections::HashMap, prelude::*};
use maquette::{
    Code, Diagnostic,
    internal::{AppEngineTypes, BeforeSave},
};

/// For each asset, how often it has been changed by anything but the view.
#[derive(Resource)]
pub(crate) struct Edits<A: Asset>(HashMap<AssetId<A>, i32>);

impl<A: Asset> Edits<A> {
    /// Call it for each change that the view makes again by itself.
    pub fn excuse(&mut self, asset: AssetId<A>) {
        *self.0.entry(asset).or_default() -= 1;
    }
}

pub(super) fn plugin<A: Asset>(app: &mut App) {
    app.insert_resource(Edits::<A>(HashMap::new())).add_systems(Last, count::<A>).before_each_save(report::<A>);
}

fn count<A: Asset>(mut events: MessageReader<AssetEvent<A>>, mut edits: ResMut<Edits<A>>) {
    let events: Vec<_> = events.read().collect();
    for event in &events {
        if let AssetEvent::Modified { id } = event {
            *edits.0.entry(*id).or_default() += 1;
        }
    }
    // Loading a file again counts as a change too, and undoes all earlier ones.
    for event in events {
        if let AssetEvent::LoadedWithDependencies { id } | AssetEvent::Removed { id } = event {
            edits.0.remove(id);
        }
    }
}

fn report<A: Asset>(world: &mut World, save: &mut BeforeSave) {
    let server = world.resource::<AssetServer>();
    let mut names = Vec::new();
    for (&asset, _) in world.resource::<Edits<A>>().0.iter().filter(|(_, edits)| **edits > 0) {
        match asset {
            AssetId::Uuid { uuid } if crate::shape::is_own_mesh(uuid) => names.push("a `Shape`".into()),
            _ => names.extend(server.get_path(asset).map(|path| format!("`{path}`"))),
        }
    }
    names.sort();
    names.dedup();
    let kind = A::short_type_path().trim_start_matches("Animation").to_lowercase();
    for name in names {
        let message = format!("what code has changed in the {kind} of {name} is not saved");
        let hint = format!("all entities share that {kind}; change it again after loading, or change a copy of a mesh");
        save.warnings.push(Diagnostic::warning(Code::Unsaved, message).hint(hint));
    }
}
