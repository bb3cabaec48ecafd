//! Turns a GameObject's components into Maquette's. What has no counterpart is kept as data.

mod lighting;
mod meshes;
mod physics;
mod sprites;

use glam::{Quat, Vec2, Vec3, Vec4};
use indexmap::IndexMap;
use serde_json::{Value, json};

pub(super) use sprites::SQUARE;

use super::{
    field::Field,
    imports::Imports,
    layout::ObjectContext,
    scripts::{LAYER, MISSING, TypeNames},
    tree::{Component, Tree},
};
use crate::{
    datum::{Datum, Target},
    draft::{self, Components, Content},
    tally::{Fate, Tally},
};

/// The classes of the components that placeholders and glTF files are given.
pub(super) const PLACEHOLDER: &str = "~Placeholder";
pub(super) const GLTF: &str = "~Gltf";

/// Fields that only tie an object into its file.
const BOOKKEEPING: [&str; 12] = [
    "m_ObjectHideFlags",
    "m_CorrespondingSourceObject",
    "m_PrefabInstance",
    "m_PrefabAsset",
    "m_PrefabParentObject",
    "m_PrefabInternal",
    "m_GameObject",
    "m_EditorHideFlags",
    "m_EditorClassIdentifier",
    "m_Script",
    "m_Father",
    "m_Children",
];

/// One of the entities that a GameObject becomes.
#[derive(Debug, Default)]
pub(super) struct ConvertedEntity {
    pub components: Components,
    pub instance: Option<String>,
}

impl ConvertedEntity {
    fn set(&mut self, name: &str, value: impl Into<Value>) -> &mut Self {
        self.components.insert(name.into(), Content::Known(value.into()));
        self
    }

    /// Sets a value that need not be written if it `is_neutral`.
    fn set_unless(&mut self, is_neutral: bool, name: &str, value: impl Into<Value>) -> &mut Self {
        self.components.insert(name.into(), if is_neutral { Content::Neutral } else { Content::Known }(value.into()));
        self
    }

    fn set_active(&mut self, is_active: bool) -> &mut Self {
        let (visibility, mode) = if is_active { ("Inherited", "Inherit") } else { ("Hidden", "Disabled") };
        self.set_unless(is_active, "Visibility", visibility).set_unless(is_active, "ProcessMode", mode)
    }
}

/// The GameObject's own entity, under the empty name, and then its helpers.
pub(super) type ConvertedEntities = IndexMap<String, ConvertedEntity>;

/// Why a component is kept as data.
type Outcome = Result<(), &'static str>;

pub(super) struct Converter<'a> {
    components: &'a [Component],
    context: ObjectContext,
    tree: &'a Tree,
    imports: &'a Imports,
    names: &'a TypeNames,
    entities: ConvertedEntities,
}

/// Unity is left-handed. Mirroring Z keeps X and Y, and has cameras and lights look along Bevy's forward.
fn mirrored(point: Vec3) -> Vec3 {
    point.with_z(-point.z)
}

fn at(translation: Vec3) -> Value {
    draft::transform(translation, Quat::IDENTITY, Vec3::ONE)
}

fn is_enabled(component: &Component) -> bool {
    component.fields["m_Enabled"].flag_or(true)
}

impl<'a> Converter<'a> {
    pub fn new(
        components: &'a [Component],
        context: ObjectContext,
        tree: &'a Tree,
        imports: &'a Imports,
        names: &'a TypeNames,
    ) -> Self {
        Self { components, context, tree, imports, names, entities: [Default::default()].into() }
    }

    /// Converts all components. `counted` gives the index of the first that this file defines, and where to count
    /// those.
    pub fn convert(mut self, mut counted: Option<(usize, &mut Tally)>) -> ConvertedEntities {
        for (index, component) in self.components.iter().enumerate().filter(|(_, component)| !component.is_removed) {
            let outcome = self.component(component);
            let mut tally =
                counted.as_mut().filter(|(first, _)| index >= *first && component.id != 0).map(|it| &mut *it.1);
            if outcome.is_err() {
                self.keep(component, tally.as_deref_mut());
            }
            if let Some(tally) = tally
                && !component.class.starts_with('~')
            {
                match outcome {
                    Ok(()) => tally.add(Fate::Converted, &component.class, ""),
                    Err(why) => tally.add(Fate::Kept, &component.class, why),
                }
            }
        }
        self.entities
    }

    fn component(&mut self, component: &'a Component) -> Outcome {
        let fields = &*component.fields;
        match &*component.class {
            "GameObject" => self.game_object(fields),
            "Transform" => self.transform(fields),
            "RectTransform" => {
                self.transform(fields);
                return Err("it gives a Transform, and its layout is not Bevy's");
            }
            "RenderSettings" => {
                self.environment(fields);
                return Err("it gives an Environment, which has less");
            }
            "Camera" => return self.camera(component),
            "Light" => return self.light(component),
            "MeshFilter" => {
                self.sibling("MeshRenderer").ok_or("nothing draws it")?;
                self.mesh(&fields["m_Mesh"])?;
            }
            "MeshRenderer" | "SkinnedMeshRenderer" => return self.renderer(component),
            "SpriteRenderer" => return self.sprite_renderer(component),
            "Tilemap" => return self.tilemap(component),
            "Rigidbody" | "Rigidbody2D" => return self.body(component),
            class if class.contains("Collider") => return self.collider(component),
            "MonoBehaviour" => return Err("it is a script"),
            PLACEHOLDER => self.declare(MISSING, fields["text"].text()),
            GLTF => {
                let model = self.helper("model", component);
                model.set("Transform", draft::transform(Vec3::ZERO, Quat::from_xyzw(0.0, 1.0, 0.0, 0.0), Vec3::ONE));
                model.instance = Some(fields["text"].text().into());
            }
            _ => return Err("Maquette has no counterpart"),
        }
        Ok(())
    }

