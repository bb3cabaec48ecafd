//! The arguments that code gives to instances. They change values on their way into the world, and compose nothing.

mod value;

use std::borrow::Cow;

use bevy_ecs::entity::Entity;
use hashbrown::HashMap;
use maquette_core::{
    Code, Diagnostic, Parameter, Report, Row, Scene, Target,
    internal::FileArgument,
    schema::{DefinitionRef, TypeRef},
    value::{self as packed, Packed},
};
pub use value::{Argument, IntoArgument};

use crate::{context::SceneContext, raw::Data, types::Live};

/// An argument that an instance remembers, for saves and hot reload.
#[derive(Clone)]
pub(crate) struct Given {
    /// The instance that it was given to: the root, or a nested one.
    pub row: Row,
    pub name: Cow<'static, str>,
    /// The type of `value`, which is that of the parameter's first target.
    pub ty: TypeRef,
    /// Packed, with [`Live`] entity fields.
    pub value: Data,
    /// Whether a file gave it, before the instance went on by itself.
    pub is_authored: bool,
}

/// Names the argument that some problems are about.
pub(crate) fn in_argument(name: &str, report: Report) -> Report {
    report.map(|mut diagnostic| {
        diagnostic.message = format!("in the argument `{name}`, {}", diagnostic.message);
        diagnostic
    })
}

/// The scene whose parameters the entity at `row` takes.
pub(crate) fn scene_at(scene: &Scene, row: Row) -> Option<Scene> {
    if row == Scene::ROOT { Some(scene.clone()) } else { scene.source_scene(row) }
}

/// The targets of a parameter of the instance at `row` that are still there, each with its row in `scene`.
pub(crate) fn targets<'a>(
    scene: &'a Scene,
    row: Row,
    parameter: &'a Parameter,
) -> impl Iterator<Item = (Row, &'a Target)> {
    let all = parameter.targets.iter().map(move |target| (row + target.row, target));
    all.filter(|(row, target)| scene.has_component(*row, target.component))
}

pub(crate) fn sets_nothing(name: &str) -> Report {
    let message = format!("nothing that the parameter `{name}` sets is there");
    Diagnostic::error(Code::Orphan, message).hint("give the parameter a target in its scene").into()
}

/// A whole component as the scene has it. `entity_at` gives what its entity fields hold for a row.
#[inline]
pub(crate) fn authored(
    scene: &Scene,
    row: Row,
    component: DefinitionRef,
    entity_at: impl Fn(Row) -> Entity,
) -> Packed<Live> {
    let schema = &**scene.schema();
    let ty = schema[component].ty;
    let whole = scene.whole(row, component).unwrap_or_default();
    if !schema[ty].contains.entities {
        return Packed::from_bytes(whole);
    }
    let link = |word: packed::EntityWord| Some(word.row_from(row).map_or(Entity::PLACEHOLDER, &entity_at));
    Packed::<packed::Offsets>::from_bytes(whole).map_patch(schema, ty, link).unwrap_or_default()
}

/// A component of one entity, as arguments make it.
pub(crate) struct Affected {
    pub row: Row,
    pub component: DefinitionRef,
    pub with: Packed<Live>,
}

/// What the arguments of an instance do to it, by row and component. One that no longer finds a target, or no longer fits it, is an error that
/// is passed to `skipped`.
pub(crate) fn affected(
    context: &SceneContext,
    scene: &Scene,
    entity_at: impl Fn(Row) -> Entity,
    arguments: &[Given],
    mut skipped: impl FnMut(Report),
) -> Vec<Affected> {
    let mut all: Vec<Affected> = Vec::new();
    let mut numbers = HashMap::new();
    for given in arguments {
        let Some(source) = scene_at(scene, given.row) else { continue };
        let parameter = match source.parameter(&given.name) {
            Ok(parameter) => parameter,
            Err(unknown) => {
                skipped(unknown);
                continue;
            }
        };
        for (row, target) in targets(scene, given.row, parameter) {
            let component = target.component;
            let index = *numbers.entry((row, component)).or_insert_with(|| {
                all.push(Affected { row, component, with: authored(scene, row, component, &entity_at) });
                all.len() - 1
            });
            if let Err(unfit) = given.apply(context, target, &mut all[index].with) {
                skipped(unfit);
            }
        }
    }
    all.sort_unstable_by_key(|it| (it.row, it.component));
    all
}

impl Given {
    /// An argument of a file whose rows stand in `entities` from `first` on. `None` if an entity that it names is not there.
    pub fn of_file(scene: &Scene, (first, argument): (Row, &FileArgument), entities: &[Entity]) -> Option<Self> {
        let FileArgument { row, name, ty, value } = argument;
        let value =
            value.map_patch::<Live>(scene.schema(), *ty, |row| entities.get((first + row?) as usize).copied())?;
        Some(Self {
            row: first + row,
            name: name.clone().into(),
            ty: *ty,
            value: Data::new(&value),
            is_authored: !scene.is_save(),
        })
    }

    /// The argument as the nested instance at `part` would have it by itself: with its rows, or under the names of those
    /// of its parameters that the argument was passed on to.
    pub fn for_part(&self, scene: &Scene, part: Row) -> Vec<Self> {
        if scene.rows_of(part).contains(&self.row) {
            return vec![Self { row: self.row - part, ..self.clone() }];
        }
        let (Some(outer), Some(inner)) = (scene_at(scene, self.row), scene.source_scene(part)) else {
            return Vec::new();
        };
        let Ok(parameter) = outer.parameter(&self.name) else { return Vec::new() };
        let is_set = |wanted: &Target| {
            let wanted = (part + wanted.row, wanted.component, wanted.field());
            parameter.targets.iter().any(|it| (self.row + it.row, it.component, it.field()) == wanted)
        };
        let reached = inner.parameters().iter().filter(|it| !it.targets.is_empty() && it.targets.iter().all(is_set));
        reached.map(|it| Self { row: Scene::ROOT, name: it.name.clone().into(), ..self.clone() }).collect()
    }

    /// Sets a target in a whole value of its component.
    pub fn apply(&self, context: &SceneContext, target: &Target, whole: &mut Packed<Live>) -> Result<(), Report> {
        let mut result = Packed::default();
        let converted = self.value_for(context, target)?;
        context.library.apply_argument(
            target,
            converted.as_deref().unwrap_or(self.value.bytes()),
            whole,
            result.refill(),
        )?;
        *whole = result;
        Ok(())
    }

    /// The value in the type of a target, if that is another.
    fn value_for(&self, context: &SceneContext, target: &Target) -> Result<Option<Vec<u8>>, Report> {
        if target.ty() == self.ty {
            return Ok(None);
        }
        let json =
            packed::to_json(&context.types.schema, self.ty, self.value.bytes(), &mut |bits| Some(bits.to_string()));
        context.library.encode_value(target.ty(), &json, None, &mut |bits| bits.parse().ok()).map(Some)
    }
}
