//! `remove`: takes a component, a relation, a pair or a resource off an entity, or an item or an entry out of one.

use maquette_core::{Report, Scene, internal::format, schema::Role, value::json::Within};
use serde_json::json;

use crate::{
    Part,
    edit::{Refuses, SceneEdit, composed},
    entry::selector::{Selector, ValueSelector},
};

impl SceneEdit<'_> {
    /// Gives the notes.
    pub(crate) fn remove(&mut self, address: &str, part: &Part) -> Result<Report, Report> {
        let selector = ValueSelector::of(address, part)?;
        if selector.field.is_empty() {
            return self.remove_value(address, selector).map(|()| Report::default());
        }
        let subject = self.subject(address, selector)?;
        let (last, before) = subject.names.split_last().map_or(("", &[][..]), |(last, before)| (last, before));
        let holder = self.find_part(&subject, before)?;
        let step = self.layering().steps(subject.ty, &subject.whole, &subject.names).pop();
        let Some(step) = step.filter(|step| matches!(step.within, Within::Keys | Within::List { .. })) else {
            // A field cannot be absent, so removing one means going back to what it inherits.
            return self.revert(address, part).map(|()| Report::default());
        };
        if self.find_part(&subject, &subject.names)?.value.is_none() {
            let problem = format!("`{}` has no entry `{last}` to remove", selector.name);
            return Err(Report::invalid_call(problem, "`maquette explain` shows what it has"));
        }
        self.remove_from(&subject, &holder, &step)
    }

    fn remove_value(&mut self, address: &str, selector: ValueSelector) -> Result<(), Report> {
        let definition = self.schema.find(selector.name);
        let written = self.written(address);
        let scene = composed(self.compose_partial([address].into_iter().chain(selector.target)))?;
        let row = scene.row(address)?;
        let target = selector.target.and_then(|target| scene.find(Scene::ROOT, target));
        let is_meant = |value: maquette_core::Value| {
            let is_pair = || value.target().map(|offset| row.wrapping_add_signed(offset)) == target;
            Some(value.definition()) == definition && (selector.target.is_none() || is_pair())
        };
        let picked = Selector::Value(selector).pick(self.schema, &written);
        let is_written = format::sections().any(|section| picked.get(section).is_some());
        let base = self.source(&written).filter(|_| selector.role == Role::Resource);
        if base.is_some_and(|base| base.resources().any(is_meant)) {
            return Err(Report::invalid_call(
                format!("`{}` is inherited, and a variant cannot drop a resource", selector.name),
                "remove it from the base",
            ));
        }
        if !is_written && !scene.values(row).any(is_meant) {
            selector.definition(self.schema)?;
            return Err(Report::invalid_call(
                format!("`{address}` has no `{}` to remove", selector.name),
                "`maquette explain` shows what it has",
            ));
        }
        let name = definition.map_or(selector.name, |definition| &self.schema[definition].name);
        let changes = json!({ "remove": [selector.target.map_or(name.into(), |target| format!("{name}@{target}"))] });
        self.validated(&[address], Refuses::Errors, |this| this.merge_entries([(address, &changes)]))
    }
}
