//! What tools ask of a library: scenes whatever their faults, and single values.

use std::sync::Arc;

use super::{
    Library,
    walk::{Reach, Walk},
};
use crate::{
    Code, Diagnostic, Reference, Report, Scene, Severity,
    format::is_fileless_asset,
    json::{self, Token},
    schema::TypeRef,
    value::{self, Context, Dialect, Edit, Surroundings},
};

/// A scene as far as it could be composed.
#[derive(Debug)]
pub struct LenientScene {
    /// `None` if the file cannot be read, or is over a limit. Faulty parts are left out.
    pub scene: Option<Scene>,
    /// The problems of the file and of those that it is made of.
    pub report: Report,
    /// The problems of the file itself.
    pub faults: Vec<Fault>,
}

/// A problem, with its place in the JSON.
#[derive(Clone, Debug)]
pub struct Fault {
    /// The problem, with no file and no line.
    pub diagnostic: Diagnostic,
    /// The keys and indices that lead to it from the top of the file.
    pub path: Vec<String>,
}

impl Library {
    /// Composes a scene in spite of its errors. Required fields may be left to the files that place it.
    /// With `bytes`, those stand in for the file's.
    #[doc(hidden)]
    pub fn compose_lenient(&self, scene: &Reference, bytes: Option<Vec<u8>>) -> LenientScene {
        let file = bytes.map_or_else(|| self.file(scene), |bytes| super::from_bytes(scene, Arc::new(bytes)));
        let mut walk = Walk::new(self, [file.clone()], Reach::Parts);
        let composed = walk.scene(0, true);
        let (found, tokens): (Vec<Diagnostic>, Vec<Token>) = walk.problems.in_file(file.id).unzip();
        let mut faults = Vec::new();
        // A file that cannot be read as text has no paths. The report says why.
        if !tokens.is_empty()
            && let Ok(bytes) = file.bytes(self)
            && let Ok(text) = json::decode(&bytes)
        {
            let paths = json::paths(&text, &tokens);
            faults.extend(found.into_iter().zip(paths).map(|(diagnostic, path)| Fault { diagnostic, path }));
        }
        LenientScene { scene: composed, report: walk.report(), faults }
    }

    /// Checks a value as a file would spell it, and gives it [packed](crate::value). Relative references count from
    /// `file`. `entity` gives the content of an entity field for an address.
    pub fn encode_value(
        &self,
        ty: TypeRef,
        value: &serde_json::Value,
        file: Option<&Reference>,
        entity: &mut dyn FnMut(&str) -> Option<u64>,
    ) -> Result<Vec<u8>, Report> {
        self.lowered(ty, &self.encode_in(Dialect::Whole, ty, value, file, entity)?, None)
    }

    /// Like [`encode_value`](Self::encode_value), for a value in a save. What no longer fits is left out, with a warning.
    #[doc(hidden)]
    pub fn encode_saved(&self, ty: TypeRef, value: &serde_json::Value, warnings: &mut Report) -> Option<Vec<u8>> {
        let parsed = json::parse(&value.to_string()).ok()?;
        let entity = &mut |_: &str| None;
        let mut context = InCode { library: self, file: None, entity, is_save: true, report: Report::default() };
        let mut packed = Vec::new();
        let outcome = value::encode(&self.schema, ty, parsed.tape.root(), Dialect::Whole, &mut packed, &mut context);
        let found = context.report.diagnostics().iter().cloned();
        warnings.extend(found.map(|diagnostic| Diagnostic { severity: Severity::Warning, ..diagnostic }));
        outcome.has_value.then_some(packed)
    }

    /// Like [`encode_value`](Self::encode_value), for a value that may hold edits. Warnings are not kept.
    pub(super) fn encode_in(
        &self,
        dialect: Dialect,
        ty: TypeRef,
        value: &serde_json::Value,
        file: Option<&Reference>,
        entity: &mut dyn FnMut(&str) -> Option<u64>,
    ) -> Result<Edit, Report> {
        let parsed = json::parse(&value.to_string())?;
        let mut context = InCode { library: self, file, entity, is_save: false, report: Report::default() };
        let mut packed = Vec::new();
        let outcome = value::encode(&self.schema, ty, parsed.tape.root(), dialect, &mut packed, &mut context);
        context.report.into_result(outcome.edit.unwrap_or(Edit::Plain(packed)))
    }

    /// The packed patch that an edit stands for, over a whole value or else the default. An edit that finds nothing fails.
    pub(super) fn lowered(&self, ty: TypeRef, edit: &Edit, below: Option<&[u8]>) -> Result<Vec<u8>, Report> {
        let mut context =
            InCode { library: self, file: None, entity: &mut |_| None, is_save: false, report: Report::default() };
        let patch = value::lower(&self.schema, ty, edit, below, &mut context);
        context.report.into_result(patch.unwrap_or_default())
    }
}

struct InCode<'a> {
    library: &'a Library,
    file: Option<&'a Reference>,
    entity: &'a mut dyn FnMut(&str) -> Option<u64>,
    is_save: bool,
    report: Report,
}

impl Context for InCode<'_> {
    fn entity(&mut self, address: &str, _: Token) -> Result<u64, Box<Diagnostic>> {
        (self.entity)(address).ok_or_else(|| {
            let unknown = Diagnostic::error(Code::UnknownEntity, format!("there is no entity `{address}`"));
            Box::new(unknown.hint("`maquette run` lists a scene's addresses"))
        })
    }

    fn asset(&mut self, written: &str, wanted: value::Wanted, _: Token) -> Result<Reference, Box<Diagnostic>> {
        if self.is_save && is_fileless_asset(written) {
            return Ok(Reference::from_canonical(written));
        }
        self.library.project.resolve(written, self.file)?.of_kind(wanted.kind)
    }

    fn is_save(&self) -> bool {
        self.is_save
    }

    fn report(&mut self, _: Token, diagnostic: Diagnostic) {
        self.report.push(diagnostic);
    }
}

impl Surroundings for InCode<'_> {
    fn comparable(&mut self, word: u64) -> u64 {
        word
    }

    fn data_asset(&mut self, reference: &str, of: TypeRef) -> Option<Vec<u8>> {
        self.library.written_asset(&Reference::from_canonical(reference), of)
    }

    fn report(&mut self, _: Token, diagnostic: Diagnostic) {
        self.report.push(Diagnostic { severity: Severity::Error, consequence: None, ..diagnostic });
    }
}
