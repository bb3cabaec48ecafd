//! Warnings and links as version 1 of the pack holds them.
//!
//! A pack's layout has positions and no names. These types fix those positions, so that [`Code`], [`Diagnostic`] and
//! [`Usage`] can be reordered and extended without breaking packs that have shipped. Only ever append here.

use serde::{Deserialize, Serialize};

use crate::{Code, Diagnostic, Severity, Via, layer::LinkKind, schema::Usage};

/// A pack holds a code as its position in this list.
const CODES: [Code; 30] = {
    use Code::*;
    [
        Syntax,
        InvalidScene,
        InvalidTypes,
        InvalidProject,
        NotFound,
        InvalidReference,
        UnknownType,
        UnknownField,
        InvalidValue,
        UnknownEntity,
        DuplicateEntity,
        InstanceCycle,
        ParentCycle,
        Orphan,
        Limit,
        Io,
        Exists,
        NotPrepared,
        InvalidCall,
        Import,
        InvalidAsset,
        Unsaved,
        OutsideReference,
        Conflict,
        Unformatted,
        Unsupported,
        Budget,
        InvalidPack,
        StalePack,
        Catalog,
    ]
};

#[derive(Serialize, Deserialize)]
pub(super) struct StoredWarning {
    code: u32,
    is_warning: bool,
    message: String,
    file: Option<String>,
    line: Option<u32>,
    column: Option<u32>,
    entity: Option<String>,
    component: Option<String>,
    field: Option<String>,
    /// The file and the entity of each step.
    via: Vec<(String, String)>,
    hint: Option<String>,
    causes: Vec<String>,
}

impl StoredWarning {
    /// Fails for a code that is not in [`CODES`], by giving the problem back as an error.
    pub fn of(diagnostic: &Diagnostic) -> Result<Self, Box<Diagnostic>> {
        let it = diagnostic.clone();
        let Some(code) = CODES.iter().position(|code| *code == it.code) else {
            let error = Diagnostic { severity: Severity::Error, ..it };
            return Err(Box::new(error.hint("a pack cannot hold this kind of warning, so mend it first")));
        };
        Ok(Self {
            code: code as u32,
            is_warning: !it.is_error(),
            message: it.message,
            file: it.file,
            line: it.line,
            column: it.column,
            entity: it.entity,
            component: it.component,
            field: it.field,
            via: it.via.into_iter().map(|via| (via.file, via.entity)).collect(),
            hint: it.hint,
            causes: it.causes,
        })
    }

    pub fn diagnostic(&self) -> Option<Diagnostic> {
        Some(Diagnostic {
            severity: if self.is_warning { Severity::Warning } else { Severity::Error },
            file: self.file.clone(),
            line: self.line,
            column: self.column,
            entity: self.entity.clone(),
            component: self.component.clone(),
            field: self.field.clone(),
            via: self.via.iter().cloned().map(|(file, entity)| Via { file, entity }).collect(),
            hint: self.hint.clone(),
            causes: self.causes.clone(),
            ..Diagnostic::error(*CODES.get(self.code as usize)?, &self.message)
        })
    }
}

#[derive(Clone, Copy, Serialize, Deserialize)]
pub(super) enum StoredLinkKind {
    Instance,
    Field(StoredUsage),
}

#[derive(Clone, Copy, Serialize, Deserialize)]
pub(super) enum StoredUsage {
    Load,
    Prepare,
    Shared,
    Instantiate,
    Lazy,
}

impl From<LinkKind> for StoredLinkKind {
    fn from(kind: LinkKind) -> Self {
        let LinkKind::Field(usage) = kind else { return Self::Instance };
        Self::Field(match usage {
            Usage::Load => StoredUsage::Load,
            Usage::Prepare => StoredUsage::Prepare,
            Usage::Shared => StoredUsage::Shared,
            Usage::Instantiate => StoredUsage::Instantiate,
            Usage::Lazy => StoredUsage::Lazy,
        })
    }
}

impl From<StoredLinkKind> for LinkKind {
    fn from(kind: StoredLinkKind) -> Self {
        let StoredLinkKind::Field(usage) = kind else { return Self::Instance };
        Self::Field(match usage {
            StoredUsage::Load => Usage::Load,
            StoredUsage::Prepare => Usage::Prepare,
            StoredUsage::Shared => Usage::Shared,
            StoredUsage::Instantiate => Usage::Instantiate,
            StoredUsage::Lazy => Usage::Lazy,
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_warning_has_the_bytes_of_version_1() {
        let mut warning = Diagnostic::warning(Code::Orphan, "m").in_file("f").at_entity("e").hint("h");
        warning.line = Some(3);
        warning.via.push(Via { file: "v".into(), entity: "w".into() });
        let bytes = postcard::to_vec(&StoredWarning::of(&warning).expect("the code is listed")).expect("it serializes");
        assert_eq!(bytes, b"\x0d\x01\x01m\x01\x01f\x01\x03\x00\x01\x01e\x00\x00\x01\x01v\x01w\x01\x01h\x00");
        let stored: StoredWarning = postcard::from_bytes(&bytes).expect("it was just written");
        assert_eq!(stored.diagnostic(), Some(warning));
    }
}
