/* Maquette: scenes and prefabs for C and C++ engines. Generated from crates/maquette_capi; do not edit.
 *
 * - Each call that can fail returns an mq_status. mq_last_report() then says why, and what to do.
 * - The library keeps no pointer that you pass, other than callbacks and their `user` pointers.
 * - Text is UTF-8 and ends in a zero. Text and arrays that a call hands out are yours, to release with mq_free().
 * - What a failed call would have handed out is zeroed.
 * - IDs are values. One with the `id` 0 stands for none, and one that is out of date gives MQ_STALE.
 * - Any thread may use a world, one at a time. Callbacks run on the thread of the call that causes them. They must not
 *   throw or jump out.
 */

#ifndef MAQUETTE_H
#define MAQUETTE_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

// The most bytes that a struct may have.
#define MQ_MAX_STRUCT_SIZE 1048576

// The most components that a query may ask for.
#define MQ_MAX_TERMS 8

// The version of this interface. It changes whenever a program must be compiled again.
#define MQ_ABI_VERSION 1

// How a call ended.
typedef enum {
    // The call was carried out. The report may have warnings.
    MQ_OK = 0,
    // The request goes on.
    MQ_PENDING,
    // The request was called off.
    MQ_CANCELLED,
    // There is no such entity or component.
    MQ_ABSENT,
    // A file is missing or wrong, or could not be written.
    MQ_FAILED,
    // An ID stands for something that is gone, or that never was.
    MQ_STALE,
    // A pointer that is needed is null.
    MQ_NULL,
    // A size is not that of the type.
    MQ_WRONG_SIZE,
    // The call cannot be made now.
    MQ_WRONG_TIME,
    // An argument is wrong in another way.
    MQ_INVALID,
    // A bug in Maquette. The world can only be closed.
    MQ_PANIC,
} mq_status;

// What has happened to an entity. A poll gives changes in this order.
typedef enum {
    // The entity is new and ready. Parents come before their children, and nothing else is told of it in the same
    // poll.
    MQ_SPAWNED,
    // The entity has another parent, or none.
    MQ_REPARENTED,
    // The entity has another name.
    MQ_RENAMED,
    // The entity has another world transform.
    MQ_MOVED,
    // A component was added, or may have been written.
    MQ_CHANGED,
    // A component was removed.
    MQ_REMOVED,
    // The entity is gone.
    MQ_DESPAWNED,
} mq_change_kind;

// A project with its types and its live entities.
typedef struct {
    // Opaque.
    uint64_t id;
} mq_world;

// An entity. Its ID means something only to its own world.
typedef struct {
    // Opaque.
    uint64_t id;
} mq_entity;

// UTF-8 that ends in a zero.
typedef const char *mq_text;

// A value for a scene's parameter: `json` if that is not null, else `entity` if that is not none, else `number`.
typedef struct {
    // The parameter's name.
    mq_text name;
    // The value as a file would spell it, or null. An address counts from the instance.
    mq_text json;
    // The value for an entity field, or none.
    mq_entity entity;
    // The value for a number.
    double number;
} mq_argument;

// An asset that the host is to load.
typedef struct {
    // Opaque.
    uint64_t id;
} mq_asset;

// One of the built-in types, or one that a world has declared.
typedef uint64_t mq_type;

// What a lifecycle callback is called for. It and its pointers last until the callback returns.
typedef struct {
    // The world.
    mq_world world;
    // The entity.
    mq_entity entity;
    // The entity's component, to read and change. It is null for a type with no struct.
    void *component;
    // As in `mq_callbacks`.
    void *user;
    // For `physics` and `process`, the seconds that pass.
    float delta;
    // For `process`, how far the frame lies between two fixed steps, from 0 to 1.
    float alpha;
    // For `resize`, the width and the height.
    float size[2];
    // For `input`, the event that `mq_send_input` was given.
    const void *input;
    // The size of that event.
    size_t input_size;
    // Set this in `input` to keep the event from all later callbacks.
    bool is_consumed;
} mq_call;

// A lifecycle callback. It may read everything and change components in place. What it spawns, despawns, reparents,
// adds, removes or requests is done when it returns. Other changes give `MQ_WRONG_TIME`: make them from `mq_defer`.
typedef void (*mq_callback)(mq_call *call);

