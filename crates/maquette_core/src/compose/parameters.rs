//! A scene's parameters: the file's own over those of its base, with every target looked up.

use std::sync::Arc;

use super::{
    Composed, ROOT,
    address::Found,
    composer::{Composer, Within},
};
use crate::{
    Code, Diagnostic, Reference, Severity, did_you_mean,
    layer::{DeclaredTarget, Sets},
    limits,
    schema::{DefinitionRef, Schema, TypeRef},
    value::{self, FieldPathBuf, Part},
};

/// A name under which those who place a scene set some of its fields.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Parameter {
    /// Its name.
    pub name: String,
    /// Its former names.
    pub was: Vec<String>,
    /// What it means, for editors.
    pub doc: Option<String>,
    /// The fields that it sets, also through the parameters that it passes on. A variant may have removed some since.
    pub targets: Vec<Target>,
}

/// A field that a [`Parameter`] sets.
#[derive(Clone, Debug)]
pub struct Target {
    /// The row of the entity.
    pub row: u32,
    /// The component.
    pub component: DefinitionRef,
    pub(crate) part: Arc<Part>,
}

impl Target {
    /// The path of the field, which is empty for the whole component.
    pub fn field(&self) -> &FieldPathBuf {
        &self.part.path
    }

    /// The type of the field.
    pub fn ty(&self) -> TypeRef {
        self.part.ty
    }
}

impl Composed {
    /// The parameter that has a name, or else one that had it.
    pub fn parameter(&self, name: &str) -> Option<&Parameter> {
        let formerly = || self.parameters.iter().find(|it| it.was.iter().any(|former| former == name));
        self.parameters.iter().find(|it| it.name == name).or_else(formerly)
    }

    /// Whether the entity at `row` is there, and has a component or one that requires it.
    pub fn has_component(&self, schema: &Schema, row: u32, component: DefinitionRef) -> bool {
        let mut present = self.slots_of(row).iter().map(|slot| slot.definition);
        !self.rows[row as usize].is_removed
            && (schema.required_value(component, present.clone()).is_some() || present.any(|it| it == component))
    }

    /// Says that the entity at `row` has no parameter of this name.
    pub fn no_such_parameter(source: Option<&Self>, name: &str) -> Diagnostic {
        let Some(source) = source else {
            let message = format!("this entity is no instance, and so has no parameter `{name}`");
            return Diagnostic::warning(Code::Orphan, message).hint("name an entity that has an `instance`");
        };
        let names: Vec<&str> = source.parameters.iter().map(|it| &*it.name).collect();
        let hint = did_you_mean(name, &names).unwrap_or_else(|| match names.len() {
            0 => "declare it under `params` there".into(),
            len => format!("its parameters are: {}", names[..len.min(12)].join(", ")),
        });
        Diagnostic::warning(Code::Orphan, format!("`{}` has no parameter `{name}`", source.reference)).hint(hint)
    }
}

impl Composer<'_> {
    pub(super) fn declare_parameters(&mut self) {
        let mut parameters = self.scene.source_of(ROOT).map(|base| base.parameters.clone()).unwrap_or_default();
        let inherited = parameters.len();
        for declared in &self.layer.parameters {
            let mut targets = Vec::new();
            for target in &declared.targets {
                self.add_targets(target, &mut targets);
            }
            let mut own = Parameter {
                name: declared.name.clone(),
                was: declared.was.clone(),
                doc: declared.doc.clone(),
                targets,
            };
            match parameters[..inherited].iter_mut().find(|it| it.name == own.name) {
                Some(replaced) => {
                    own.was.append(&mut replaced.was);
                    *replaced = own;
                }
                None => parameters.push(own),
            }
        }
        self.scene.parameters = parameters;
    }

    fn add_targets(&mut self, declared: &DeclaredTarget, targets: &mut Vec<Target>) {
        const CONSEQUENCE: &str = "this target is left out";
        let Found::Row(row) = self.resolve(declared.entity, ROOT, Within::default(), CONSEQUENCE) else { return };
        let problem = match &declared.sets {
            Sets::Field(component, part) if self.scene.has_component(self.schema, row, *component) => {
                match self.missing_item(row, *component, part) {
                    Some(orphan) => orphan,
                    None => return targets.push(Target { row, component: *component, part: Arc::new(part.clone()) }),
                }
            }
            Sets::Field(component, _) => {
                let name = &self.schema[*component].name;
                Diagnostic::warning(Code::Orphan, format!("the entity has no `{name}`"))
                    .at_component(name)
                    .hint("give it one, or take this target out of `sets`")
            }
            Sets::Parameter(name) => {
                let source = self.scene.source_of(row);
                match source.and_then(|source| source.parameter(name)) {
                    Some(inner) if targets.len() + inner.targets.len() <= limits::PARAMETER_TARGETS => {
                        return targets
                            .extend(inner.targets.iter().map(|it| Target { row: row + it.row, ..it.clone() }));
                    }
                    Some(_) => {
                        let message = format!("this parameter sets over {} fields", limits::PARAMETER_TARGETS);
                        Diagnostic::error(Code::Limit, message).hint("pass on fewer parameters")
                    }
                    None => Composed::no_such_parameter(source.map(|it| &**it), name),
                }
            }
        };
        let problem =
            if problem.severity == Severity::Warning { problem.with_consequence(CONSEQUENCE) } else { problem };
        self.problem(problem.severity, declared.token, row, |_| problem);
    }

    /// The warning for a part that lies in an item which its keyed list lacks.
    fn missing_item(&self, row: u32, component: DefinitionRef, part: &Part) -> Option<Diagnostic> {
        let schema = self.schema;
        let slots = self.scene.slots_of(row);
        let slot = slots.iter().find(|slot| slot.definition == component);
        // An item may have been left out for an error, and one error is enough.
        if !part.enters_item() || slot.is_some_and(|slot| slot.is_faulty) {
            return None;
        }
        let definition = &schema[component];
        let start = schema.starting_value(component, slots.iter().map(|slot| slot.definition));
        let mut whole = Vec::new();
        match slot {
            Some(slot) => value::complete(schema, definition.ty, start, self.scene.value(slot), &mut whole),
            None => whole.extend(start?),
        }
        let data_asset = |asset: &str, of| self.session.data_asset(&Reference::from_canonical(asset), of);
        let (name, keys) = part.missing_item(schema, definition.ty, &whole, data_asset)?;
        let hint =
            did_you_mean(name, &keys).unwrap_or_else(|| "add the item, or take this target out of `sets`".into());
        let orphan = Diagnostic::warning(Code::Orphan, format!("the list has no item `{name}`"));
        Some(orphan.at_component(&definition.name).at_field(&part.path).hint(hint))
    }
}