    fn sibling(&self, class: &str) -> Option<&'a Component> {
        self.components.iter().find(|component| component.is(class))
    }

    fn main(&mut self) -> &mut ConvertedEntity {
        &mut self.entities[0]
    }

    fn declare(&mut self, name: &str, text: &str) {
        self.main().components.insert(name.into(), Content::Declared(Datum::Text(text.into())));
    }

    /// An entity below the main one, which is off if the component is. Its name holds through all files.
    fn helper(&mut self, what: &str, component: &Component) -> &mut ConvertedEntity {
        let name = if component.id == 0 { what.into() } else { format!("{what}-{}", component.id) };
        self.entities.entry(name).or_default().set_active(is_enabled(component)).set("Transform", at(Vec3::ZERO))
    }

    /// The main entity if the component `fits` there, is on, and none of `rivals` is there already. Otherwise a helper.
    fn place(&mut self, what: &str, component: &Component, fits: bool, rivals: &[&str]) -> &mut ConvertedEntity {
        let is_free = rivals.iter().all(|rival| !self.entities[0].components.contains_key(*rival));
        if fits && is_free && is_enabled(component) { self.main() } else { self.helper(what, component) }
    }

    fn game_object(&mut self, fields: &Field) {
        let tag = Some(fields["m_TagString"].text()).filter(|tag| !matches!(*tag, "" | "Untagged"));
        self.main().set_active(fields["m_IsActive"].flag_or(true)).set_unless(
            tag.is_none(),
            "Groups",
            json!(tag.as_slice()),
        );
        if let Some(layer) = fields["m_Layer"].integer().filter(|layer| *layer != 0) {
            let name = self.imports.layers.get(layer as usize).filter(|name| !name.is_empty());
            self.declare(LAYER, name.unwrap_or(&layer.to_string()));
        }
    }

    fn transform(&mut self, fields: &Field) {
        let mut position = fields["m_LocalPosition"].vec3_or(Vec3::ZERO);
        if let anchored @ Field::Map(_) = &fields["m_AnchoredPosition"] {
            position = (self.context.anchor + anchored.vec2_or(Vec2::ZERO)).extend(position.z);
        }
        let rotation = fields["m_LocalRotation"].vec4_or(Vec4::W) * Vec4::new(-1.0, -1.0, 1.0, 1.0);
        let rotation = if (rotation.length() - 1.0).abs() < 1e-5 { rotation } else { rotation.normalize_or(Vec4::W) };
        let scale = fields["m_LocalScale"].vec3_or(Vec3::ONE);
        self.main().set("Transform", draft::transform(mirrored(position), Quat::from_vec4(rotation), scale));
    }

    fn keep(&mut self, component: &Component, mut tally: Option<&mut Tally>) {
        let is_converted =
            |name: &str| component.is("RectTransform") && (name.starts_with("m_Local") || name == "m_RootOrder");
        let kept = component.fields.members().iter().filter(|(name, value)| {
            !BOOKKEEPING.contains(&&**name) && !is_converted(name) && (**name != *"m_Name" || !value.text().is_empty())
        });
        let value =
            Datum::Map(kept.map(|(name, it)| (name.to_string(), self.datum(component, it, &mut tally))).collect());
        let name = self.names.of(&component.class, &component.fields);
        // An entity has one component of a type, and a GameObject any number.
        let is_taken = self.main().components.contains_key(&name);
        let entity = self.entities.entry(if is_taken {
            format!("{}-{}", draft::key_of(&name), component.id)
        } else {
            String::new()
        });
        entity.or_default().components.insert(name, Content::Declared(value));
    }

    fn datum(&self, component: &Component, field: &Field, tally: &mut Option<&mut Tally>) -> Datum {
        let target = match field {
            Field::Null => return Datum::Null,
            Field::Scalar(text) => return Datum::Untyped(text.to_string()),
            Field::List(items) => {
                return Datum::List(items.iter().map(|it| self.datum(component, it, tally)).collect());
            }
            Field::Map(members) => {
                return Datum::Map(
                    members.iter().map(|(name, it)| (name.to_string(), self.datum(component, it, tally))).collect(),
                );
            }
            Field::Object(_) => match component.object(field).and_then(|object| self.tree.address(object)) {
                Some(address) => Target::Entity(address.into()),
                None => return Datum::Null,
            },
            Field::Local(id) => Target::Missing(format!("#{id}")),
            Field::Asset(guid, id) => self.imports.target(*guid, *id),
        };
        let text = match &target {
            Target::Asset(link) => link.reference.clone(),
            Target::Part(link, name) => format!("{}#{name}", link.reference),
            Target::Entity(text) | Target::Missing(text) => text.clone(),
            Target::Nothing => String::new(),
        };
        if let (Some(tally), Target::Missing(_)) = (tally, &target) {
            tally.add(Fate::Kept, "references", "they lead to nothing among the files, and stay text");
        }
        Datum::reference(target, &text)
    }
}
