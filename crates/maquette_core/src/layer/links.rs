//! The other files that a scene file refers to.

use hashbrown::HashMap;

use crate::{
    AssetKind, DATA_EXTENSION, Diagnostic, Project, Reference,
    json::{self, Token},
    schema::Usage,
};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum LinkKind {
    /// `instance`.
    Instance,
    /// An asset field, or `depends`.
    Field(Usage),
}

impl LinkKind {
    /// Whether the other scene's entities become part of this one.
    pub fn nests(self) -> bool {
        matches!(self, Self::Instance | Self::Field(Usage::Instantiate))
    }
}

/// All references of one kind from one file to one scene, model or data asset.
#[derive(Clone, Debug)]
pub(crate) struct Link {
    pub to: Reference,
    pub kind: LinkKind,
    pub count: u64,
    /// The first of them, and the entity that it is written in.
    pub token: Token,
    pub entity: String,
}

/// Resolves a file's references, each spelling once.
pub(crate) struct Linker<'a> {
    project: &'a Project,
    from: &'a Reference,
    resolved: HashMap<String, Result<Reference, Box<Diagnostic>>>,
    numbers: HashMap<(Reference, LinkKind), u32>,
    data_types: HashMap<Reference, Option<String>>,
    pub links: Vec<Link>,
}

impl<'a> Linker<'a> {
    pub fn new(project: &'a Project, from: &'a Reference) -> Self {
        Self {
            project,
            from,
            resolved: HashMap::new(),
            numbers: HashMap::new(),
            data_types: HashMap::new(),
            links: Vec::new(),
        }
    }

    pub fn resolve(&mut self, written: &str, kind: AssetKind) -> Result<Reference, Box<Diagnostic>> {
        let resolved =
            self.resolved.entry_ref(written).or_insert_with(|| self.project.resolve(written, Some(self.from)));
        resolved.clone()?.of_kind(kind)
    }

    /// The name of the type that a data asset says it is of. `None` if it cannot be read, which the reading of that
    /// file reports.
    pub fn data_type(&mut self, asset: &Reference) -> Option<&str> {
        let read = || {
            let path = self.project.path_of(asset).ok()?;
            let file = json::read(&self.project.read(&path).ok()?, &path).ok()?;
            file["type"].as_str().map(String::from)
        };
        self.data_types.entry(asset.clone()).or_insert_with(read).as_deref()
    }

    /// Every asset that has been found, sorted.
    pub fn assets(&self) -> Vec<Reference> {
        let mut assets: Vec<Reference> = self.resolved.values().flatten().cloned().collect();
        assets.sort();
        assets.dedup();
        assets
    }

    /// Counts a reference, and gives the number of its link if it is to a file that the library reads.
    pub fn link(
        &mut self,
        to: Reference,
        kind: LinkKind,
        token: Token,
        entity: impl FnOnce() -> String,
    ) -> Option<u32> {
        let is_spawned = kind.nests() || matches!(kind, LinkKind::Field(usage) if usage.needs_scene());
        if !to.is_scene_only() && !is_spawned && !to.as_str().ends_with(DATA_EXTENSION) {
            return None;
        }
        let number = *self.numbers.entry((to.clone(), kind)).or_insert_with(|| {
            self.links.push(Link { to, kind, count: 0, token, entity: entity() });
            self.links.len() as u32 - 1
        });
        self.links[number as usize].count += 1;
        Some(number)
    }
}
