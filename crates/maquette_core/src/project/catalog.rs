//! The catalog, which gives each asset an ID that outlasts its path.

use std::{cmp::Reverse, fmt};

use hashbrown::HashMap;
use serde::{Deserialize, Serialize};
use uuid::Uuid;

use crate::{AssetKind, Code, Diagnostic, Report, json, limits};

/// Where a project keeps its catalog.
pub const CATALOG: &str = ".maquette/catalog.jsonl";

/// An asset's lasting name. Wherever a reference may stand, so may this.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(transparent)]
pub struct AssetId(Uuid);

impl AssetId {
    /// Reads a UUID, with its hyphens or without.
    pub fn parse(text: &str) -> Option<Self> {
        Uuid::try_parse(text).ok().filter(|_| matches!(text.len(), 32 | 36)).map(Self)
    }

    /// An ID that is made from a text, so that the same text gives the same ID on every machine.
    pub fn derived(from: &str) -> Self {
        Self(Uuid::new_v8(xxhash_rust::xxh3::xxh3_128(from.as_bytes()).to_be_bytes()))
    }

    /// The ID of a part of the model that has this one.
    pub fn of_part(self, part: &str) -> Self {
        Self::derived(&format!("{self}#{part}"))
    }
}

impl fmt::Display for AssetId {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        self.0.fmt(f)
    }
}

/// One line of the catalog.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Record {
    /// Its ID.
    pub id: AssetId,
    /// Its reference. That of a folder ends in `/`.
    pub path: String,
    /// `folder`, or the name of an [`AssetKind`].
    pub kind: String,
    /// For a model, what its lengths are multiplied by.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub scale: Option<f32>,
    /// How often the scale has been set. Of two lines for one asset, the scale that was set more often counts.
    #[serde(default, skip_serializing_if = "is_zero")]
    pub rescaled: u32,
    /// Its former paths and IDs, which still lead to it.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub was: Vec<String>,
    /// Whether it is in the trash, or was deleted.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub gone: bool,
    /// How often the line has changed. A merge may leave two lines for one ID, and the later counts.
    #[serde(default, skip_serializing_if = "is_zero")]
    pub edit: u32,
}

fn is_zero(count: &u32) -> bool {
    *count == 0
}

impl Record {
    /// Gives it another path, and the kind that goes with that.
    pub fn set_path(&mut self, path: String) {
        let kind = AssetKind::of_file(&path).unwrap_or(AssetKind::Any);
        self.kind = if path.ends_with('/') { "folder" } else { kind.name() }.into();
        self.scale = self.scale.or(Some(1.0)).filter(|_| self.kind == AssetKind::Model.name());
        let former = std::mem::replace(&mut self.path, path);
        if !former.is_empty() && !self.was.contains(&former) {
            self.was.push(former);
        }
        self.was.retain(|former| *former != self.path);
    }

    /// Takes over the names of another that has turned out to be the same asset.
    fn merge(&mut self, mut other: Record) {
        if other.was.contains(&self.id.to_string()) && !self.was.contains(&other.id.to_string()) {
            std::mem::swap(&mut self.id, &mut other.id);
        }
        if other.rescaled > self.rescaled {
            self.scale = other.scale;
            self.rescaled = other.rescaled;
        }
        for name in other.was.into_iter().chain([other.path, other.id.to_string()]) {
            let is_known = name == self.path || name == self.id.to_string() || self.was.contains(&name);
            if !is_known {
                self.was.push(name);
            }
        }
    }

    fn ids(&self) -> impl Iterator<Item = AssetId> {
        [self.id].into_iter().chain(self.was.iter().filter_map(|former| AssetId::parse(former)))
    }
}

/// The IDs of a project's files and folders.
#[derive(Clone, Debug, Default)]
pub struct Catalog {
    records: Vec<Record>,
    by_id: HashMap<AssetId, usize>,
    /// Present and former paths. A present one wins.
    by_path: HashMap<String, usize>,
    overruled: Vec<Record>,
}

