//! Names the fields and variants that files cannot spell, so that none is lost in silence.

use maquette_core::{Code, Diagnostic};

use super::{Native, NativeRef, Natives};

pub(super) struct LeftOut {
    /// Such as `Door.lock`, or `Order.Call` for a variant.
    pub member: String,
    /// The path of the type inside it that files cannot spell.
    pub culprit: String,
    pub is_variant: bool,
}

impl LeftOut {
    fn warning(&self) -> Diagnostic {
        let Self { member, culprit, is_variant } = self;
        let message = format!("`{member}` is not saved, since files cannot spell `{culprit}`");
        let hint = "register `ReflectSerialize` and `ReflectDeserialize` for that type, or use another";
        let hint = if *is_variant { hint.into() } else { format!("{hint}; or mark the field `@Transient`") };
        Diagnostic::warning(Code::Unsaved, message).hint(hint)
    }
}

impl Natives {
    /// A warning for each field inside a type that every save drops.
    pub fn unsaved_fields(&self, native: NativeRef) -> Vec<Diagnostic> {
        let mut warnings: Vec<_> = self.left_out(native).filter(|it| !it.is_variant).map(LeftOut::warning).collect();
        let is_id = |it: &&Native| it.path.starts_with("bevy_asset::id::AssetId<");
        if !self[native].path.starts_with("bevy_") && self.inside(native, |part| !part.is_transient).iter().any(is_id) {
            let lost =
                Diagnostic::warning(Code::Unsaved, "an `AssetId` means another asset each time that the game runs");
            warnings.push(lost.hint("hold a `Handle`, or mark the field `@Transient`"));
        }
        warnings
    }

    /// A warning for each variant inside a type that keeps a value from being saved.
    pub fn unsaved_variants(&self, native: NativeRef) -> Vec<Diagnostic> {
        self.left_out(native).filter(|it| it.is_variant).map(LeftOut::warning).collect()
    }

    fn left_out(&self, native: NativeRef) -> impl Iterator<Item = &LeftOut> {
        self.inside(native, |part| !part.is_transient).into_iter().flat_map(|it| &it.left_out)
    }
}
