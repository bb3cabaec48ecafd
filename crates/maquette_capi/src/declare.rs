//! Declaring C types.

use std::{ffi::c_void, mem::MaybeUninit, path::Path, sync::Arc};

use bevy_ecs::component::ComponentId;
use maquette::host;
use maquette_core::{
    AssetKind,
    schema::{Metadata, Role, Scalar, Usage},
    value::Writer,
};

use crate::{
    engine::{Access, call_on, using},
    layout::{Stored, pack_struct},
    mq_status::{self, *},
    mq_text, mq_world,
    pointers::{null, out, slice},
    shape::{Enumeration, Member, Shape, Structure},
    status::{Outcome, call},
};

/// One of the built-in types, or one that a world has declared.
pub type mq_type = u64;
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

/// What must have happened to an asset before the entity that names it is ready.
pub type mq_usage = u32;
/// It is loaded.
pub const MQ_LOAD: mq_usage = 0;
/// The scene is prepared.
pub const MQ_PREPARE: mq_usage = 1;
/// The scene is spawned once for the world.
pub const MQ_SHARED: mq_usage = 2;
/// The scene is spawned below the entity.
pub const MQ_INSTANTIATE: mq_usage = 3;
/// It is only checked to exist.
pub const MQ_LAZY: mq_usage = 4;

/// What a struct is for.
pub type mq_role = u32;
/// Entities have it.
pub const MQ_COMPONENT: mq_role = 0;
/// The world has one.
pub const MQ_RESOURCE: mq_role = 1;
/// It is the data of a pair of entities.
pub const MQ_RELATION: mq_role = 2;
/// It is only a part of other structs.
pub const MQ_PART: mq_role = 3;

/// The most bytes that a struct may have.
pub const MQ_MAX_STRUCT_SIZE: usize = 1048576;

/// A member of a struct. `MQ_FIELD`, `MQ_ARRAY` and `MQ_LIST` fill in what is needed.
#[repr(C)]
#[derive(Clone, Copy, Default)]
pub struct mq_field {
    /// What files call it.
    pub name: mq_text,
    /// Its `offsetof`.
    pub offset: usize,
    /// Its `sizeof`.
    pub size: usize,
    /// Its type, or that of its items.
    pub r#type: mq_type,
    /// The length of an array, or 0.
    pub count: usize,
    /// Whether it is an `mq_list`.
    pub is_list: bool,
    /// Files may set it, but it is never saved.
    pub is_transient: bool,
    /// For an asset.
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
    /// Its `sizeof`, or 0 for a marker.
    pub size: usize,
    /// An array.
    pub fields: *const mq_field,
    /// Its length.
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
    /// Its number in C.
    pub number: i64,
    /// A former name that files may still use, or null.
    pub was: mq_text,
}

#[derive(Clone)]
pub(crate) struct Declared {
    pub name: Arc<str>,
    /// `None` for a type that only the project's files declare.
    pub shape: Option<Shape>,
    pub stored: Option<Arc<Stored>>,
    pub component: Option<ComponentId>,
    pub is_resource: bool,
}

fn shape_of(access: &Access, field: &mq_field, name: &str) -> Outcome<Shape> {
    let invalid = |problem: &str, hint: &str| MQ_INVALID.because(format!("`{name}` {problem}"), hint);
    let usage = *Usage::ALL.get(field.usage as usize).ok_or_else(|| invalid("has no known usage", "use `MQ_LOAD`"))?;
    let item = match field.r#type {
        ty @ MQ_BOOL..=MQ_F64 => Shape::Scalar(Scalar::ALL[(ty - MQ_BOOL) as usize]),
        MQ_TEXT => Shape::Text,
        MQ_ENTITY => Shape::Entity,
        MQ_COLOR => Shape::Colour,
        ty @ MQ_SCENE..=MQ_ASSET => Shape::Asset(AssetKind::ALL[(ty - MQ_SCENE) as usize], usage),
        ty => access
            .host()
            .types
            .get(ty)?
            .shape
            .clone()
            .ok_or_else(|| invalid("has a type with no struct", "declare one"))?,
    };
    if usage.needs_scene() && ![MQ_SCENE, MQ_MODEL, MQ_ASSET].contains(&field.r#type) {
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
    let (was, doc) = (was.optional("was")?.map(String::from), doc.optional("doc")?.map(String::from));
    Ok(Metadata { was: was.into_iter().collect(), doc, transient })
}

