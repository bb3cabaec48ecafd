//! Merges two versions of a scene file that have a common ancestor.
//!
//! ```
//! use maquette_core::{Library, Memory, Project, Reference};
//! use maquette_tools::merge::merge;
//!
//! let base = r#"{ "maquette": 2, "entities": { "a": { "name": "A" }, "b": { "name": "B" } } }"#;
//! let [ours, theirs] = [base.replace('A', "Ours"), base.replace('B', "Theirs")];
//! let library = Library::open(Project::from_source(Memory::default())?)?;
//! let scene = Reference::parse("main.scene.json", None)?;
//! let merged = merge(&library, &scene, [base, &ours, &theirs].map(str::as_bytes));
//! assert!(merged.report.is_success());
//! assert_eq!(merged.bytes, ours.replace('B', "Theirs").as_bytes());
//! # Ok::<(), maquette_core::Report>(())
//! ```

mod context;
mod dangling;
mod lines;
mod masked;
mod order;
mod removed;
mod space;
mod text;

use maquette_core::{Code, Diagnostic, Library, Reference, Report, document::Document, internal::json};

use crate::{
    composed::ComposedDocument,
    raise::{is_version_1, raise},
};

/// The outcome of [`merge`].
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Merged {
    /// The merged file, in our encoding. Each conflict is marked in it, with both sides.
    pub bytes: Vec<u8>,
    /// An error for each conflict.
    pub report: Report,
}

/// Merges by entity, component and part, and keeps the comments of both sides. An empty `base` means that both sides
/// added the file. If the three differ in their version, those of version 1 are raised first.
///
/// `library` gives the types and the prefabs, which may be none. `scene` is the file's name in it.
pub fn merge(library: &Library, scene: &Reference, [base, ours, theirs]: [&[u8]; 3]) -> Merged {
    let read = |bytes: &[u8], side: &str| {
        Document::read(if bytes.is_empty() && side == "base" { b"{}" } else { bytes }, &format!("{scene} ({side})"))
    };
    let mut documents = match [read(base, "base"), read(ours, "ours"), read(theirs, "theirs")] {
        [Ok(base), Ok(ours), Ok(theirs)] => [base, ours, theirs],
        unread => return whole_file(unread.into_iter().filter_map(Result::err), [ours, theirs]),
    };
    let has_version = |side: &Document| side.entry(None).is_some_and(|root| root.get("maquette").is_some());
    if documents.iter().any(|side| has_version(side) && !is_version_1(side)) {
        for side in &mut documents {
            if let Err(lacking) = raise(library, scene, side) {
                return whole_file([lacking].into_iter(), [ours, theirs]);
            }
        }
    }
    let [base, ours, theirs] = documents;
    let sides = [&base, &ours, &theirs];
    let newline = ours.style().newline;
    let texts = sides.map(|side| match side.style().newline {
        own if own == newline => side.text(),
        own => side.text().replace(own, newline),
    });
    let texts = texts.each_ref().map(String::as_str);

    // Taking our side of each conflict gives a file that can be checked.
    let composed = ComposedDocument::new(library, scene, &ours);
    let trial = text::Merger::new(library.schema(), &composed, ours.style(), None).file(texts);
    let broken = dangling::find(library, scene, sides, &trial.0);
    let (text, conflicts) = if broken.is_empty() && trial.1.is_empty() {
        trial
    } else {
        text::Merger::new(library.schema(), &composed, ours.style(), Some(&broken)).file(texts)
    };
    let mut report = Report::default();
    report.extend(conflicts.into_iter().map(|conflict| conflict.in_file(scene.as_str())));
    // What no entry can be marked for must not pass for a clean merge.
    if report.is_success() {
        for why in broken.into_values() {
            report.push(Diagnostic::error(Code::Conflict, why).in_file(scene.as_str()).hint("mend it by hand"));
        }
    }
    Merged { bytes: ours.encode(text), report }
}

/// Marks the whole file as one conflict, so that a side that cannot be read loses nothing of the other.
fn whole_file(problems: impl Iterator<Item = Report>, sides: [&[u8]; 2]) -> Merged {
    let mut report = Report::default();
    for problem in problems {
        report.merge(problem);
    }
    let [ours, theirs] =
        sides.map(|bytes| json::decode(bytes).map_or_else(|_| bytes.to_vec(), |text| text.trim_end().into()));
    Merged { bytes: [b"<<<<<<< ours\n", &ours[..], b"\n=======\n", &theirs, b"\n>>>>>>> theirs\n"].concat(), report }
}
