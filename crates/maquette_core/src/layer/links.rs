//! The other files that a scene file refers to.

use hashbrown::HashMap;

use crate::{AssetKind, Code, Diagnostic, Project, Reference, json::Token, schema::Usage};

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

/// All references of one kind from one file to one scene.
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
pub(super) struct Linker<'a> {
    project: &'a Project,
    from: &'a Reference,
    resolved: HashMap<String, Result<Reference, Box<Diagnostic>>>,
    numbers: HashMap<(Reference, LinkKind), u32>,
    pub links: Vec<Link>,
}

impl<'a> Linker<'a> {
    pub fn new(project: &'a Project, from: &'a Reference) -> Self {
        Self { project, from, resolved: HashMap::new(), numbers: HashMap::new(), links: Vec::new() }
    }

    pub fn resolve(&mut self, written: &str, kind: AssetKind) -> Result<Reference, Box<Diagnostic>> {
        let resolved = self.resolved.entry_ref(written).or_insert_with(|| {
            let reference = Reference::parse(written, Some(self.from))?;
            self.project.find(&reference).map(|()| reference)
        });
        resolved.clone()?.of_kind(kind)
    }

    /// Counts a reference, and gives the number of its link if it is to a scene.
    pub fn link(
        &mut self,
        to: Reference,
        kind: LinkKind,
        token: Token,
        entity: impl FnOnce() -> String,
    ) -> Result<Option<u32>, Box<Diagnostic>> {
        if AssetKind::of_file(to.path()) != Some(AssetKind::Scene) {
            let unsupported = || {
                Diagnostic::error(
                    Code::InvalidReference,
                    format!("`{to}` is a model, and only scenes can be instances"),
                )
                .hint("name a `.scene.json` file")
            };
            return if kind.nests() { Err(Box::new(unsupported())) } else { Ok(None) };
        }
        let number = *self.numbers.entry((to.clone(), kind)).or_insert_with(|| {
            self.links.push(Link { to, kind, count: 0, token, entity: entity() });
            self.links.len() as u32 - 1
        });
        self.links[number as usize].count += 1;
        Ok(Some(number))
    }
}
