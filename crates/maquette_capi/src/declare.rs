//! Declaring C types.

use std::{ffi::c_void, mem::MaybeUninit, path::Path, sync::Arc};

use maquette::host;
use maquette_core::{
    AssetKind,
    schema::{Metadata, Role, Scalar, Usage},
};

use crate::{
    declared::Declared,
    engine::{Access, call_on, using},
    ids::{mq_type, mq_world},
    layout::{self, StructComponent},
    pointers::{mq_text, null, out, slice},
    shape::{EnumVariant, Enumeration, Shape, StructField, Structure},
    status::{
        Failure, Outcome, call,
        mq_status::{self, *},
    },
};

/// `bool`
pub const MQ_BOOL: mq_type = 1;
/// `int8_t`
pub const MQ_I8: mq_type = 2;
/// `int16_t`
pub const MQ_I16: mq_type = 3;
/// `int32_t`
pub const MQ_I32: mq_type = 4;
/// `int64_t`
pub const MQ_I64: mq_type = 5;
/// `uint8_t`
pub const MQ_U8: mq_type = 6;
/// `uint16_t`
pub const MQ_U16: mq_type = 7;
/// `uint32_t`
pub const MQ_U32: mq_type = 8;
/// `uint64_t`
pub const MQ_U64: mq_type = 9;
/// `float`
pub const MQ_F32: mq_type = 10;
/// `double`
pub const MQ_F64: mq_type = 11;
/// `const char *`. Null counts as empty.
pub const MQ_TEXT: mq_type = 12;
/// `mq_entity`
pub const MQ_ENTITY: mq_type = 13;
/// `mq_color`
pub const MQ_COLOR: mq_type = 14;
/// `const char *`: a reference to a scene.
pub const MQ_SCENE: mq_type = 15;
/// `const char *`: a reference to a model.
pub const MQ_MODEL: mq_type = 16;
/// `const char *`: a reference to a mesh.
pub const MQ_MESH: mq_type = 17;
/// `const char *`: a reference to a clip.
pub const MQ_CLIP: mq_type = 18;
/// `const char *`: a reference to an image.
pub const MQ_IMAGE: mq_type = 19;
/// `const char *`: a reference to a material.
pub const MQ_MATERIAL: mq_type = 20;
/// `const char *`: a reference to a sound.
pub const MQ_AUDIO: mq_type = 21;
/// `const char *`: a reference to a font.
pub const MQ_FONT: mq_type = 22;
/// `const char *`: a reference to a data file.
pub const MQ_DATA: mq_type = 23;
/// `const char *`: a reference to an asset of any kind.
pub const MQ_ASSET: mq_type = 24;
/// `float[4]`: a rotation as x, y, z and w. Files may write it in degrees.
pub const MQ_QUAT: mq_type = 25;

/// What must have happened to an asset before the entity that names it is ready.
pub type mq_usage = u32;
/// The asset is loaded.
pub const MQ_LOAD: mq_usage = 0;
/// The scene is prepared.
pub const MQ_PREPARE: mq_usage = 1;
/// The scene is spawned once for the world.
pub const MQ_SHARED: mq_usage = 2;
/// The scene is spawned below the entity.
pub const MQ_INSTANTIATE: mq_usage = 3;
/// The asset is only checked to exist.
pub const MQ_LAZY: mq_usage = 4;

/// What a struct is for.
pub type mq_role = u32;
/// Entities have it.
pub const MQ_COMPONENT: mq_role = 0;
/// The world has one.
pub const MQ_RESOURCE: mq_role = 1;
/// The struct is the data of a pair of entities.
pub const MQ_RELATION: mq_role = 2;
/// The struct is only a part of other structs.
pub const MQ_PART: mq_role = 3;

