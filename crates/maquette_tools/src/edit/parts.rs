//! One value of an entity in hand, for the operations on a part of it.

use maquette_core::{
    Code, Diagnostic, Report, Scene,
    internal::format,
    schema::{DefinitionRef, Kind, Role, TypeRef, patching},
    value::{
        FieldPathBuf, default_json,
        json::{self, Found, Layering, Step, Within},
    },
};
use serde_json::{Value, json};

use super::{Refuses, SceneEdit, composed, whole_json};
use crate::entry::{self, selector::ValueSelector};

/// A component, a pair or a resource of one entity.
pub(crate) struct Subject<'a> {
    pub address: &'a str,
    pub selector: ValueSelector<'a>,
    pub definition: DefinitionRef,
    pub ty: TypeRef,
    /// The names in the selector's `field`.
    pub names: Vec<String>,
    /// Whether the entity has it.
    pub is_present: bool,
    /// Its whole value, or else the default.
    pub whole: Value,
    /// What this file writes of it, in the present version.
    pub written: Option<Value>,
    /// Whether the entity is this file's own, and no instance.
    pub is_plain: bool,
}

impl<'a> SceneEdit<'a> {
    pub(crate) fn layering(&self) -> Layering<'a> {
        self.library.layering(Some(self.scene))
    }

    pub(crate) fn subject<'s>(&mut self, address: &'s str, selector: ValueSelector<'s>) -> Result<Subject<'s>, Report> {
        let definition = selector.definition(self.schema)?;
        let ty = self.schema[definition].ty;
        if selector.role == Role::Relation && selector.target.is_none() {
            return Err(Report::invalid_call(
                format!("`{}` is a relation, and needs a `target`", self.schema[definition].name),
                "name the entity that the pair is with",
            ));
        }
        let scene = composed(self.compose_partial([address].into_iter().chain(selector.target)))?;
        let row = scene.row(address)?;
        let target = selector.target.map(|target| scene.row(target)).transpose()?;
        let whole = whole_json(&scene, row, definition, target);
        let mut entry = self.written_raised(address);
        // `components` applies after `patch`.
        let sections = ["components", "patch", selector.role.key()];
        let written = sections.iter().find_map(|section| selector.value_in(self.schema, &mut entry, section).cloned());
        Ok(Subject {
            address,
            selector,
            definition,
            ty,
            names: FieldPathBuf::parse(selector.field).steps().into(),
            is_present: whole.is_some(),
            whole: whole.or_else(|| default_json(self.schema, ty)).unwrap_or_default(),
            written,
            is_plain: self.place(address).is_own() && scene.source(row).is_none(),
        })
    }

    /// The whole value that an entity would have if this file wrote nothing of it.
    pub(crate) fn inherited(&mut self, address: &str, selector: ValueSelector) -> Result<Option<Value>, Report> {
        let definition = selector.definition(self.schema)?;
        let place = self.place(address);
        let mut entry = self.entry(place.key);
        let written = match self.override_keys(&entry).get(place.inside) {
            _ if place.is_own() => Some(&mut entry),
            Some(key) => Some(&mut entry["overrides"][key]),
            None => None,
        };
        if let Some(written) = written {
            entry::unwrite(self.schema, written, (selector.name, selector.target));
        }
        let scene =
            composed(self.compose_partial_with([address].into_iter().chain(selector.target), place.key, entry))?;
        let Some(row) = scene.find(Scene::ROOT, address) else { return Ok(None) };
        let target = selector.target.and_then(|target| scene.find(Scene::ROOT, target));
        Ok(whole_json(&scene, row, definition, target))
    }

    pub(crate) fn find_part(&self, subject: &Subject, names: &[String]) -> Result<Found, Report> {
        self.layering().find(subject.ty, &subject.whole, names)
    }

    /// Patches the part at `names` with a value in the present version. Gives a note if a list or an asset becomes
    /// this file's own.
    pub(crate) fn patch_part(&mut self, subject: &Subject, names: &[String], value: Value) -> Result<Report, Report> {
        let Subject { ty, whole, written, .. } = subject;
        let layering = self.layering();
        let steps = self.find_part(subject, names)?.steps;
        let mut patch = layering.patch(*ty, Some(whole), written.as_ref(), names, value)?;
        json::respell(self.schema, *ty, &mut patch, written.as_ref());
        self.write_patch(subject, patch)?;
        self.record_copied_assets(&layering, subject.address);
        let mut notes = self.notes_on_copied_assets();
        if let Some(list) = steps.iter().position(|step| matches!(step.within, Within::List { .. })) {
            notes.merge(self.note_on_owning(subject, &steps[..list]));
        }
        Ok(notes)
    }

    /// The note for an edit that has written the list at `steps` whole, unless that was this file's own before.
    pub(crate) fn note_on_owning(&self, subject: &Subject, steps: &[Step]) -> Report {
        let written = subject.written.as_ref().and_then(|it| self.layering().written_at(subject.ty, it, steps));
        if subject.is_plain || written.is_some_and(|list| list.is_array()) {
            return Report::default();
        }
        let names: Vec<String> = steps.iter().map(|step| step.name.clone()).collect();
        let is_keyed = self
            .find_part(subject, &names)
            .is_ok_and(|list| patching::key_field(self.schema, self.schema.inside_options(list.ty)).is_some());
        let hint = if is_keyed {
            "a patch by key keeps the inherited order, and adds at the end; `revert` takes the list back"
        } else {
            "make the list `keyed`, so that an item can be changed by its key; `revert` takes the list back"
        };
        let mut note = Diagnostic::warning(Code::InvalidValue, "no file can name a position in an inherited list")
            .with_consequence("the whole list is now this file's own, and no longer follows its source")
            .hint(hint)
            .at_entity(subject.address)
            .at_component(&self.schema[subject.definition].name);
        note.field = Some(FieldPathBuf::from_iter(&names).to_string());
        note.into()
    }

    /// Merges a patch of the whole value into what the file says of the entity.
    pub(crate) fn write_patch(&mut self, subject: &Subject, patch: Value) -> Result<(), Report> {
        let name = &self.schema[subject.definition].name;
        let role = subject.selector.role;
        let changes = match subject.selector.target {
            Some(target) => json!({ "relations": { name: { target: patch } } }),
            None if role == Role::Component && subject.is_present && !subject.is_plain => {
                json!({ "patch": { name: patch } })
            }
            None => json!({ role.key(): { name: patch } }),
        };
        self.validated(&[subject.address], Refuses::Anything, |this| this.merge_entries([(subject.address, &changes)]))
    }

    /// Takes parts out of what this file writes of a value, so that they show from below again.
    pub(crate) fn take_parts(
        &mut self,
        address: &str,
        selector: ValueSelector,
        paths: &[Vec<Step>],
    ) -> Result<(), Report> {
        let ty = self.schema[selector.definition(self.schema)?].ty;
        let mut written = self.written(address);
        if format::sections().all(|section| selector.value_in(self.schema, &mut written, section).is_none()) {
            return Ok(());
        }
        let inherited = self.inherited(address, selector)?;
        let is_inherited = inherited.is_some();
        let below = inherited.or_else(|| default_json(self.schema, ty));
        let is_struct = matches!(self.schema[ty].kind, Kind::Struct(_));
        self.change_values([(address, ())], |this, written, _, ()| {
            for section in format::sections() {
                for steps in paths {
                    let Some(value) = selector.value_in(this.schema, written, section) else { break };
                    let says_nothing = this.layering().take(ty, value, steps, below.as_ref())?;
                    // Where it adds the value, even `{}` says something.
                    if says_nothing && (section == "patch" || steps.is_empty() || (is_inherited && !is_struct)) {
                        selector.take_value_from(this.schema, written, section);
                    }
                }
            }
            Ok(())
        })
    }
}
