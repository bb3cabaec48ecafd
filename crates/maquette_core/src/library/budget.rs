//! Counts what a scene draws, against the project's budgets.

use hashbrown::HashSet;

use crate::{
    Budgets, Diagnostic, Project, Reference, Row, Scene,
    value::{self, Leaf},
};

#[derive(Clone, Copy, PartialEq)]
enum Counted {
    Light,
    Mesh,
    Material,
    Model,
}

/// The components that count. They go by path, since the core does not know the renderer.
const COUNTED: [(&str, Counted); 9] = [
    ("bevy_light::point_light::PointLight", Counted::Light),
    ("bevy_light::spot_light::SpotLight", Counted::Light),
    ("bevy_light::directional_light::DirectionalLight", Counted::Light),
    ("bevy_mesh::components::Mesh3d", Counted::Mesh),
    ("bevy_mesh::components::Mesh2d", Counted::Mesh),
    ("maquette::Shape", Counted::Mesh),
    ("bevy_pbr::mesh_material::MeshMaterial3d<", Counted::Material),
    ("bevy_sprite_render::mesh2d::material::MeshMaterial2d<", Counted::Material),
    ("maquette::Model", Counted::Model),
];

/// A warning, if the scene is over any budget.
pub(super) fn check(project: &Project, scene: &Scene) -> Option<Diagnostic> {
    let budgets = project.manifest().budgets;
    if budgets == Budgets::default() {
        return None;
    }
    let schema = scene.schema();
    let by_definition: Vec<_> = schema.definitions().map(|(_, it)| counted_as(it.path.as_ref()?)).collect();
    let mut counts = Counts::default();
    for (row, _) in scene.walk() {
        let mut has_mesh = false;
        for value in scene.values(row) {
            match by_definition[value.definition().index()] {
                None => {}
                Some(Counted::Light) => counts.lights += 1,
                Some(Counted::Mesh) => has_mesh = true,
                Some(counted @ (Counted::Material | Counted::Model)) => {
                    value::visit(schema, schema[value.definition()].ty, value.written(), |leaf, _| {
                        let Leaf::Asset(asset, ..) = leaf else { return };
                        if counted == Counted::Model {
                            counts.add_model(project, scene, row, &Reference::from_canonical(asset));
                        } else {
                            counts.materials.insert(asset.to_owned());
                        }
                    });
                }
            }
        }
        counts.meshes += usize::from(has_mesh);
    }
    budgets.exceeded_by(&format!("`{}`", scene.reference()), [counts.lights, counts.meshes, counts.materials.len()])
}

fn counted_as(path: &str) -> Option<Counted> {
    let is_meant = |known: &str| known == path || (known.ends_with('<') && path.starts_with(known));
    COUNTED.into_iter().find(|(known, _)| is_meant(known)).map(|(_, counted)| counted)
}

#[derive(Default)]
struct Counts {
    lights: usize,
    meshes: usize,
    materials: HashSet<String>,
}

impl Counts {
    /// Counts the nodes of the model at `row` that the scene has not removed.
    fn add_model(&mut self, project: &Project, scene: &Scene, row: Row, file: &Reference) {
        let Some(model) = project.known_model(file) else { return };
        for node in model.document().nodes().filter(|it| scene.find(row, &model.node_keys()[it.index()]).is_some()) {
            self.lights += usize::from(model.has_light(node.index()));
            for primitive in node.mesh().iter().flat_map(|mesh| mesh.primitives()) {
                let material = primitive.material().index().and_then(|it| model.part(&format!("Material{it}")));
                self.materials.insert(file.with_part(material.map(|part| &*part.name)).to_string());
                self.meshes += 1;
            }
        }
    }
}
