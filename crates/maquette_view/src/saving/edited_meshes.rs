//! A save holds the meshes that code has made, but not what it has done to those of files and shapes. This says so.

use bevy::{platform::collections::HashMap, prelude::*};
use maquette::{Code, Diagnostic, internal::BeforeSave};

/// For each mesh of a file or a shape, how often it has been changed by anything but the view.
#[derive(Resource, Default)]
pub(crate) struct MeshEdits(HashMap<AssetId<Mesh>, i32>);

impl MeshEdits {
    /// Call it for each change that the view makes again by itself.
    pub fn excuse(&mut self, mesh: AssetId<Mesh>) {
        *self.0.entry(mesh).or_default() -= 1;
    }
}

pub(super) fn count(mut events: MessageReader<AssetEvent<Mesh>>, mut edits: ResMut<MeshEdits>) {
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

pub(super) fn report(world: &mut World, save: &mut BeforeSave) {
    let server = world.resource::<AssetServer>();
    let mut names = Vec::new();
    for (&mesh, _) in world.resource::<MeshEdits>().0.iter().filter(|(_, edits)| **edits > 0) {
        match mesh {
            AssetId::Uuid { uuid } if crate::shape::is_own_mesh(uuid) => names.push("a `Shape`".into()),
            _ => names.extend(server.get_path(mesh).map(|path| format!("`{path}`"))),
        }
    }
    names.sort();
    names.dedup();
    for name in names {
        let warning =
            Diagnostic::warning(Code::Unsaved, format!("what code has changed in the mesh of {name} is not saved"));
        save.warnings
            .push(warning.hint("all entities share that mesh; change a copy, which you add with `meshes.add`"));
    }
}
