//! `duplicate`: copies a subtree beside itself.

use maquette_core::Report;

use super::Outcome;
use crate::edit::SceneEdit;

impl SceneEdit<'_> {
    pub(crate) fn duplicate(&mut self, address: &str, key: Option<&str>) -> Result<Outcome, Report> {
        let copy = self.copy(address)?;
        let after = self.place(address).key;
        self.paste_one(&copy, &copy.parent, after, key)
    }
}
