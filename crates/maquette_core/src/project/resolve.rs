//! From a reference as it is written to the asset that it means today.

use std::sync::{Arc, PoisonError};

use super::{AssetId, CATALOG, Catalog, Model, Project, read_if_present};
use crate::{AssetKind, Code, Diagnostic, Reference, Report, format::ID_SEPARATOR};

impl Project {
    /// Finds the asset that a path, a former path or an ID names. `./` and `../` count from the file `from`.
    /// A save writes `id|path`, where the path counts only if the ID finds nothing.
    pub fn resolve(&self, written: &str, from: Option<&Reference>) -> Result<Reference, Box<Diagnostic>> {
        if let Some((id, path)) = written.split_once(ID_SEPARATOR)
            && let Some(id) = AssetId::parse(id)
        {
            return self.by_id(id).or_else(|_| self.resolve(path, from));
        }
        let (head, part) = written.split_once('#').map_or((written, None), |(head, part)| (head, Some(part)));
        let reference = Reference::parse(written, from);
        let found = reference.clone().and_then(|reference| self.find(&reference).map(|()| reference));
        let reference = match (found, AssetId::parse(head)) {
            (Ok(reference), _) => reference,
            (Err(_), Some(id)) => {
                let found = self.by_id(id)?;
                if part.is_some() { found.with_part(part) } else { found }
            }
            (Err(missing), None) => self.by_former_path(written, from)?.ok_or(missing)?,
        };
        match reference.part() {
            // Bevy has labels for more than the parts, and game code may have loaded one.
            Some(part)
                if part.starts_with("Node") || part.starts_with("Skin") || part.starts_with("DefaultMaterial") =>
            {
                Ok(reference)
            }
            Some(part) => self.model(&reference).map_err(first)?.resolve_part(self, part),
            None => Ok(reference),
        }
    }

    /// The catalog. A project without one has an empty one.
    pub fn catalog(&self) -> Result<Arc<Catalog>, Report> {
        let mut kept = self.kept.catalog.lock().unwrap_or_else(PoisonError::into_inner);
        let read = || match read_if_present(&*self.source, CATALOG)? {
            Some(bytes) => Catalog::parse(&bytes).map(Arc::new),
            None => Ok(Arc::default()),
        };
        kept.get_or_insert_with(read).clone()
    }

    /// The structure of a glTF file, which is kept while the file stays the same.
    pub fn model(&self, reference: &Reference) -> Result<Arc<Model>, Report> {
        let file = reference.with_part(None);
        let stamp = self.stamp(reference);
        let models = || self.kept.models.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some((_, model)) = models().get(&file).filter(|(known, _)| *known == stamp) {
            return Ok(model.clone());
        }
        let model = Arc::new(Model::read(self, &file)?);
        models().insert(file, (stamp, model.clone()));
        Ok(model)
    }

    /// Like [`model`](Self::model), but does not look whether the file has changed. `None` for any other asset, and
    /// for a model that cannot be read.
    #[doc(hidden)]
    pub fn known_model(&self, file: &Reference) -> Option<Arc<Model>> {
        let known = self.kept.models.lock().unwrap_or_else(PoisonError::into_inner).get(file).map(|(_, it)| it.clone());
        if known.is_some() || file.kind() != Some(AssetKind::Model) {
            return known;
        }
        self.model(file).ok()
    }

    /// The ID of a catalogued asset, or of a part of one.
    pub fn id_of(&self, reference: &Reference) -> Option<AssetId> {
        let id = self.catalog().ok()?.at(reference.with_part(None).as_str())?.id;
        Some(reference.part().map_or(id, |part| id.of_part(part)))
    }

    fn by_id(&self, id: AssetId) -> Result<Reference, Box<Diagnostic>> {
        let catalog = self.catalog().map_err(first)?;
        if let Some(record) = catalog.by_id(id) {
            return self.find_record(record);
        }
        // The IDs of parts, and of files that are not catalogued yet, are derived and stand in no line.
        let mut kept = self.kept.derived_ids.lock().unwrap_or_else(PoisonError::into_inner);
        let derived = kept.get_or_insert_with(|| self.derive_ids(&catalog));
        derived.get(&id).cloned().ok_or_else(|| {
            let unknown = Diagnostic::error(Code::NotFound, format!("no asset has the ID `{id}`"));
            Box::new(unknown.hint("`maquette assets list` shows the IDs"))
        })
    }

    /// Every ID that an asset or a part of a model has. What cannot be read has none, and is reported where it is used.
    fn derive_ids(&self, catalog: &Catalog) -> hashbrown::HashMap<AssetId, Reference> {
        let mut derived = hashbrown::HashMap::new();
        for asset in self.assets(&mut Report::default()) {
            let record = catalog.record_for(asset.as_str());
            if AssetKind::of_file(asset.path()) == Some(AssetKind::Model)
                && let Ok(model) = self.model(&asset)
            {
                for id in record.was.iter().filter_map(|former| AssetId::parse(former)).chain([record.id]) {
                    for part in model.parts() {
                        derived.insert(id.of_part(&part.name), asset.with_part(Some(&part.name)));
                    }
                }
            }
            derived.insert(record.id, asset);
        }
        derived
    }

    fn by_former_path(&self, written: &str, from: Option<&Reference>) -> Result<Option<Reference>, Box<Diagnostic>> {
        let catalog = self.catalog().map_err(first)?;
        // A relative reference may have been written where its file once stood.
        let mut homes = vec![from.cloned()];
        if let Some(record) = from.and_then(|from| catalog.at(from.as_str())) {
            let paths = record.was.iter().rev().filter(|former| AssetId::parse(former).is_none());
            homes.extend(paths.map(|path| Some(Reference::from_canonical(path))));
        }
        for home in homes {
            let Ok(reference) = Reference::parse(written, home.as_ref()) else { continue };
            if self.find(&reference).is_ok() {
                return Ok(Some(reference));
            }
            let record = catalog.by_any_path(reference.with_part(None).as_str());
            if let Some(record) = record.filter(|record| record.gone || !record.was.is_empty()) {
                return self.find_record(record).map(|file| Some(file.with_part(reference.part())));
            }
        }
        Ok(None)
    }

    /// Where a record's file is. After a merge it may be at a path that the catalog takes for a former one.
    fn find_record(&self, record: &super::Record) -> Result<Reference, Box<Diagnostic>> {
        let catalog = self.catalog().map_err(first)?;
        let is_its_own = |path: &&String| catalog.at(path).is_none_or(|other| other.id == record.id);
        let paths = [&record.path].into_iter().chain(record.was.iter().filter(|_| !record.gone)).filter(is_its_own);
        paths.map(|path| Reference::from_canonical(path)).find(|path| self.find(path).is_ok()).ok_or_else(|| {
            let hint = if record.gone {
                "`maquette assets restore` brings it back from the trash"
            } else {
                "run `maquette assets scan`"
            };
            Box::new(Diagnostic::error(Code::NotFound, format!("`{}` is gone", record.path)).hint(hint))
        })
    }
}

/// The first problem of a report, told without its place, since it is given to the reference that led there.
fn first(report: Report) -> Box<Diagnostic> {
    let found =
        report.diagnostics().first().cloned().unwrap_or_else(|| Diagnostic::error(Code::Io, "it could not be read"));
    let place = found.file.filter(|file| file == CATALOG).map(|file| format!("{file}:{}: ", found.line.unwrap_or(1)));
    let mut told = Diagnostic::error(found.code, place.unwrap_or_default() + &found.message);
    told.hint = found.hint;
    told.causes = found.causes;
    Box::new(told)
}
