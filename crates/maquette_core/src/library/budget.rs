//! Counts what a scene draws, against the project's budgets.

use hashbrown::HashSet;

use crate::{
    Budgets, Diagnostic, Project, Reference, Scene,
    value::{self, Leaf},
};

#[derive(Clone, Copy, PartialEq)]
enum Counted {
    Light,
    Mesh,
    Material,
    Model,
}

/// By path, since the core does not know the renderer.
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
    let (budgets, schema) = (Some(project.manifest().budgets).filter(|it| *it != Budgets::default())?, scene.schema());
    let counted = |path: &str| {
        COUNTED.into_iter().find(|(known, _)| *known == path || (known.ends_with('<') && path.starts_with(known)))
    };
    let by_definition: Vec<_> = schema.definitions().map(|(_, it)| Some(counted(it.path.as_ref()?)?.1)).collect();
    let (mut lights, mut meshes, mut materials) = (0, 0, HashSet::new());
    for (row, _) in scene.walk() {
        let values = scene.values(row).filter_map(|value| Some((value, by_definition[value.definition().index()]?)));
        lights += values.clone().filter(|(_, counted)| *counted == Counted::Light).count();
        meshes += usize::from(values.clone().any(|(_, counted)| counted == Counted::Mesh));
        for (value, counted) in values.filter(|(_, counted)| matches!(counted, Counted::Material | Counted::Model)) {
            value::visit(schema, schema[value.definition()].ty, value.written(), |leaf, _| match (leaf, counted) {
                (Leaf::Asset(model, ..), Counted::Model) => {
                    let file = Reference::from_canonical(model);
                    let Some(model) = project.known_model(&file) else { return };
                    for node in
                        model.document().nodes().filter(|it| scene.find(row, &model.node_keys()[it.index()]).is_some())
                    {
                        lights += usize::from(model.has_light(node.index()));
                        for primitive in node.mesh().iter().flat_map(|mesh| mesh.primitives()) {
                            let material =
                                primitive.material().index().and_then(|it| model.part(&format!("Material{it}")));
                            materials.insert(file.with_part(material.map(|part| &*part.name)).to_string());
                            meshes += 1;
                        }
                    }
                }
                (Leaf::Asset(material, ..), _) => _ = materials.insert(material.to_owned()),
                _ => {}
            });
        }
    }
    budgets.exceeded_by(&format!("`{}`", scene.reference()), [lights, meshes, materials.len()])
}