fn check_names<'a>(names: impl IntoIterator<Item = &'a str>) -> Outcome {
    let mut seen = hashbrown::HashSet::new();
    match names.into_iter().find(|name| name.is_empty() || name.contains(['.', '@']) || !seen.insert(*name)) {
        Some(name) => {
            Err(MQ_INVALID.because(format!("the name `{name}` cannot be used"), "use each once, without `.` or `@`"))
        }
        None => Ok(()),
    }
}

fn check_new(access: &mut Access, name: &str) -> Outcome {
    if host::are_types_fixed(access.whole()?) {
        let message = format!("`{name}` is declared too late");
        return Err(MQ_WRONG_TIME.because(message, "declare all types before the first scene is used"));
    }
    check_names(access.host().types.iter().map(|(_, it)| &*it.name).chain(["Transform", name]))
}

fn members(access: &Access, fields: &[mq_field], (of, size): (&str, usize)) -> Outcome<Vec<Member>> {
    let member = |field: &mq_field| {
        let name = field.name.get("a field's name")?;
        let (shape, metadata) =
            (shape_of(access, field, &format!("{of}.{name}"))?, metadata(&field.was, &field.doc, field.is_transient)?);
        Ok(Member { name: name.into(), offset: field.offset, shape, metadata })
    };
    let members: Vec<Member> = fields.iter().map(member).collect::<Outcome<_>>()?;
    check_names(members.iter().flat_map(|it| it.metadata.was.iter().chain([&it.name])).map(String::as_str))?;
    let mut by_offset: Vec<&Member> = members.iter().collect();
    by_offset.sort_by_key(|member| member.offset);
    let ends = by_offset.iter().skip(1).map(|next| next.offset.min(size)).chain([size]);
    match by_offset.iter().zip(ends).find(|(member, end)| member.offset.saturating_add(member.shape.size()) > *end) {
        Some((member, _)) => {
            let message = format!("`{of}.{}` reaches into the next field, or out of the struct", member.name);
            Err(MQ_WRONG_SIZE.because(message, "check the offsets, and the struct's `size`"))
        }
        None => Ok(members),
    }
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
        let (ty, of) = (out(r#type, "type")?, of.ok_or_else(|| null("of"))?);
        // SAFETY: the caller's promise.
        let (name, fields) = (of.name.get("name")?, unsafe { slice(of.fields, of.field_count, "fields")? });
        let roles = [Some(Role::Component), Some(Role::Resource), Some(Role::Relation), None];
        let role = *roles
            .get(of.role as usize)
            .ok_or_else(|| MQ_INVALID.because("the role is not known", "use `MQ_COMPONENT`"))?;
        if of.size > MQ_MAX_STRUCT_SIZE {
            return Err(MQ_WRONG_SIZE.because(format!("`{name}` is over {MQ_MAX_STRUCT_SIZE} bytes"), "use a list"));
        }
        using(world, |access| {
            check_new(access, name)?;
            let members = members(access, fields, (name, of.size))?;
            let (has_pointers, blank) =
                (members.iter().any(|it| it.shape.has_pointers()), vec![MaybeUninit::new(0); of.size].into());
            let mut structure = Structure { name: name.into(), members, blank, default: None, has_pointers };
            if !of.defaults.is_null() {
                // SAFETY: the caller's promise.
                unsafe { take_defaults(&mut structure, of.defaults.cast())? };
            }
            let (structure, metadata) = (Arc::new(structure), metadata(&of.was, &of.doc, of.is_transient)?);
            let stored = role.map(|role| Arc::new(Stored { of: structure.clone(), role, metadata }));
            let world = access.whole()?;
            let component = stored.clone().map(|stored| host::add_type(world, stored)).transpose()?.flatten();
            let (shape, is_resource) = (Some(Shape::Struct(structure)), role == Some(Role::Resource));
            *ty = access.change_host(|host| {
                host.types.insert(Declared { name: name.into(), shape, stored, component, is_resource })
            });
            Ok(())
        })
    })
}

