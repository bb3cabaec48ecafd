//! Named places for saves, which are the same on a desktop and on the web.

use std::{
    fmt,
    io::{self, BufReader, Read},
    path::PathBuf,
};

use base64::{Engine, prelude::BASE64_STANDARD};
use maquette_core::{Code, Diagnostic, Report};
use percent_encoding::percent_decode_str;
use serde::{
    Deserialize, Deserializer, Serialize, Serializer,
    de::{self, DeserializeOwned, IgnoredAny, MapAccess, Visitor},
};
use serde_json::Value;

use super::{Save, storage};
use crate::prototype::SceneSource;

/// Windows keeps names such as `con` for devices, so each file's name starts with this.
const PREFIX: &str = "slot-";
const SUFFIX: &str = ".save.json";

/// A folder of saves. On the web it is a part of the browser's `localStorage`.
#[derive(Clone, Debug)]
pub struct Slots(PathBuf);

impl Slots {
    /// The slots in a folder, which is created with the first save.
    pub fn in_folder(folder: impl Into<PathBuf>) -> Self {
        Self(folder.into())
    }

    /// The slot with a name, filled or not. Any text will do, also one that a player has typed.
    pub fn slot(&self, name: impl Into<String>) -> Slot {
        let name = name.into();
        // Capitals are escaped too, since some file systems do not tell them apart.
        let mut file = String::from(PREFIX);
        for byte in name.bytes() {
            match byte {
                b'a'..=b'z' | b'0'..=b'9' | b'-' | b'_' => file.push(byte.into()),
                _ => file.push_str(percent_encoding::percent_encode_byte(byte)),
            }
        }
        Slot { path: self.0.join(file + SUFFIX), name }
    }

    /// The slots that hold a save, by name.
    pub fn list(&self) -> Result<Vec<Slot>, Report> {
        let files = storage::list(&self.0).map_err(|error| failure("listed", &self.0, &error))?;
        let mut slots = Vec::new();
        for file in files {
            if let Some(escaped) = file.strip_prefix(PREFIX).and_then(|rest| rest.strip_suffix(SUFFIX)) {
                let name = percent_decode_str(escaped).decode_utf8_lossy().into_owned();
                slots.push(Slot { path: self.0.join(&file), name });
            }
        }
        slots.sort_by(|a, b| a.name.cmp(&b.name));
        Ok(slots)
    }
}

/// One place for a save. Fill it with [`Request::save`](crate::Request::save), and load it with
/// [`Request::game`](crate::Request::game).
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Slot {
    name: String,
    pub(super) path: PathBuf,
}

impl Slot {
    /// The name that it was asked for by.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// The header that its save was given. No more of the save is read.
    pub fn header<H: DeserializeOwned>(&self) -> Result<H, Report> {
        let unread = |error: io::Error| failure("read", &self.path, &error);
        let mut header = None;
        let mut file =
            serde_json::Deserializer::from_reader(BufReader::new(storage::open(&self.path).map_err(unread)?));
        // Stopping in the middle of the file is an error to serde, which counts only if nothing has been found.
        let header = match (file.deserialize_map(FindHeader(&mut header)), header) {
            (_, Some(header)) => header,
            (Ok(()), None) => Value::Object(serde_json::Map::new()),
            (Err(error), None) => return Err(unread(error.into())),
        };
        H::deserialize(header).map_err(|error| {
            let unfit = Diagnostic::error(Code::InvalidValue, format!("the slot `{}` has another header", self.name));
            unfit.caused_by(&error).hint("give the header's new fields `#[serde(default)]`").into()
        })
    }

    /// Puts a save into it now. What it held stays until the new save is whole.
    pub fn write(&self, save: &Save) -> Result<(), Report> {
        storage::write(&self.path, &save.bytes)
    }

    /// Empties it.
    pub fn remove(&self) -> Result<(), Report> {
        match storage::remove(&self.path) {
            Err(error) if error.kind() != io::ErrorKind::NotFound => Err(failure("removed", &self.path, &error)),
            _ => Ok(()),
        }
    }
}

fn failure(verb: &str, path: &std::path::Path, error: &io::Error) -> Report {
    let code = if error.kind() == io::ErrorKind::NotFound { Code::NotFound } else { Code::Io };
    let failed = Diagnostic::error(code, format!("`{}` could not be {verb}", path.display())).caused_by(error);
    failed.hint("check that it exists, is whole and may be used").into()
}

impl From<Slot> for SceneSource {
    fn from(slot: Slot) -> Self {
        let name = slot.path.clone();
        Self::opened_later(name, move || Ok(Box::new(storage::open(&slot.path)?) as Box<dyn Read>))
    }
}

impl From<&Slot> for SceneSource {
    fn from(slot: &Slot) -> Self {
        slot.clone().into()
    }
}

struct FindHeader<'a>(&'a mut Option<Value>);

impl<'de> Visitor<'de> for FindHeader<'_> {
    type Value = ();

    fn expecting(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str("a save")
    }

    fn visit_map<M: MapAccess<'de>>(self, mut members: M) -> Result<(), M::Error> {
        while let Some(key) = members.next_key::<String>()? {
            if key == "header" {
                *self.0 = Some(members.next_value()?);
                break;
            }
            members.next_value::<IgnoredAny>()?;
        }
        Ok(())
    }
}

/// The bytes of an image file, as a field of a header. They are stored as base64.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Picture(pub Vec<u8>);

impl Serialize for Picture {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_str(&BASE64_STANDARD.encode(&self.0))
    }
}

impl<'de> Deserialize<'de> for Picture {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        BASE64_STANDARD.decode(String::deserialize(deserializer)?).map(Self).map_err(de::Error::custom)
    }
}