/// A member of a struct. `MQ_FIELD`, `MQ_ARRAY` and `MQ_LIST` fill in what is needed.
#[repr(C)]
#[derive(Clone, Copy, Default)]
pub struct mq_field {
    /// What files call it.
    pub name: mq_text,
    /// The member's `offsetof`.
    pub offset: usize,
    /// The member's `sizeof`.
    pub size: usize,
    /// The member's type, or that of its items.
    pub r#type: mq_type,
    /// The length of an array, or 0.
    pub count: usize,
    /// Whether the member is an `mq_list`.
    pub is_list: bool,
    /// Files may set it, but it is never saved.
    pub is_transient: bool,
    /// What must happen to the asset, if the member names one.
    pub usage: mq_usage,
    /// A former name, or null.
    pub was: mq_text,
    /// What editors show about it, or null.
    pub doc: mq_text,
}

/// A plain struct, aligned to at most 16. Members that are no fields are yours: they start as in `defaults`, and files
/// and hot reload leave them alone.
#[repr(C)]
#[derive(Clone, Copy, Default)]
pub struct mq_struct {
    /// What files call it.
    pub name: mq_text,
    /// The struct's `sizeof`, or 0 for a marker.
    pub size: usize,
    /// An array of the struct's fields.
    pub fields: *const mq_field,
    /// The length of that array.
    pub field_count: usize,
    /// A value of the struct, with no entity set. With null, each field has its own type's default.
    pub defaults: *const c_void,
    /// A component, unless it says otherwise.
    pub role: mq_role,
    /// Files may set it, but it is never saved.
    pub is_transient: bool,
    /// A former name, or null.
    pub was: mq_text,
    /// What editors show about it, or null.
    pub doc: mq_text,
}

/// One value of an enum. Files hold the name, so the number may change.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct mq_variant {
    /// What files call it.
    pub name: mq_text,
    /// The variant's number in C.
    pub number: i64,
    /// A former name that files may still use, or null.
    pub was: mq_text,
}

fn usage_of(usage: mq_usage) -> Option<Usage> {
    Some(match usage {
        MQ_LOAD => Usage::Load,
        MQ_PREPARE => Usage::Prepare,
        MQ_SHARED => Usage::Shared,
        MQ_INSTANTIATE => Usage::Instantiate,
        MQ_LAZY => Usage::Lazy,
        _ => return None,
    })
}

fn asset_kind_of(ty: mq_type) -> Option<AssetKind> {
    Some(match ty {
        MQ_SCENE => AssetKind::Scene,
        MQ_MODEL => AssetKind::Model,
        MQ_MESH => AssetKind::Mesh,
        MQ_CLIP => AssetKind::Clip,
        MQ_IMAGE => AssetKind::Image,
        MQ_MATERIAL => AssetKind::Material,
        MQ_AUDIO => AssetKind::Audio,
        MQ_FONT => AssetKind::Font,
        MQ_DATA => AssetKind::Data,
        MQ_ASSET => AssetKind::Any,
        _ => return None,
    })
}

/// The type of a field. `name` is what errors call the field.
fn shape_of(access: &Access, field: &mq_field, name: &str) -> Outcome<Shape> {
    let invalid = |problem: &str, hint: &str| MQ_INVALID.because(format!("`{name}` {problem}"), hint);
    let usage = usage_of(field.usage).ok_or_else(|| invalid("has no known usage", "use `MQ_LOAD`"))?;
    let item = match field.r#type {
        MQ_BOOL => Shape::Scalar(Scalar::Bool),
        MQ_I8 => Shape::Scalar(Scalar::I8),
        MQ_I16 => Shape::Scalar(Scalar::I16),
        MQ_I32 => Shape::Scalar(Scalar::I32),
        MQ_I64 => Shape::Scalar(Scalar::I64),
        MQ_U8 => Shape::Scalar(Scalar::U8),
        MQ_U16 => Shape::Scalar(Scalar::U16),
        MQ_U32 => Shape::Scalar(Scalar::U32),
        MQ_U64 => Shape::Scalar(Scalar::U64),
        MQ_F32 => Shape::Scalar(Scalar::F32),
        MQ_F64 => Shape::Scalar(Scalar::F64),
        MQ_TEXT => Shape::Text,
        MQ_ENTITY => Shape::Entity,
        MQ_COLOR => Shape::Colour,
        MQ_QUAT => Shape::Quaternion,
        ty if let Some(kind) = asset_kind_of(ty) => Shape::Asset(kind, usage),
        ty => {
            let shape = &access.host().types.get(ty)?.shape;
            shape.clone().ok_or_else(|| invalid("has a type with no struct", "declare one"))?
        }
    };
    if usage.needs_scene() && !asset_kind_of(field.r#type).is_some_and(|kind| usage.suits(kind)) {
        return Err(invalid("has a usage that is for scenes", "use `MQ_LOAD` or `MQ_LAZY`"));
    }
    let item = if field.count > 0 { Shape::Array(item.into(), field.count) } else { item };
    let shape = if field.is_list { Shape::List(item.into()) } else { item };
    if shape.size() != field.size {
        let message = format!("`{name}` has {} bytes, but its type has {}", field.size, shape.size());
        return Err(MQ_WRONG_SIZE.because(message, "give it the type that the member has"));
    }
    Ok(shape)
}

