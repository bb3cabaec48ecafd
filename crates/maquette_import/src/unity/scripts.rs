//! The names of the types that are declared for scripts, and for Unity's own components.

use std::collections::{BTreeMap, HashMap};

use super::{
    field::{Field, Guid, Id},
    index::Asset,
    yaml::Document,
};
use crate::draft::type_namer;

/// The ID of the class in a file of source code. Those in a DLL have others.
const IN_SOURCE: Id = 11_500_000;

/// Scripts from Unity's own packages, which few projects have among their files.
const WELL_KNOWN: [(u128, &str); 16] = [
    (0xfe87c0e1cc204ed48ad3b37840f39efc, "Image"),
    (0x1344c3c82d62a2a41a3576d8abb8e3ea, "RawImage"),
    (0x5f7201a12d95ffc409449d95f23cf332, "Text"),
    (0x4e29b1a8efbd4b44bb3f3716e73f07ff, "Button"),
    (0x67db9e8f0e2ae9c40bc1e2b64352a6b4, "Slider"),
    (0xf4688fdb7df04437aeb418b961361dc5, "TextMeshProUGUI"),
    (0x9541d86e2fd84c1d9990edf0852d74ab, "TextMeshPro"),
    (0x0cd44c1031e13a943bb63640046fad76, "CanvasScaler"),
    (0xdc42784cf147c0c48a680349fa168899, "GraphicRaycaster"),
    (0x76c392e42b5098c458856cdf6ecaaaa1, "EventSystem"),
    (0x4f231c4fb786f3946a6b90b886c48677, "StandaloneInputModule"),
    (0x306cc8c2b49d7114eaa3623786fc2126, "LayoutElement"),
    (0x30649d3a9faa99c48a7b1166b86bf2a0, "HorizontalLayoutGroup"),
    (0x59f8146938fff824cb5fd77236b75775, "VerticalLayoutGroup"),
    (0xa79441f348de89743a2939f4d699eac1, "UniversalAdditionalCameraData"),
    (URP_LIGHT.0, "UniversalAdditionalLightData"),
];
pub(super) const URP_LIGHT: Guid = Guid(0x474bcb49853aa07438625e644c072ee6);

/// What the import itself declares.
pub(super) const LAYER: &str = "Layer";
pub(super) const MISSING: &str = "Missing";

/// A class, and for a script which one it is.
type Key = (String, Option<(Guid, Id)>);

pub(super) struct TypeNames(HashMap<Key, String>);

fn key(class: &str, fields: &Field) -> Key {
    (class.into(), fields["m_Script"].asset())
}

impl TypeNames {
    pub fn new<'a>(documents: impl Iterator<Item = &'a Document>, assets: &BTreeMap<Guid, Asset>) -> Self {
        let mut wanted = BTreeMap::<Key, String>::new();
        for Document { class, fields, .. } in documents.filter(|document| !document.is_stripped) {
            wanted.entry(key(class, fields)).or_insert_with(|| {
                let Some((guid, id)) = fields["m_Script"].asset() else { return class.to_string() };
                let file = assets.get(&guid).filter(|_| id == IN_SOURCE).map(Asset::stem);
                let stated =
                    fields["m_EditorClassIdentifier"].text().rsplit([':', '.']).next().filter(|it| !it.is_empty());
                let known = WELL_KNOWN.iter().find(|known| known.0 == guid.0).map(|known| known.1);
                file.or(stated).or(known).unwrap_or("Script").into()
            });
        }
        let mut uses = HashMap::from([("Script".to_owned(), 1), (LAYER.into(), 1), (MISSING.into(), 1)]);
        let name_of = type_namer("Unity");
        for name in wanted.values_mut() {
            *name = name_of(name);
        }
        for name in wanted.values() {
            *uses.entry(name.clone()).or_default() += 1;
        }
        let names = wanted.into_iter().map(|(key, name)| {
            let Some((guid, id)) = key.1.filter(|_| uses[&name] > 1) else { return (key, name) };
            // Scripts that share a name are told apart by 32 bits of their identity.
            let suffix = if id == IN_SOURCE {
                (guid.0 >> 96) as u64
            } else {
                xxhash_rust::xxh3::xxh3_64(format!("{guid}{id}").as_bytes()) >> 32
            };
            (key, format!("{name}_{suffix:08x}"))
        });
        Self(names.collect())
    }

    pub fn of(&self, class: &str, fields: &Field) -> String {
        self.0.get(&key(class, fields)).map_or_else(|| format!("Unity{class}"), Clone::clone)
    }
}
