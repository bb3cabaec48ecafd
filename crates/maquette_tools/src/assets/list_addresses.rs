//! An instance in a list with no keys is addressed by its file's name, as in `@Gear.parts.gun~2`. So renaming a scene
//! changes its addresses, and the numbers of those beside it that have the old or the new name.

use hashbrown::HashMap;
use maquette_core::{
    AssetKind, Reference, Report, Row, Scene, address,
    document::Document,
    value::{self, Rewrite},
};

use super::Assets;
use crate::entry::{Home, members, references};

/// For one file, each address that changes, with its new spelling.
pub(super) type NewAddresses = HashMap<String, String>;

impl Assets {
    /// The addresses that change in each scene when `from` becomes `to`. Fails if an override would pass to another item.
    pub(super) fn new_list_addresses(
        &self,
        from: &Reference,
        to: &Reference,
    ) -> Result<HashMap<Reference, NewAddresses>, Report> {
        let mut all = HashMap::new();
        if from.stem() == to.stem() || !from.kind().is_some_and(AssetKind::can_be_instanced) {
            return Ok(all);
        }
        let project = self.project();
        // A scene that cannot be read is reported when its references are rewritten.
        for user in project.scenes(&mut Report::default()).into_iter().filter(Reference::is_scene_file) {
            let Ok(bytes) = project.read(&project.path_of(&user)?) else { continue };
            if !bytes.contains(&b'@') {
                continue;
            }
            let Ok(document) = Document::read(&bytes, user.as_str()) else { continue };
            let Some(scene) = self.library.compose_lenient(&user, None).scene else { continue };
            let mut renaming = Renaming { scene: &scene, from, to, keys: HashMap::new() };
            let mut changed = NewAddresses::new();
            for at in references::addresses_in_file(Home::of(&self.library, &user, &document), &document) {
                let Some(new) = renaming.address(&at) else {
                    let problem = format!("`{user}` has the address `{at}`, which finds nothing now and then would");
                    return Err(Report::invalid_call(problem, "choose another name, or take that address out first"));
                };
                if new != at {
                    changed.insert(at, new);
                }
            }
            if !changed.is_empty() {
                refuse_two_spellings(&user, &document, &changed)?;
                all.insert(user, changed);
            }
        }
        Ok(all)
    }
}

/// Two overrides of one entity cannot both get its new address, and the one that kept its own might find another.
fn refuse_two_spellings(user: &Reference, document: &Document, changed: &NewAddresses) -> Result<(), Report> {
    let mut spellings = HashMap::new();
    for key in [None].into_iter().chain(document.keys().map(Some)) {
        for (inside, _) in members(&document.entry(key).unwrap_or_default()["overrides"]) {
            let at = address::join(key.unwrap_or("."), inside);
            if let Some(other) = spellings.insert(changed.get(&at).unwrap_or(&at).clone(), at.clone()) {
                let problem = format!("`{user}` overrides one entity twice, as `{other}` and as `{at}`");
                return Err(Report::invalid_call(problem, "merge the two overrides first"));
            }
        }
    }
    Ok(())
}

/// One scene as it is before a file is renamed.
struct Renaming<'a> {
    scene: &'a Scene,
    from: &'a Reference,
    to: &'a Reference,
    /// What [`new_keys`](Self::new_keys) gave for each owner so far.
    keys: HashMap<Row, Vec<NewKeys>>,
}

/// One instance in a component that names the file.
struct NewKeys {
    row: Option<Row>,
    /// Its keys afterwards: the present spelling, and then those with the former names of types and fields.
    keys: Vec<String>,
}

impl Renaming<'_> {
    /// The spelling that will lead where `written` does. `None` if that leads nowhere, and would find an instance.
    fn address(&mut self, written: &str) -> Option<String> {
        let mut old = ".".to_owned();
        let mut new = Vec::new();
        for key in written.split('/') {
            let owner = self.scene.find_even_removed(&old).filter(|_| key.starts_with('@'));
            old = address::join(&old, key);
            let mut spelling = key.to_owned();
            if let Some(owner) = owner {
                let row = self.scene.find_even_removed(&old);
                let instances =
                    self.keys.entry(owner).or_insert_with(|| new_keys(self.scene, owner, self.from, self.to));
                let has_key = |instance: &NewKeys| instance.keys.iter().any(|it| it == key);
                match instances.iter().find(|instance| row.is_some() && instance.row == row) {
                    Some(instance) if !has_key(instance) => spelling.clone_from(&instance.keys[0]),
                    None if instances.iter().any(has_key) => return None,
                    _ => {}
                }
            }
            new.push(spelling);
        }
        Some(new.join("/"))
    }
}

/// The instances of those components of `owner` that name the file, by either of its paths.
fn new_keys(scene: &Scene, owner: Row, from: &Reference, to: &Reference) -> Vec<NewKeys> {
    let schema = &**scene.schema();
    let moved = |text: &str| {
        let rest = text.strip_prefix(from.as_str()).filter(|rest| rest.is_empty() || rest.starts_with('#'));
        Some(rest.map_or(text.into(), |part| format!("{to}{part}")))
    };
    let mut found = Vec::new();
    for written in scene.values(owner).filter(|it| schema[schema[it.definition()].ty].contains.instances) {
        let component = written.definition();
        let (mut old, mut new) = (Vec::new(), Vec::new());
        written.complete(&mut old);
        let mut keep = |word, _: &value::FieldPath| Some(word);
        let rule = Rewrite { asset: Some(&moved), ..Rewrite::patch(&mut keep) };
        value::rewrite(schema, schema[component].ty, &old, rule, &mut new);
        let [old, new] = [old, new].map(|whole| value::field_instances(schema, component, &whole));
        if new.iter().any(|instance| Reference::from_canonical(&instance.scene).with_part(None) == *to) {
            for (old, new) in old.iter().zip(&new) {
                let row =
                    scene.find_even_removed(&address::join(&scene.address(owner), &old.keys(schema, component)[0]));
                found.push(NewKeys { row, keys: new.keys(schema, component) });
            }
        }
    }
    found
}