// The callbacks of one component. Any may be null. Each goes through the tree with children before their parent, and
// siblings in order.
typedef struct {
    // The first, in the tick after the entity is spawned.
    mq_callback enter;
    // Once, when the instance's assets have loaded too.
    mq_callback ready;
    // The last, as the component is removed or its entity despawned.
    mq_callback exit;
    // At each fixed step.
    mq_callback physics;
    // At each tick.
    mq_callback process;
    // For each input event.
    mq_callback input;
    // When the size has changed.
    mq_callback resize;
    // When the tree pauses.
    mq_callback pause;
    // When the tree goes on.
    mq_callback resume;
    // Passed to each.
    void *user;
} mq_callbacks;

// One change.
typedef struct {
    // What has happened.
    mq_change_kind kind;
    // The entity that it has happened to.
    mq_entity entity;
    // The component, for `MQ_CHANGED` and `MQ_REMOVED`.
    mq_type type;
} mq_change;

// What must have happened to an asset before the entity that names it is ready.
typedef uint32_t mq_usage;

// A member of a struct. `MQ_FIELD`, `MQ_ARRAY` and `MQ_LIST` fill in what is needed.
typedef struct {
    // What files call it.
    mq_text name;
    // The member's `offsetof`.
    size_t offset;
    // The member's `sizeof`.
    size_t size;
    // The member's type, or that of its items.
    mq_type type;
    // The length of an array, or 0.
    size_t count;
    // Whether the member is an `mq_list`.
    bool is_list;
    // Files may set it, but it is never saved.
    bool is_transient;
    // What must happen to the asset, if the member names one.
    mq_usage usage;
    // A former name, or null.
    mq_text was;
    // What editors show about it, or null.
    mq_text doc;
} mq_field;

// What a struct is for.
typedef uint32_t mq_role;

// A plain struct, aligned to at most 16. Members that are no fields are yours: they start as in `defaults`, and files
// and hot reload leave them alone.
typedef struct {
    // What files call it.
    mq_text name;
    // The struct's `sizeof`, or 0 for a marker.
    size_t size;
    // An array of the struct's fields.
    const mq_field *fields;
    // The length of that array.
    size_t field_count;
    // A value of the struct, with no entity set. With null, each field has its own type's default.
    const void *defaults;
    // A component, unless it says otherwise.
    mq_role role;
    // Files may set it, but it is never saved.
    bool is_transient;
    // A former name, or null.
    mq_text was;
    // What editors show about it, or null.
    mq_text doc;
} mq_struct;

// One value of an enum. Files hold the name, so the number may change.
typedef struct {
    // What files call it.
    mq_text name;
    // The variant's number in C.
    int64_t number;
    // A former name that files may still use, or null.
    mq_text was;
} mq_variant;

// Position, rotation and scale, relative to the parent. Axes are right-handed, with Y up.
typedef struct {
    // x, y, z.
    float position[3];
    // A quaternion: x, y, z, w.
    float rotation[4];
    // x, y, z.
    float scale[3];
} mq_transform;

// A transform in the XY plane.
typedef struct {
    // x, y.
    float position[2];
    // In radians, from X towards Y.
    float angle;
    // x, y. Read from a matrix, a mirror shows in y.
    float scale[2];
} mq_transform2d;

// A world transform: the columns of a matrix. The fourth number of each means nothing.
typedef struct {
    float x_axis[4];
    float y_axis[4];
    float z_axis[4];
    float position[4];
} mq_affine;

// One component that the entities of a query have.
typedef struct {
    // The component's type.
    mq_type type;
    // The `sizeof` of its struct, or 0 if it need only be there.
    size_t size;
    // Whether you change it. All then count as changed.
    bool is_written;
} mq_term;

// Entities whose components lie side by side. Its pointers last like that of `mq_get`.
typedef struct {
    // How many entities the run has.
    size_t count;
    // An array of those entities.
    const mq_entity *entities;
    // An array of their world transforms, or null if they have no transforms.
    const mq_affine *world_transforms;
    // For each term the first entity's component, or null if its size is 0.
    void *columns[MQ_MAX_TERMS];
    // The bytes from one to the next. That is the struct's size, unless it has text, lists or assets.
    size_t strides[MQ_MAX_TERMS];
} mq_run;

// A scene that is ready to spawn.
typedef struct {
    // Opaque.
    uint64_t id;
} mq_prototype;

