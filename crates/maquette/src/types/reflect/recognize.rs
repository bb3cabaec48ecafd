//! Tells what a reflected type is to scene files, from its name or its outer shape.

use std::any::TypeId;

use bevy_color::{Color, LinearRgba, Srgba};
use bevy_ecs::entity::Entity;
use bevy_reflect::{TypeInfo, UnnamedField, attributes::CustomAttributes, enums::EnumInfo};
use maquette_core::{AssetKind, schema::Colour};

use super::Leaf;
use crate::references::{AssetRef, SceneRef};

pub(crate) fn attributes(info: &TypeInfo) -> Option<&CustomAttributes> {
    match info {
        TypeInfo::Struct(info) => Some(info.custom_attributes()),
        TypeInfo::TupleStruct(info) => Some(info.custom_attributes()),
        TypeInfo::Enum(info) => Some(info.custom_attributes()),
        _ => None,
    }
}

/// Whether an exported types file gives the type a name, rather than spelling it out wherever it is used.
pub(super) fn is_named(info: &TypeInfo) -> bool {
    let id = info.type_id();
    let is_spelled_out = Leaf::of(id).is_some() || id == TypeId::of::<Entity>() || asset_kind(id).is_some();
    match info {
        _ if is_spelled_out || is_handle(info) => false,
        TypeInfo::Enum(info) => option_content(info).is_none(),
        info => matches!(info, TypeInfo::Struct(_) | TypeInfo::TupleStruct(_) | TypeInfo::Opaque(_)),
    }
}

/// Whether the type is an option or a newtype.
pub(super) fn is_wrapper(info: &TypeInfo) -> bool {
    match info {
        TypeInfo::Enum(info) => option_content(info).is_some(),
        TypeInfo::TupleStruct(info) => info.field_len() == 1,
        _ => false,
    }
}

pub(super) fn is_handle(info: &TypeInfo) -> bool {
    info.type_path().starts_with("bevy_asset::handle::Handle<")
}

pub(super) fn option_content(info: &EnumInfo) -> Option<&UnnamedField> {
    let some = info.variant("Some").filter(|_| info.type_path().starts_with("core::option::Option<"))?;
    some.as_tuple_variant().ok()?.field_at(0)
}

pub(super) fn asset_kind(id: TypeId) -> Option<AssetKind> {
    let kinds = [(TypeId::of::<SceneRef>(), AssetKind::Scene), (TypeId::of::<AssetRef>(), AssetKind::Any)];
    kinds.into_iter().find(|(of, _)| *of == id).map(|(_, kind)| kind)
}

/// The kind of file behind a `Handle<T>`. By name, so that the runtime need not depend on the renderer.
pub(super) fn handle_kind(handle: &TypeInfo) -> AssetKind {
    match handle.generics().first().map_or("", |asset| asset.type_path()) {
        "bevy_image::image::Image" => AssetKind::Image,
        "bevy_mesh::mesh::Mesh" => AssetKind::Mesh,
        "bevy_animation::AnimationClip" => AssetKind::Clip,
        "bevy_pbr::pbr_material::StandardMaterial" => AssetKind::Material,
        "bevy_audio::audio_source::AudioSource" => AssetKind::Audio,
        "bevy_text::font::Font" => AssetKind::Font,
        "bevy_gltf::assets::Gltf" => AssetKind::Model,
        _ => AssetKind::Any,
    }
}

pub(super) fn colour_of(id: TypeId) -> Option<Colour> {
    let type_of = |colour| match colour {
        Colour::Any => TypeId::of::<Color>(),
        Colour::Srgb => TypeId::of::<Srgba>(),
        Colour::Linear => TypeId::of::<LinearRgba>(),
    };
    Colour::ALL.into_iter().find(|&colour| type_of(colour) == id)
}
