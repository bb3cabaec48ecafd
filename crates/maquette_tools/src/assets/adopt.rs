//! Takes over the IDs that other engines keep in a descriptor beside each file.

use hashbrown::HashMap;
use maquette_core::{
    AssetId, Code, Diagnostic, Record, Reference, Report,
    internal::{json, read_if_present},
};

use super::{AssetChanges, Assets, Move, SIDECAR};

/// What becomes of the descriptors once their IDs are in the catalog.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Descriptors {
    /// The descriptors stay.
    Keep,
    /// The descriptors are deleted, with whatever else they say.
    Delete,
}

/// The `id` of a Cubos descriptor, or the `guid` of a Unity one.
pub(super) fn id_in(descriptor: &[u8]) -> Option<AssetId> {
    let cubos = || AssetId::parse(json::read(descriptor, "").ok()?["id"].as_str()?);
    let text = json::decode(descriptor).ok()?;
    text.lines().find_map(|line| AssetId::parse(line.strip_prefix("guid:")?.trim())).or_else(cubos)
}

/// How many files and folders have a descriptor whose ID the catalog lacks.
pub fn count_descriptors(project: &maquette_core::Project) -> usize {
    let catalog = project.catalog().ok();
    let mut unread = Report::default();
    let id = |asset: &Reference| {
        let descriptor = project.path_of(asset).ok()?.trim_end_matches('/').to_owned() + SIDECAR;
        id_in(&project.source().read(&descriptor).ok()?)
    };
    let is_new = |id: &AssetId| catalog.as_ref().is_none_or(|catalog| catalog.by_id(*id).is_none());
    project.assets_and_folders(&mut unread).iter().filter_map(id).filter(is_new).count()
}

impl Assets {
    /// Gives each file and folder the ID that its `.meta` file has. The ID that it had before still leads to it.
    pub fn adopt(self, descriptors: Descriptors) -> Result<AssetChanges, Report> {
        let mut done = AssetChanges::default();
        let mut records = Vec::new();
        let mut adopted = Vec::new();
        let mut owners = HashMap::new();
        let mut all: Vec<&Record> = self.catalog.records().iter().filter(|record| !record.gone).collect();
        // Of a file and its copy, the original mostly has the shorter name.
        all.sort_by_key(|record| (record.path.len(), &record.path));
        for record in all {
            let asset = self.project().path_of(&Reference::from_canonical(&record.path))?;
            let file = asset.trim_end_matches('/').to_owned() + SIDECAR;
            let Some(descriptor) = read_if_present(self.project().source(), &file)? else { continue };
            let Some(id) = id_in(&descriptor) else { continue };
            let owner = *owners.entry(id).or_insert(self.catalog.by_id(id).unwrap_or(record));
            if owner.id != record.id {
                let twice =
                    Diagnostic::warning(Code::Catalog, format!("`{}` has the ID `{id}` too, and keeps it", owner.path));
                done.report.push(twice.in_file(file).hint("this file has an ID of its own now; delete its descriptor"));
                continue;
            }
            adopted.push((file, None));
            if record.id != id {
                let mut new = Record { id, ..record.clone() };
                new.was.retain(|former| AssetId::parse(former) != Some(id));
                new.was.push(record.id.to_string());
                done.assets.push(Move { id, from: record.path.clone(), to: record.path.clone() });
                records.push(new);
            }
        }
        let mut done = self.commit(records, &[], Vec::new(), done)?;
        if descriptors == Descriptors::Delete {
            self.project().source().write(&adopted)?;
            done.files = adopted.into_iter().map(|(file, _)| file).collect();
        }
        Ok(done)
    }
}