// Where an instance goes, and how it differs from its scene. All zeros change nothing.
typedef struct {
    // The root's parent, or none.
    mq_entity parent;
    // The root's name, or null.
    mq_text name;
    // Whether `position` counts.
    bool has_position;
    // The root's position. It keeps its rotation and scale.
    float position[3];
    // The root's whole transform, or null.
    const mq_transform *transform;
    // JSON with what a variant's file may hold, such as `components` and `overrides`; or null. To use the same often,
    // prepare a variant.
    mq_text overrides;
    // Values for the scene's parameters, or null. Nothing is composed again for them.
    const mq_argument *arguments;
    // How many of them there are.
    size_t argument_count;
} mq_placement;

// Is told about one asset. The library owns `reference`, until the callback returns.
typedef void (*mq_asset_callback)(mq_world world, mq_asset asset, const char *reference, void *user);

// How a world works. All zeros are the defaults.
typedef struct {
    // Whether `mq_tick` watches the files, and brings live instances up to date.
    bool hot_reload;
    // Whether unknown types and fields are warnings, and not errors.
    bool skip_unknown;
    // The seconds between two `physics` callbacks. 0 is 1/64.
    double fixed_step;
    // Called at the start of a tick for each asset that a prepared scene needs, and again when hot reload finds its file
    // changed. Answer with `mq_asset_loaded`, at once or later. With null, instances wait for no assets.
    mq_asset_callback load_asset;
    // Called when no scene needs an asset any more, and for all at `mq_close`.
    mq_asset_callback unload_asset;
    // Called at the end of a tick with what no call could return, such as the errors of a hot reload. The library owns
    // `report`, until the callback returns. With null, it goes to standard error.
    void (*report)(mq_world world, const char *report, void *user);
    // Passed to those three.
    void *user;
} mq_settings;

// Work in the background.
typedef struct {
    // Opaque.
    uint64_t id;
} mq_request;

// How far a request has come.
typedef struct {
    // The part that is done, from 0 to 1. It never falls.
    float fraction;
    // The root of what it has spawned, once it has succeeded.
    mq_entity root;
    // The scene that the request has prepared, once it has succeeded. It is yours to release.
    mq_prototype prototype;
} mq_progress;

// Gives the JSON that a value has in a later version of the game, or null if it stays. A patch has only the fields that
// changed. The text stays yours, and must last until the next call. It may be called on any thread, but on one at a time, and
// must not use the world.
typedef const char *(*mq_upgrade)(const char *json, void *user);

// A list field. In a live component the library owns the items. Change them in place, or `mq_set` another list.
typedef struct {
    // An array, or null if it is empty.
    void *items;
    // How many there are.
    size_t count;
} mq_list;

// A colour field, in sRGB from 0 to 1. Files may write it as `"#rrggbb"`.
typedef struct {
    float red;
    float green;
    float blue;
    float alpha;
} mq_color;

// `bool`
#define MQ_BOOL 1

// `int8_t`
#define MQ_I8 2

// `int16_t`
#define MQ_I16 3

// `int32_t`
#define MQ_I32 4

// `int64_t`
#define MQ_I64 5

// `uint8_t`
#define MQ_U8 6

// `uint16_t`
#define MQ_U16 7

// `uint32_t`
#define MQ_U32 8

// `uint64_t`
#define MQ_U64 9

// `float`
#define MQ_F32 10

// `double`
#define MQ_F64 11

// `const char *`. Null counts as empty.
#define MQ_TEXT 12

// `mq_entity`
#define MQ_ENTITY 13

// `mq_color`
#define MQ_COLOR 14

// `const char *`: a reference to a scene.
#define MQ_SCENE 15

// `const char *`: a reference to a model.
#define MQ_MODEL 16

// `const char *`: a reference to a mesh.
#define MQ_MESH 17

// `const char *`: a reference to a clip.
#define MQ_CLIP 18

// `const char *`: a reference to an image.
#define MQ_IMAGE 19

// `const char *`: a reference to a material.
#define MQ_MATERIAL 20

// `const char *`: a reference to a sound.
#define MQ_AUDIO 21

// `const char *`: a reference to a font.
#define MQ_FONT 22

// `const char *`: a reference to a data file.
#define MQ_DATA 23

// `const char *`: a reference to an asset of any kind.
#define MQ_ASSET 24

// `float[4]`: a rotation as x, y, z and w. Files may write it in degrees.
#define MQ_QUAT 25

