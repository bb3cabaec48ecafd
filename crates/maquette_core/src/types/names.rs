//! Which definition a name in a file means.

use hashbrown::HashMap;

use super::{DefinitionRef, Provider, Role, Schema};
use crate::{Code, Diagnostic, did_you_mean};

#[derive(Clone, Debug)]
pub(super) enum Named {
    One(DefinitionRef),
    Several(Vec<DefinitionRef>),
}

/// How strongly a definition claims a name. Present names beat former ones.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Claim {
    Former,
    Short { is_settled: bool, provider: Provider },
    Path,
}

impl Schema {
    /// The definition that files mean by `name`: a short name, a path or a former name.
    pub fn find(&self, name: &str) -> Option<DefinitionRef> {
        if let Some(Named::One(found)) = self.names.get(name) { Some(*found) } else { None }
    }

    /// The definition that a file may use under `name`, in one of `roles`.
    pub fn usable(&self, name: &str, roles: &[Role]) -> Option<DefinitionRef> {
        self.find(name).filter(|&found| roles.contains(&self[found].role) && self[found].refused.is_none())
    }

    /// Says why [`usable`](Self::usable) found nothing.
    pub fn explain_unusable(&self, name: &str, roles: &[Role]) -> Diagnostic {
        let wanted = roles.iter().map(|role| role.noun()).collect::<Vec<_>>().join(" or ");
        let error = |message: String| Diagnostic::error(Code::UnknownType, message).at_component(name);
        match self.names.get(name) {
            Some(Named::Several(found)) => {
                let names: Vec<_> = found.iter().map(|&one| format!("`{}`", self[one].name)).collect();
                error(format!("`{name}` could mean {}", names.join(" or ")))
                    .hint("write one of those, or settle it with `path` in a types file")
            }
            Some(&Named::One(found)) => match &self[found].refused {
                Some(reason) => error(format!("files cannot use `{name}`")).hint(reason),
                None => error(format!("`{name}` is a {}, not a {wanted}", self[found].role.noun()))
                    .hint(format!("it belongs under `{}`", self[found].role.key())),
            },
            None => {
                let usable = self.definitions.iter().filter(|d| roles.contains(&d.role) && d.refused.is_none());
                let hint = self.near_misses.get(name).cloned().or_else(|| did_you_mean(name, usable.map(|d| &d.name)));
                error(format!("unknown {wanted} `{name}`")).hint(hint.unwrap_or_else(|| {
                    "declare it in a `*.types.json` file of the project, or register its Rust type".into()
                }))
            }
        }
    }

    /// Fills the table of names, and renames to its path each definition that loses its short name.
    /// `settled` lists the names that a types file gave to a definition.
    pub(crate) fn index_names(&mut self, settled: &[(String, DefinitionRef)]) {
        let mut claims: HashMap<String, (Claim, Vec<DefinitionRef>)> = HashMap::new();
        let mut claim = |name: &str, strength: Claim, by: DefinitionRef| {
            let (best, claimants) = claims.entry_ref(name).or_insert((strength, Vec::new()));
            if strength > *best {
                *best = strength;
                *claimants = Vec::new();
            }
            if strength == *best && !claimants.contains(&by) {
                claimants.push(by);
            }
        };
        for (name, by) in settled {
            claim(name, Claim::Short { is_settled: true, provider: Provider::TypesFile }, *by);
        }
        for (by, definition) in self.definitions() {
            claim(&definition.name, Claim::Short { is_settled: false, provider: definition.provider }, by);
            if let Some(path) = &definition.path {
                claim(path, Claim::Path, by);
            }
            for former in &definition.metadata.was {
                claim(former, Claim::Former, by);
            }
        }
        self.names = claims
            .into_iter()
            .map(|(name, (_, found))| {
                (name, if let [one] = found[..] { Named::One(one) } else { Named::Several(found) })
            })
            .collect();
        for index in 0..self.definitions.len() {
            let keeps_name = self.find(&self.definitions[index].name) == Some(DefinitionRef(index as u32));
            let definition = &mut self.definitions[index];
            if !keeps_name && let Some(path) = &definition.path {
                definition.name.clone_from(path);
            }
        }
    }
}