/// # Safety
/// `defaults` points to a value of the struct.
unsafe fn take_defaults(of: &mut Structure, defaults: *const u8) -> Outcome {
    let mut packed = Vec::new();
    // SAFETY: the caller's promise.
    let is_spelled = unsafe {
        of.blank.as_mut_ptr().copy_from_nonoverlapping(defaults.cast(), of.blank.len());
        pack_struct(of, defaults, &mut Writer::new(&mut packed)).is_some()
    };
    let names_entity = |member: &Member| {
        // SAFETY: the member lies inside the struct.
        matches!(member.shape, Shape::Entity)
            && unsafe { defaults.add(member.offset).cast::<u64>().read_unaligned() } != 0
    };
    if !is_spelled || of.members.iter().any(names_entity) {
        let hint = "give each enum one of its variants, keep text UTF-8, and leave entities 0";
        return Err(MQ_INVALID.because(format!("files cannot spell the defaults of `{}`", of.name), hint));
    }
    of.default = Some(packed.into());
    Ok(())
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
        // SAFETY: the caller's promise.
        let (ty, name, variants) =
            (out(r#type, "type")?, name.get("name")?, unsafe { slice(variants, count, "variants")? });
        let fits = |it: &mq_variant| size == 8 || (-1 << (8 * size - 1)..1 << (8 * size)).contains(&it.number);
        if ![1, 2, 4, 8].contains(&size) || !variants.iter().all(fits) {
            return Err(MQ_WRONG_SIZE.because(format!("`{name}` cannot have {size} bytes"), "pass the enum's `sizeof`"));
        }
        let variant = |it: &mq_variant| {
            Ok((
                it.name.get("a variant's name")?.into(),
                it.number as u64 & (u64::MAX >> (64 - 8 * size)),
                it.was.optional("was")?.map(String::from),
            ))
        };
        let variants: Vec<(String, u64, Option<String>)> = variants.iter().map(variant).collect::<Outcome<_>>()?;
        check_names(variants.iter().flat_map(|it| it.2.iter().chain([&it.0])).map(String::as_str))?;
        if variants.is_empty() {
            return Err(MQ_INVALID.because(format!("`{name}` has no variants"), "add one"));
        }
        let shape = Some(Shape::Enum(Enumeration { name: name.into(), size, variants }.into()));
        let declared = Declared { name: name.into(), shape, stored: None, component: None, is_resource: false };
        using(world, |access| {
            check_new(access, name).map(|()| *ty = access.change_host(|host| host.types.insert(declared)))
        })
    })
}

/// Finds a type by its name. One that only the project's files declare has no struct: read it as JSON, and use it for
/// callbacks, queries and changes. Looking for such a one ends the time for declaring.
#[unsafe(no_mangle)]
pub extern "C" fn mq_find_type(world: mq_world, name: mq_text, r#type: Option<&mut MaybeUninit<mq_type>>) -> mq_status {
    call(|| {
        let (ty, name) = (out(r#type, "type")?, name.get("name")?);
        using(world, |access| {
            if let Some((known, _)) = access.host().types.iter().find(|(_, it)| *it.name == *name) {
                *ty = known;
                return Ok(());
            }
            let (schema, roles) = (host::schema(access.whole()?)?, [Role::Component, Role::Resource]);
            let found = schema
                .usable(name, &roles)
                .ok_or_else(|| crate::status::Failure(MQ_ABSENT, schema.explain_unusable(name, &roles).into()))?;
            let (component, is_resource) =
                (host::component_id(access.world(), name), schema[found].role == Role::Resource);
            let declared = Declared { name: name.into(), shape: None, stored: None, component, is_resource };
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