fn metadata(was: &mq_text, doc: &mq_text, transient: bool) -> Outcome<Metadata> {
    let was = was.optional("was")?.map(String::from);
    let doc = doc.optional("doc")?.map(String::from);
    Ok(Metadata { was: was.into_iter().collect(), doc, transient })
}

fn check_names<'a>(names: impl IntoIterator<Item = &'a str>) -> Outcome {
    let mut seen = hashbrown::HashSet::new();
    for name in names {
        if name.is_empty() || name.contains(['.', '@']) || !seen.insert(name) {
            let hint = "use each once, without `.` or `@`";
            return Err(MQ_INVALID.because(format!("the name `{name}` cannot be used"), hint));
        }
    }
    Ok(())
}

fn check_in_time(access: &mut Access, name: &str) -> Outcome {
    if host::are_types_fixed(access.whole()?) {
        let message = format!("`{name}` is declared too late");
        return Err(MQ_WRONG_TIME.because(message, "declare all types before the first scene is used"));
    }
    Ok(())
}

fn check_new(access: &mut Access, name: &str) -> Outcome {
    check_in_time(access, name)?;
    check_names(access.host().types.iter().map(|(_, it)| &*it.name).chain(["Transform", name]))
}

fn members(access: &Access, struct_name: &str, fields: &[mq_field]) -> Outcome<Vec<StructField>> {
    let mut members = Vec::new();
    for field in fields {
        let name = field.name.get("a field's name")?;
        members.push(StructField {
            name: name.into(),
            offset: field.offset,
            shape: shape_of(access, field, &format!("{struct_name}.{name}"))?,
            metadata: metadata(&field.was, &field.doc, field.is_transient)?,
        });
    }
    check_names(members.iter().flat_map(|it| it.metadata.was.iter().chain([&it.name])).map(String::as_str))?;
    Ok(members)
}

