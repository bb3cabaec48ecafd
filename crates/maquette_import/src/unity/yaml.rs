//! Unity's text files: YAML documents under headers that are not YAML.

use std::path::Path;

use libyaml_safer::{EventData, Parser};
use maquette_core::{Code, Diagnostic, Report, internal::json};

use super::field::{Field, Guid, Id};
use crate::source;

const DEEPEST: usize = 64;

/// One object.
#[derive(Clone, Debug)]
pub(super) struct Document {
    pub id: Id,
    pub class: Box<str>,
    /// Whether it only stands for an object of an instance.
    pub is_stripped: bool,
    pub fields: Field,
}

impl Document {
    pub fn new(id: Id, class: &str, fields: Field) -> Self {
        Self { id, class: class.into(), is_stripped: false, fields }
    }
}

pub(super) const LFS_HINT: &str = "it is a Git LFS pointer: run `git lfs pull`, and import again";

pub(super) fn is_lfs_pointer(bytes: &[u8]) -> bool {
    bytes.starts_with(b"version https://git-lfs")
}

pub(super) fn read(folder: &Path, path: &str) -> Result<Vec<Document>, Report> {
    let bytes = source::bytes(folder, path)?;
    let refusal = |message: &str, hint: &str| Diagnostic::error(Code::Import, message).in_file(path).hint(hint).into();
    if is_lfs_pointer(&bytes) {
        return Err(refusal("this file's content has not been fetched", LFS_HINT));
    }
    if bytes.starts_with(&[0, 0]) {
        let hint = "in Unity, open Edit > Project Settings > Editor, set Asset Serialization to Force Text, and save";
        return Err(refusal("Unity has saved this file in its binary form, and only the text form can be read", hint));
    }
    let text = json::decode(&bytes).map_err(|undecoded| undecoded.in_file(path))?;
    if !text.trim_start().starts_with(['%', '-']) {
        return Err(refusal("this is not a file that Unity has written", "restore it from version control"));
    }
    documents(&text).map_err(|(line, problem)| damaged(path, &text, line, &problem))
}

/// The settings of the importer in an asset's `.meta` file.
pub(super) fn settings(text: &str, path: &str) -> Result<Field, Report> {
    let whole = parse(text).map_err(|(line, problem)| damaged(path, text, line, &problem))?;
    Ok(whole.members().iter().find(|(name, _)| name.ends_with("Importer")).map(|it| it.1.clone()).unwrap_or_default())
}

fn damaged(path: &str, text: &str, line: usize, problem: &str) -> Report {
    let conflict = text.lines().position(|line| line.starts_with("<<<<<<<"));
    let (line, problem, hint) = match conflict {
        Some(line) => (line, "a merge has left a conflict here", "resolve it, and import again"),
        None => (line, problem, "restore the file from version control"),
    };
    let mut damaged = Diagnostic::error(Code::Syntax, problem).in_file(path).hint(hint);
    damaged.line = Some(line as u32 + 1);
    damaged.into()
}

/// A syntax error: the number of lines before it, and what is wrong.
type SyntaxError = (usize, String);

fn documents(text: &str) -> Result<Vec<Document>, SyntaxError> {
    const START: &str = "--- !u!";
    let starts = text.match_indices(START).map(|it| it.0).filter(|&at| at == 0 || text[..at].ends_with('\n'));
    let bounds: Vec<usize> = starts.chain([text.len()]).collect();
    let document = |&[start, end]: &[usize; 2]| {
        let placed = |(line, problem): SyntaxError| (text[..start].lines().count() + line, problem);
        let (header, body) = text[start..end].split_once('\n').unwrap_or((&text[start..end], ""));
        let mut words = header.split_whitespace().skip(2);
        let id = words.next().and_then(|word| word.strip_prefix('&')?.parse::<i128>().ok());
        let id = id.ok_or_else(|| placed((0, "this object has no ID".into())))? as Id;
        let Field::Map(mut members) = parse(body).map_err(|(line, problem)| placed((line + 1, problem)))? else {
            return Err(placed((0, "this object has no content".into())));
        };
        let (class, fields) = members.pop().unwrap_or_default();
        Ok(Document { id, class, is_stripped: words.next() == Some("stripped"), fields })
    };
    bounds.array_windows().map(document).collect()
}

fn parse(text: &str) -> Result<Field, SyntaxError> {
    let mut parser = Parser::new();
    // The parser wants each line ended.
    parser.set_input(std::io::Read::chain(text.as_bytes(), &b"\n"[..]));
    // A map that is open holds its keys and values by turns.
    let mut open: Vec<Vec<Field>> = vec![Vec::new()];
    for event in parser {
        let line = |mark: Option<libyaml_safer::Mark>| mark.map_or(0, |mark| mark.line as usize);
        let event = event.map_err(|error| (line(error.problem_mark()), error.problem().to_owned()))?;
        let value = match event.data {
            EventData::MappingStart { .. } | EventData::SequenceStart { .. } if open.len() > DEEPEST => {
                return Err((line(Some(event.start_mark)), format!("values are nested over {DEEPEST} levels deep")));
            }
            EventData::MappingStart { .. } | EventData::SequenceStart { .. } => {
                open.push(Vec::new());
                continue;
            }
            EventData::Scalar { value, .. } => Field::Scalar(value.into()),
            // Unity writes no aliases, but leaves text that starts with a star unquoted.
            EventData::Alias { anchor } => Field::scalar(format!("*{anchor}")),
            EventData::SequenceEnd => Field::List(open.pop().unwrap_or_default()),
            EventData::MappingEnd => map(open.pop().unwrap_or_default()),
            _ => continue,
        };
        if let Some(items) = open.last_mut() {
            items.push(value);
        }
    }
    Ok(open.pop().and_then(|mut top| top.pop()).unwrap_or_default())
}

fn map(by_turns: Vec<Field>) -> Field {
    let mut members = Vec::with_capacity(by_turns.len() / 2);
    let mut rest = by_turns.into_iter();
    while let Some((key, value)) = rest.next().zip(rest.next()) {
        members.push((if let Field::Scalar(name) = key { name } else { Box::default() }, value));
    }
    // Unity 5 writes a dictionary as the key `data`, again and again.
    if members.len() > 1 && members.iter().all(|(name, _)| **name == *"data") {
        return Field::List(members.into_iter().map(|member| Field::Map(vec![member])).collect());
    }
    let map = Field::Map(members);
    let is_pointer = map.members().first().is_some_and(|(name, _)| **name == *"fileID");
    match map["fileID"].text().parse::<i128>() {
        Ok(0) if is_pointer => Field::Null,
        Ok(id) if is_pointer => match Guid::parse(map["guid"].text()) {
            Some(guid) => Field::Asset(guid, id as Id),
            None => Field::Local(id as Id),
        },
        _ => map,
    }
}