// The asset is loaded.
#define MQ_LOAD 0

// The scene is prepared.
#define MQ_PREPARE 1

// The scene is spawned once for the world.
#define MQ_SHARED 2

// The scene is spawned below the entity.
#define MQ_INSTANTIATE 3

// The asset is only checked to exist.
#define MQ_LAZY 4

// Entities have it.
#define MQ_COMPONENT 0

// The world has one.
#define MQ_RESOURCE 1

// The struct is the data of a pair of entities.
#define MQ_RELATION 2

// The struct is only a part of other structs.
#define MQ_PART 3

#ifdef __cplusplus
extern "C" {
#endif // __cplusplus

// The errors and warnings of this thread's last call, as a terminal shows them. It is empty if there were none. The
// library owns the text, until this thread's next call that returns a status.
const char *mq_last_report(void);

// The report of `mq_last_report` as a JSON array of diagnostics, each with its code, file, line, entity and hint.
const char *mq_last_report_json(void);

// Releases text or an array that a call has handed out. Null is ignored.
// `memory` came from a call of this library, and is not used afterwards.
void mq_free(void *memory);

// Gives a parameter of a live instance a value. The instance may be a nested one. Saves and hot reload keep it.
mq_status mq_set_argument(mq_world world, mq_entity instance, const mq_argument *argument);

// Makes a spawned entity an instance of another scene, or with `""` of none. Entities whose addresses both scenes have
// stay. Saves and hot reload keep the swap.
mq_status mq_swap_scene(mq_world world, mq_entity entity, mq_text scene);

// Answers `load_asset`. `error` is null, or says why the asset could not be loaded. `MQ_STALE` means that it is not
// needed any more.
mq_status mq_asset_loaded(mq_world world, mq_asset asset, mq_text error);

// Reads an asset's file, by any reference that a scene could have. A zero follows the bytes, which are yours. A pack
// holds images as KTX2, and models as GLB.
mq_status mq_read_asset(mq_world world, mq_text reference, uint8_t **bytes, size_t *size);

// Gives a component its callbacks, once.
mq_status mq_set_callbacks(mq_world world, mq_type type, const mq_callbacks *callbacks);

// Copies an event of the host's own, such as an `SDL_Event`, for the `input` callbacks of the next tick.
// `event` has `size` bytes.
mq_status mq_send_input(mq_world world, const void *event, size_t size);

// Calls `work` as soon as the running lifecycle callback has returned, or else at once. It may make any call but
// `mq_tick` and `mq_close`.
mq_status mq_defer(mq_world world, void (*work)(mq_world world, void *user), void *user);

// What has changed since the last poll, for a host that mirrors the entities. The first tells of all as spawned. It
// covers the components that have been declared or found. The array is yours.
mq_status mq_poll_changes(mq_world world, mq_change **changes, size_t *count);

// A component, or a resource if the type is one: `entity` is then ignored. The pointer, and those in the struct, last
// until a call spawns, despawns, reparents, adds, removes, sets, reloads or ticks.
mq_status mq_get(mq_world world, mq_entity entity, mq_type type, size_t size, const void **value);

// A component or a resource as `mq_get` gives it, but to change. A text or a list that you put into the struct stays
// yours, and must last as long as it is there: `mq_set` copies them.
mq_status mq_get_mut(mq_world world, mq_entity entity, mq_type type, size_t size, void **value);

// `MQ_OK` if an entity has a component, or the world a resource; else `MQ_ABSENT`.
mq_status mq_has(mq_world world, mq_entity entity, mq_type type);

// Adds or replaces a component or a resource. It copies the struct, with its texts and lists, and frees the old ones. Of a
// list's items it copies the declared members.
// `value` has `size` bytes, and its text and list fields are null or valid.
mq_status mq_set(mq_world world,
                 mq_entity entity,
                 mq_type type,
                 size_t size,
                 const void *value);

// Removes a component or a resource, if it is there.
mq_status mq_remove(mq_world world, mq_entity entity, mq_type type);

// Declares a struct. All types are declared before the first scene is used. A declaration of the same name in a
// types file yields to it.
// `fields` and `defaults` are as long as `of` says.
mq_status mq_declare(mq_world world, const mq_struct *of, mq_type *type);

// Declares an enum of `size` bytes, for fields to use. The first variant is its default.
// There are `count` variants.
mq_status mq_declare_enum(mq_world world,
                          mq_text name,
                          size_t size,
                          const mq_variant *variants,
                          size_t count,
                          mq_type *type);

// Makes a field of a declared struct the key in every list of that struct, so that files can patch or remove one item.
// The field is text, an integer or an enum.
mq_status mq_declare_key(mq_world world, mq_type type, mq_text field);

// Finds a type by its name. One that only the project's files declare has no struct: read it as JSON, and use it for
// callbacks, queries and changes. Looking for such a one ends the time for declaring.
mq_status mq_find_type(mq_world world, mq_text name, mq_type *type);

// Writes the declared types to a types file, for the commands and the editor. Put it in the project's folder, with a
// name that ends in `.types.json`.
mq_status mq_export_types(mq_world world, mq_text path);

// A 2D transform as a whole one, for a placement.
mq_transform mq_transform_from_2d(mq_transform2d flat);

// A world transform, seen in 2D.
mq_transform2d mq_affine_to_2d(mq_affine affine);

// An entity's transform. It is the identity if it has none.
mq_status mq_get_transform(mq_world world, mq_entity entity, mq_transform *transform);

// An entity's transform, seen in the XY plane.
mq_status mq_get_transform2d(mq_world world, mq_entity entity, mq_transform2d *transform);

// An entity's transform in the world, as it is now.
mq_status mq_get_world_transform(mq_world world, mq_entity entity, mq_affine *affine);

// Sets or adds an entity's transform.
mq_status mq_set_transform(mq_world world, mq_entity entity, const mq_transform *transform);

// Sets or adds an entity's transform in the XY plane. The Z of its position and of its scale stay.
mq_status mq_set_transform2d(mq_world world, mq_entity entity, const mq_transform2d *transform);

// `MQ_OK` if the entity exists, else `MQ_STALE`.
mq_status mq_exists(mq_world world, mq_entity entity);

// Whether an entity's instance is whole, and its assets have loaded.
mq_status mq_is_ready(mq_world world, mq_entity entity, bool *is);

// The entities with no parent. The array is yours.
mq_status mq_roots(mq_world world, mq_entity **entities, size_t *count);

// An entity's children, in order. The array is yours.
mq_status mq_children(mq_world world, mq_entity entity, mq_entity **entities, size_t *count);

// The entities in a group. The array is yours.
mq_status mq_in_group(mq_world world, mq_text group, mq_entity **entities, size_t *count);

// An entity's parent. For a root it is none.
mq_status mq_parent(mq_world world, mq_entity entity, mq_entity *parent);

// The entity at an address, such as `gun/muzzle`, in the instance whose root is `from`.
mq_status mq_find(mq_world world, mq_entity from, mq_text address, mq_entity *entity);

// Follows names joined with `/`. `..` is the parent. A leading `/` starts from the roots, and `from` may then be none.
mq_status mq_find_path(mq_world world, mq_entity from, mq_text path, mq_entity *entity);

// An entity's name. The text is yours.
mq_status mq_name(mq_world world, mq_entity entity, char **name);

// An entity's address in the scene that was spawned. The text is yours.
mq_status mq_address(mq_world world, mq_entity entity, char **address);

// The reference of the scene that an entity was spawned from. The text is yours.
mq_status mq_scene_of(mq_world world, mq_entity entity, char **scene);

// Spawns an entity with only a name and a transform. `parent` may be none.
mq_status mq_create(mq_world world, mq_entity parent, mq_text name, mq_entity *entity);

// Despawns an entity and all below it.
mq_status mq_despawn(mq_world world, mq_entity entity);

// Copies an entity and all below it, as its next sibling.
mq_status mq_duplicate(mq_world world, mq_entity entity, mq_entity *copy);

// Renames an entity. Its address stays.
mq_status mq_set_name(mq_world world, mq_entity entity, mq_text name);

// Makes an entity the last child of `parent`, or a root. It keeps its local transform.
mq_status mq_set_parent(mq_world world, mq_entity entity, mq_entity parent);

// The value at a path, such as `Health` or `Health.max`, spelled as in files. With no entity, the path is a resource's.
// The text is yours.
mq_status mq_get_json(mq_world world, mq_entity entity, mq_text path, char **json);

// Patches the value at a path, as a file would. A component or a resource that is not there is added.
mq_status mq_set_json(mq_world world, mq_entity entity, mq_text path, mq_text json);

// The targets of an entity's pairs of a relation. The array is yours.
mq_status mq_targets(mq_world world, mq_entity entity, mq_text relation, mq_entity **entities, size_t *count);

// The entities that have this one as a target. The array is yours.
mq_status mq_sources(mq_world world, mq_entity entity, mq_text relation, mq_entity **entities, size_t *count);

// A pair's data, at a path that starts with the relation's name. The text is yours.
mq_status mq_pair_json(mq_world world, mq_entity source, mq_entity target, mq_text path, char **json);

// Adds a pair, or patches its data at a path that starts with the relation's name. A null `json` is `{}`.
mq_status mq_relate(mq_world world, mq_entity source, mq_entity target, mq_text path, mq_text json);

// Removes a pair, if it is there.
mq_status mq_unrelate(mq_world world, mq_entity source, mq_entity target, mq_text relation);

// Replaces the level. If the scene is missing or wrong, the present one goes on untouched. With a null `scene` it is the
// project's default. `root` may be null.
mq_status mq_switch_level(mq_world world,
                          mq_text scene,
                          mq_entity *root);

// Loads a level beside the present one. `root` may be null.
mq_status mq_add_level(mq_world world, mq_text scene, mq_entity *root);

// The root of the present level.
mq_status mq_level(mq_world world, mq_entity *root);

// Writes the level as a scene of the project. Instances stay instances, and an authored file keeps its comments.
mq_status mq_save_level(mq_world world, mq_text scene);

// Writes an entity and all below it as a scene of the project.
mq_status mq_save_prefab(mq_world world, mq_entity root, mq_text scene);

// Writes every entity and resource of the game to a file, in one step.
mq_status mq_save_game(mq_world world, mq_text path);

// Writes every entity and resource of the game to bytes that are yours.
mq_status mq_save_game_bytes(mq_world world, uint8_t **bytes, size_t *size);

// Replaces all entities with a saved game. `root` may be null, and gets the level's.
mq_status mq_load_game(mq_world world, mq_text path, mq_entity *root);

// Replaces all entities with a saved game that is in memory. `root` may be null, and gets the level's.
// There are `size` bytes.
mq_status mq_load_game_bytes(mq_world world, const uint8_t *bytes, size_t size, mq_entity *root);

// All entities that have some components, ready or not. The array of runs is yours. World transforms are up to date;
// in a lifecycle callback they are those of the tick before.
// There are `term_count` terms.
mq_status mq_query(mq_world world, const mq_term *terms, size_t term_count, mq_run **runs, size_t *count);

// Reads, composes and checks a scene, and makes it ready to spawn. It does not wait for assets. Release the prototype
// with `mq_release`, or leave that to `mq_close`.
mq_status mq_prepare(mq_world world, mq_text scene, mq_prototype *prototype);

// Prepares a variant of a scene, as `mq_prepare` does a scene. `changes` is JSON with what a variant's file may hold.
mq_status mq_prepare_variant(mq_world world, mq_text scene, mq_text changes, mq_prototype *prototype);

// Prepares the content of a scene file, as `mq_prepare` does a file. The bytes are copied.
// There are `size` bytes.
mq_status mq_prepare_bytes(mq_world world, const uint8_t *bytes, size_t size, mq_prototype *prototype);

// Ends a prototype's ID. Its scene and assets are freed within seconds, once no instance uses them.
mq_status mq_release(mq_world world, mq_prototype prototype);

// Spawns an instance. All its entities exist when the call returns, or in a lifecycle callback when that has
// returned. `placement` and `root` may be null.
mq_status mq_spawn(mq_world world, mq_prototype prototype, const mq_placement *placement, mq_entity *root);

// Spawns `count` instances, or none.
// `placements` and `roots` are each null, or have `count` items.
mq_status mq_spawn_batch(mq_world world,
                         mq_prototype prototype,
                         const mq_placement *placements,
                         size_t count,
                         mq_entity *roots);

// The `MQ_ABI_VERSION` that the library was built with.
uint32_t mq_abi_version(void);

// Opens the folder of a project or a pack. `settings` may be null.
mq_status mq_open(mq_text folder, const mq_settings *settings, mq_world *world);

// Despawns all entities, with their `exit` callbacks, unloads all assets and frees the world.
mq_status mq_close(mq_world world);

// Lets `delta` seconds pass, of which at most a quarter counts: input, fixed steps, `process`, requests, hot reload,
// and world transforms, in that order.
mq_status mq_tick(mq_world world, double delta);

// Does at once what hot reload does in the background. If a file is broken, nothing that is made of it changes.
mq_status mq_reload(mq_world world);

// Checks every scene of the project against this world's types.
mq_status mq_check(mq_world world);

// Pauses the tree, or lets it go on.
mq_status mq_set_paused(mq_world world, bool is_paused);

// Tells the tree the size of the host's window, for the `resize` callbacks.
mq_status mq_set_size(mq_world world, float width, float height);

// Prepares a scene and loads its assets, off this thread. As for all requests, `mq_tick` moves it on, and `request` may
// be null: a failure then goes to the `report` callback.
mq_status mq_request_prepare(mq_world world, mq_text scene, mq_request *request);

// Prepares and spawns. With a `budget` above 0, the spawning takes at most that many seconds of each tick. `placement`
// may be null.
mq_status mq_request_spawn(mq_world world,
                           mq_text scene,
                           const mq_placement *placement,
                           double budget,
                           mq_request *request);

// Despawns an entity and all below it, within `budget` seconds of each tick.
mq_status mq_request_despawn(mq_world world, mq_entity root, double budget, mq_request *request);

// Replaces the level, once the next one and its assets have loaded. Only one replacement can be pending.
mq_status mq_request_level(mq_world world, mq_text scene, mq_request *request);

// Enters a level with nothing left of the last game. Persistent entities and resources become what they were before the
// world's first level.
mq_status mq_request_new_game(mq_world world, mq_text scene, mq_request *request);

// Replaces all entities with a saved game, once that and its assets have loaded.
mq_status mq_request_game(mq_world world, mq_text path, mq_request *request);

// Gives `MQ_PENDING`, or once how the request ended, with its report. That ends its ID. `progress` may be null.
mq_status mq_poll_request(mq_world world, mq_request request, mq_progress *progress);

// Calls a request off, unless it has finished. What it has spawned goes again, and then it polls as `MQ_CANCELLED`.
mq_status mq_cancel(mq_world world, mq_request request);

// Ends a request's ID, and lets it go on as if it never had one.
mq_status mq_release_request(mq_world world, mq_request request);

// Copies the game, and writes it in the background to the slot `name` in a folder. The name is any text. The slot's
// earlier save stays until the new one is whole. `header` is your own JSON, or null.
mq_status mq_request_save(mq_world world, mq_text folder, mq_text name, mq_text header, mq_request *request);

// Replaces all entities with the game in a slot. It waits for the saves that are under way.
mq_status mq_request_slot(mq_world world, mq_text folder, mq_text name, mq_request *request);

// A JSON object with the header of each slot in a folder, by name. The text is yours. A slot that cannot be read has
// `null`, and `mq_last_report` says why.
mq_status mq_list_slots(mq_text folder, char **json);

// Empties a slot.
mq_status mq_remove_slot(mq_text folder, mq_text name);

// Sets the version of the game, which saves record. Call it before the first scene is used.
mq_status mq_set_game_version(mq_world world, uint32_t version);

// Has `upgrade` change each value of the type `name` in a save from before `version`. Call it before the first scene is
// used.
// `upgrade` gives null or a text that ends in a zero byte.
mq_status mq_add_upgrade(mq_world world, mq_text name, uint32_t version, mq_upgrade upgrade, void *user);

#ifdef __cplusplus
}  // extern "C"
#endif  // __cplusplus

#endif  /* MAQUETTE_H */

/* To start an mq_transform from. */
#define MQ_IDENTITY {{0, 0, 0}, {0, 0, 0, 1}, {1, 1, 1}}

/* Describe a member of a struct, in an array of mq_field. For an array or a list, `of` is the type of its items. */
#define MQ_MEMBER(S, m) .name = #m, .offset = offsetof(S, m), .size = sizeof(((S *)0)->m)
#define MQ_FIELD(S, m, of) {MQ_MEMBER(S, m), .type = (of)}
#define MQ_ARRAY(S, m, of) {MQ_MEMBER(S, m), .type = (of), .count = sizeof(((S *)0)->m) / sizeof(((S *)0)->m[0])}
#define MQ_LIST(S, m, of) {MQ_MEMBER(S, m), .type = (of), .is_list = true}
