//! Decodes a file's text, and turns places in it into the lines, columns and excerpts of diagnostics.

use std::{borrow::Cow, ops::Range};

use jsonc_parser::{Scanner, ScannerOptions, tokens::Token as Scanned};

use super::Token;
use crate::{Code, Diagnostic, diagnostics::Excerpt};

/// The text of a file that is UTF-8, or UTF-16 with a byte order mark.
pub fn decode(bytes: &[u8]) -> Result<Cow<'_, str>, Box<Diagnostic>> {
    let (text, _, malformed) = encoding_rs::UTF_8.decode(bytes);
    let misread = if malformed { text.find('\u{fffd}') } else { text.bytes().take(4).position(|byte| byte == 0) };
    let Some(at) = misread else { return Ok(text) };
    let mut diagnostic =
        Diagnostic::error(Code::Syntax, "the file's encoding is not UTF-8, nor UTF-16 with a byte order mark")
            .hint("save it as UTF-8");
    point_at(&text, at..at, &mut diagnostic);
    Err(Box::new(diagnostic))
}

/// Gives a diagnostic the line, column and excerpt of some bytes of `text`.
pub(crate) fn point_at(text: &str, range: Range<usize>, diagnostic: &mut Diagnostic) {
    Place::start().advance(text, range, diagnostic);
}

/// Does [`point_at`] for tokens in rising order, in one pass over the text.
pub(crate) fn locate<'a>(text: &str, diagnostics: impl Iterator<Item = (Token, &'a mut Diagnostic)>) {
    let mut scanner = Scanner::new(text, &ScannerOptions::default());
    let mut counted = 0;
    let mut place = Place::start();
    for (token, diagnostic) in diagnostics.filter(|(_, diagnostic)| diagnostic.line.is_none()) {
        while counted <= token.0 {
            let Ok(Some(scanned)) = scanner.scan() else { return };
            use Scanned::{Boolean, Null, Number, OpenBrace, OpenBracket, String};
            counted +=
                u32::from(matches!(scanned, OpenBrace | OpenBracket | String(_) | Number(_) | Boolean(_) | Null));
        }
        place.advance(text, scanner.token_start()..scanner.token_end(), diagnostic);
    }
}

struct Place {
    offset: usize,
    line_start: usize,
    line: u32,
    column: u32,
}

impl Place {
    /// Bytes of a long line shown on either side. A minified file is a single line.
    const CONTEXT: usize = 200;

    fn start() -> Self {
        Self { offset: 0, line_start: 0, line: 1, column: 1 }
    }

    fn advance(&mut self, text: &str, range: Range<usize>, diagnostic: &mut Diagnostic) {
        for (index, character) in text[self.offset..range.start].char_indices() {
            self.column += 1;
            if character == '\n' {
                self.line += 1;
                self.column = 1;
                self.line_start = self.offset + index + 1;
            }
        }
        self.offset = range.start;
        let start = text.ceil_char_boundary(self.line_start.max(range.start.saturating_sub(Self::CONTEXT)));
        let after = &text[range.start..text.floor_char_boundary(range.start + Self::CONTEXT)];
        let end = range.start + after.find(['\r', '\n']).unwrap_or(after.len());
        diagnostic.line = Some(self.line);
        diagnostic.column = Some(self.column);
        let marked = &text[range.clone()];
        let (end_line, end_column) = match marked.rsplit_once('\n') {
            Some((_, last)) => (self.line + marked.matches('\n').count() as u32, 1 + last.chars().count() as u32),
            None => (self.line, self.column + marked.chars().count() as u32),
        };
        diagnostic.end_line = Some(end_line);
        diagnostic.end_column = Some(end_column);
        diagnostic.excerpt = Some(Excerpt {
            text: text[start..end].into(),
            marked: range.start - start..range.end.min(end) - start,
            is_cut: start > self.line_start,
        });
    }
}