/// Declares a struct. All types are declared before the first scene is used. A declaration of the same name in a
/// types file yields to it.
///
/// # Safety
/// `fields` and `defaults` are as long as `of` says.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn mq_declare(
    world: mq_world,
    of: Option<&mq_struct>,
    r#type: Option<&mut MaybeUninit<mq_type>>,
) -> mq_status {
    call(|| {
        let ty = out(r#type, "type")?;
        let of = of.ok_or_else(|| null("of"))?;
        let name = of.name.get("name")?;
        // SAFETY: the caller's promise.
        let fields = unsafe { slice(of.fields, of.field_count, "fields")? };
        let role = match of.role {
            MQ_COMPONENT => Some(Role::Component),
            MQ_RESOURCE => Some(Role::Resource),
            MQ_RELATION => Some(Role::Relation),
            MQ_PART => None,
            _ => return Err(MQ_INVALID.because("the role is not known", "use `MQ_COMPONENT`")),
        };
        using(world, |access| {
            check_new(access, name)?;
            let mut structure = Structure::new(name, of.size, members(access, name, fields)?)?;
            if !of.defaults.is_null() {
                // SAFETY: the caller's promise.
                unsafe { layout::read_defaults(&mut structure, of.defaults.cast())? };
            }
            let structure = Arc::new(structure);
            let metadata = metadata(&of.was, &of.doc, of.is_transient)?;
            let structs = match role {
                Some(role) => StructComponent::register(access.whole()?, structure.clone(), role, metadata)?,
                None => None,
            };
            let declared = Declared {
                name: name.into(),
                shape: Some(Shape::Struct(structure)),
                component: structs.as_ref().map(|structs| structs.id_in(access.world())),
                structs,
                is_resource: role == Some(Role::Resource),
            };
            *ty = access.change_host(|host| host.types.insert(declared));
            Ok(())
        })
    })
}

/// Declares an enum of `size` bytes, for fields to use. The first variant is its default.
///
/// # Safety
/// There are `count` variants.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn mq_declare_enum(
    world: mq_world,
    name: mq_text,
    size: usize,
    variants: *const mq_variant,
    count: usize,
    r#type: Option<&mut MaybeUninit<mq_type>>,
) -> mq_status {
    call(|| {
        let ty = out(r#type, "type")?;
        let name = name.get("name")?;
        let mut checked = Vec::new();
        // SAFETY: the caller's promise.
        for variant in unsafe { slice(variants, count, "variants")? } {
            checked.push(EnumVariant {
                name: variant.name.get("a variant's name")?.into(),
                number: variant.number,
                former_name: variant.was.optional("was")?.map(String::from),
            });
        }
        let enumeration = Enumeration::new(name, size, checked)?;
        let names = enumeration.variants().iter().flat_map(|it| it.former_name.iter().chain([&it.name]));
        check_names(names.map(String::as_str))?;
        let shape = Some(Shape::Enum(enumeration.into()));
        let declared = Declared { name: name.into(), shape, component: None, structs: None, is_resource: false };
        using(world, |access| {
            check_new(access, name)?;
            *ty = access.change_host(|host| host.types.insert(declared));
            Ok(())
        })
    })
}

/// Makes a field of a declared struct the key in every list of that struct, so that files can patch or remove one item.
/// The field is text, an integer or an enum.
#[unsafe(no_mangle)]
pub extern "C" fn mq_declare_key(world: mq_world, r#type: mq_type, field: mq_text) -> mq_status {
    call_on(world, |access| {
        let field = field.get("field")?;
        check_in_time(access, field)?;
        let host = access.host();
        let declared = host.types.get(r#type)?;
        match &declared.shape {
            Some(Shape::Struct(of)) => of.set_key(field),
            _ => Err(MQ_INVALID.because(format!("`{}` is no struct", declared.name), "pass the type of the items")),
        }
    })
}

/// Finds a type by its name. One that only the project's files declare has no struct: read it as JSON, and use it for
/// callbacks, queries and changes. Looking for such a one ends the time for declaring.
#[unsafe(no_mangle)]
pub extern "C" fn mq_find_type(world: mq_world, name: mq_text, r#type: Option<&mut MaybeUninit<mq_type>>) -> mq_status {
    call(|| {
        let ty = out(r#type, "type")?;
        let name = name.get("name")?;
        using(world, |access| {
            if let Some((known, _)) = access.host().types.iter().find(|(_, it)| *it.name == *name) {
                *ty = known;
                return Ok(());
            }
            let schema = host::schema(access.whole()?)?;
            let roles = [Role::Component, Role::Resource];
            let found = schema
                .usable(name, &roles)
                .ok_or_else(|| Failure(MQ_ABSENT, schema.explain_unusable(name, &roles).into()))?;
            let component = host::component_id(access.world(), name);
            let is_resource = schema[found].role == Role::Resource;
            let declared = Declared { name: name.into(), shape: None, component, structs: None, is_resource };
            *ty = access.change_host(|host| host.types.insert(declared));
            Ok(())
        })
    })
}

/// Writes the declared types to a types file, for the commands and the editor. Put it in the project's folder, with a
/// name that ends in `.types.json`.
#[unsafe(no_mangle)]
pub extern "C" fn mq_export_types(world: mq_world, path: mq_text) -> mq_status {
    call_on(world, |access| Ok(host::export_types(access.whole()?, Path::new(path.get("path")?))?))
}