impl Catalog {
    /// Reads the file, also as a merge may leave it: with lines twice, or with conflict markers.
    pub fn parse(bytes: &[u8]) -> Result<Self, Report> {
        let text = json::decode(bytes).map_err(|diagnostic| diagnostic.in_file(CATALOG))?;
        let mut records = Vec::new();
        for (line, number) in text.lines().map(str::trim).zip(1..) {
            let invalid = |message: String, hint: &str| {
                let mut invalid = Diagnostic::error(Code::InvalidProject, message).in_file(CATALOG).hint(hint);
                invalid.line = Some(number);
                Report::from(invalid)
            };
            if line.is_empty() || ["<<<<<<<", "=======", ">>>>>>>", "|||||||"].iter().any(|it| line.starts_with(it)) {
                continue;
            }
            if !line.contains("\"maquette_catalog\"") || line.contains("\"id\"") {
                let unread =
                    |error| invalid(format!("this is no line of a catalog: {error}"), "restore the file from git");
                records.push(serde_json::from_str(line).map_err(unread)?);
            } else if crate::json::value_of(line)["maquette_catalog"] != limits::CATALOG_VERSION {
                return Err(invalid("this catalog is from a newer Maquette".into(), "update Maquette"));
            }
        }
        Ok(Self::of(records))
    }

    /// A catalog of records. Those with one ID, or with one present path, become one.
    pub fn of(mut records: Vec<Record>) -> Self {
        // A move outranks any other change, since only it says where the file is.
        records.sort_by_cached_key(|it| (Reverse((it.was.len() + 1 - it.ids().count(), it.edit)), it.gone, it.id));
        let mut catalog = Self::default();
        for record in records {
            let same_path = catalog.by_path.get(&record.path).filter(|_| !record.gone);
            let known = record.ids().find_map(|id| catalog.by_id.get(&id)).or(same_path).copied();
            let number = known.unwrap_or(catalog.records.len());
            for id in record.ids() {
                catalog.by_id.entry(id).or_insert(number);
            }
            if known.is_some() {
                catalog.overruled.push(record.clone());
                catalog.records[number].merge(record);
            } else {
                if !record.gone {
                    catalog.by_path.insert(record.path.clone(), number);
                }
                catalog.records.push(record);
            }
        }
        for (number, record) in catalog.records.iter().enumerate() {
            let formers = record.was.iter().filter(|former| AssetId::parse(former).is_none());
            for path in formers {
                catalog.by_path.entry_ref(path).or_insert(number);
            }
            if record.gone {
                catalog.by_path.entry_ref(&record.path).or_insert(number);
            }
        }
        catalog
    }

    /// The file's text: one line for each record, by path.
    pub fn text(&self) -> String {
        let mut records: Vec<&Record> = self.records.iter().collect();
        records.sort_unstable_by_key(|record| (&record.path, record.id));
        let mut text = format!("{{\"maquette_catalog\":{}}}\n", limits::CATALOG_VERSION);
        for record in records {
            text += &serde_json::to_string(record).expect("a record always serializes to memory");
            text.push('\n');
        }
        text
    }

    /// The lines that lost to another for the same asset, as a merge leaves them.
    #[doc(hidden)]
    pub fn overruled(&self) -> &[Record] {
        &self.overruled
    }

    /// All records, in no set order.
    pub fn records(&self) -> &[Record] {
        &self.records
    }

    /// The record that has or had an ID.
    pub fn by_id(&self, id: AssetId) -> Option<&Record> {
        self.by_id.get(&id).map(|&number| &self.records[number])
    }

    /// The record that has a path, or else one that had it.
    pub fn by_any_path(&self, path: &str) -> Option<&Record> {
        self.by_path.get(path).map(|&number| &self.records[number])
    }

    /// The record of what is at a path.
    pub fn at(&self, path: &str) -> Option<&Record> {
        self.by_any_path(path).filter(|record| record.path == path && !record.gone)
    }

    /// The record that what is at a path has, or would get. A new ID derives from the path, so that two branches which
    /// add the same file agree, and so that a file has its ID before it is catalogued.
    pub fn record_for(&self, path: &str) -> Record {
        self.at(path).cloned().unwrap_or_else(|| {
            let ids = (0..).map(|taken| AssetId::derived(&format!("{path}\0{taken}")));
            let id = ids.into_iter().find(|id| self.by_id(*id).is_none()).expect("the IDs never run out");
            let mut record = Record {
                id,
                path: String::new(),
                kind: String::new(),
                scale: None,
                rescaled: 0,
                was: Vec::new(),
                gone: false,
                edit: 0,
            };
            record.set_path(path.into());
            record
        })
    }
}
