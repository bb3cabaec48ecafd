//! The context of a value that stands in no file: it names no entity, and its references count from the asset root.

use super::{Context, Surroundings, Wanted};
use crate::{Code, Diagnostic, Reference, json::Token, types::TypeRef};

/// Problems are not kept. The caller goes by the outcome, or the value is checked again where it is used.
pub(crate) struct Standalone;

impl Context for Standalone {
    fn entity(&mut self, address: &str, _: Token) -> Result<u64, Box<Diagnostic>> {
        Err(Box::new(Diagnostic::error(Code::UnknownEntity, format!("there is no entity `{address}`"))))
    }

    fn asset(&mut self, written: &str, _: Wanted, _: Token) -> Result<Reference, Box<Diagnostic>> {
        Reference::parse(written, None)
    }

    fn report(&mut self, _: Token, _: Diagnostic) {}
}

impl Surroundings for Standalone {
    fn comparable(&mut self, word: u64) -> u64 {
        word
    }

    fn data_asset(&mut self, _: &str, _: TypeRef) -> Option<Vec<u8>> {
        None
    }

    fn report(&mut self, _: Token, _: Diagnostic) {}

    fn invents_items(&self) -> bool {
        true
    }
}

/// The surroundings of an edit whose entity fields are ready to compare, and that has no files to read. It keeps the
/// problems.
#[derive(Default)]
pub(crate) struct NoFiles(pub Vec<(Token, Diagnostic)>);

impl Surroundings for NoFiles {
    fn comparable(&mut self, word: u64) -> u64 {
        word
    }

    fn data_asset(&mut self, _: &str, _: TypeRef) -> Option<Vec<u8>> {
        None
    }

    fn report(&mut self, token: Token, diagnostic: Diagnostic) {
        self.0.push((token, diagnostic));
    }
}
