//! Drives the `unsafe` code that moves C structs into a world and out of it. These tests also run under valgrind.

use std::{
    ffi::{CStr, CString, c_char},
    fs,
    mem::{MaybeUninit, offset_of},
    ptr,
};

use maquette_capi::{mq_status::*, *};
use serde_json::{Value, json};
use tempfile::TempDir;

#[repr(C)]
#[derive(Clone, Copy, Default)]
struct Item {
    label: *const c_char,
    /// An entity or `null`, which is the one kind of option that C has.
    owner: mq_entity,
    weight: u8,
}

#[repr(C)]
#[derive(Clone, Copy, Default)]
struct Bag {
    is_open: bool,
    title: *const c_char,
    best: Item,
    pockets: [Item; 2],
    items: mq_list,
    tags: mq_list,
    tint: mq_color,
    mood: i16,
    /// No field covers this member, so it is the host's own.
    handle: u32,
}

/// A struct with no pointers, which is stored with no header and copied by its bits.
#[repr(C)]
#[derive(Clone, Copy, Debug, Default, PartialEq)]
struct Leash {
    to: mq_entity,
    length: f32,
}

const CALM: i16 = -3;
const ANGRY: i16 = 700;

fn last_report() -> String {
    // SAFETY: the text lasts until this thread's next call.
    unsafe { text(mq_last_report()) }
}

/// # Safety
/// `pointer` is text that ends in a zero.
unsafe fn text(pointer: *const c_char) -> String {
    // SAFETY: the caller's promise.
    unsafe { CStr::from_ptr(pointer) }.to_str().unwrap().into()
}

#[track_caller]
fn ok(status: mq_status) {
    assert_eq!(status, MQ_OK, "{}", last_report());
}

/// What a call hands out. It must succeed.
#[track_caller]
fn result<T: Default>(call: impl FnOnce(Option<&mut MaybeUninit<T>>) -> mq_status) -> T {
    let mut result = MaybeUninit::new(T::default());
    ok(call(Some(&mut result)));
    // SAFETY: it was initialised above, and calls write only whole values.
    unsafe { result.assume_init() }
}

fn field<T>(name: &'static CStr, offset: usize, r#type: mq_type) -> mq_field {
    mq_field { name: name.into(), offset, size: size_of::<T>(), r#type, ..Default::default() }
}

fn list_of<T>(items: &mut [T]) -> mq_list {
    mq_list { items: items.as_mut_ptr().cast(), count: items.len() }
}

/// Declares a struct with the size of `T`.
///
/// # Safety
/// The text and list fields of `defaults` are null or valid.
unsafe fn declare<T>(
    world: mq_world,
    name: &'static CStr,
    role: mq_role,
    fields: &[mq_field],
    defaults: Option<&T>,
) -> Result<mq_type, mq_status> {
    let of = mq_struct {
        name: name.into(),
        size: size_of::<T>(),
        fields: fields.as_ptr(),
        field_count: fields.len(),
        defaults: defaults.map_or(ptr::null(), |defaults| ptr::from_ref(defaults).cast()),
        role,
        ..Default::default()
    };
    let mut ty = MaybeUninit::new(0);
    // SAFETY: the caller's promise, and the lengths are those of the values. `ty` was initialised above.
    unsafe {
        match mq_declare(world, Some(&of), Some(&mut ty)) {
            MQ_OK => Ok(ty.assume_init()),
            failure => Err(failure),
        }
    }
}

/// A world in a project of its own, with the structs above declared.
struct Game {
    world: mq_world,
    item: mq_type,
    bag: mq_type,
    /// A resource with the same fields as a bag.
    vault: mq_type,
    leash: mq_type,
    folder: TempDir,
}

impl Game {
    fn open() -> Self {
        let folder = TempDir::new().unwrap();
        let path = CString::new(folder.path().to_str().unwrap()).unwrap();
        // SAFETY: an `mq_text` is a pointer to text, and this one outlives the call.
        let path = unsafe { std::mem::transmute::<*const c_char, mq_text>(path.as_ptr()) };
        let world = result(|world| mq_open(path, None, world));

        let moods = [(c"Calm", CALM), (c"Angry", ANGRY)].map(|(name, number)| mq_variant {
            name: name.into(),
            number: number.into(),
            was: mq_text::default(),
        });
        // SAFETY: there are two variants.
        let mood = result(|ty| unsafe { mq_declare_enum(world, c"Mood".into(), 2, moods.as_ptr(), 2, ty) });
        let item_fields = [
            field::<*const c_char>(c"label", offset_of!(Item, label), MQ_TEXT),
            field::<mq_entity>(c"owner", offset_of!(Item, owner), MQ_ENTITY),
            field::<u8>(c"weight", offset_of!(Item, weight), MQ_U8),
        ];
        // SAFETY: there are no defaults.
        let item = unsafe { declare::<Item>(world, c"Item", MQ_PART, &item_fields, None) }.unwrap();
        let bag_fields = [
            field::<bool>(c"is_open", offset_of!(Bag, is_open), MQ_BOOL),
            field::<*const c_char>(c"title", offset_of!(Bag, title), MQ_TEXT),
            field::<Item>(c"best", offset_of!(Bag, best), item),
            mq_field { count: 2, ..field::<[Item; 2]>(c"pockets", offset_of!(Bag, pockets), item) },
            mq_field { is_list: true, ..field::<mq_list>(c"items", offset_of!(Bag, items), item) },
            mq_field { is_list: true, ..field::<mq_list>(c"tags", offset_of!(Bag, tags), MQ_TEXT) },
            field::<mq_color>(c"tint", offset_of!(Bag, tint), MQ_COLOR),
            field::<i16>(c"mood", offset_of!(Bag, mood), mood),
        ];
        let leash_fields = [
            field::<mq_entity>(c"to", offset_of!(Leash, to), MQ_ENTITY),
            field::<f32>(c"length", offset_of!(Leash, length), MQ_F32),
        ];
        // This text is freed on return, so a default that kept the pointer would show.
        let title = CString::new("untitled").unwrap();
        let defaults = Bag { title: title.as_ptr(), mood: CALM, handle: 7, ..Bag::default() };
        // SAFETY: the title is valid, and the other pointers are null.
        unsafe {
            let bag = declare(world, c"Bag", MQ_COMPONENT, &bag_fields, Some(&defaults)).unwrap();
            let vault = declare(world, c"Vault", MQ_RESOURCE, &bag_fields, Some(&defaults)).unwrap();
            let leash = declare::<Leash>(world, c"Leash", MQ_COMPONENT, &leash_fields, None).unwrap();
            Self { world, item, bag, vault, leash, folder }
        }
    }

    fn write_scene(&self, bag: Value) {
        let components = json!({ "Bag": bag, "Leash": { "to": "dog", "length": 2 } });
        let scene = json!({ "maquette": 1, "components": components, "entities": { "dog": {} } });
        fs::write(self.folder.path().join("main.scene.json"), scene.to_string()).unwrap();
    }

    fn spawn(&self) -> mq_entity {
        let prototype = result(|prototype| mq_prepare(self.world, c"main.scene.json".into(), prototype));
        result(|root| mq_spawn(self.world, prototype, None, root))
    }

    fn dog_of(&self, root: mq_entity) -> mq_entity {
        result(|dog| mq_find(self.world, root, c"dog".into(), dog))
    }

    /// A shallow copy of a component. Its pointers last until the component changes.
    fn get<T: Copy>(&self, entity: mq_entity, ty: mq_type) -> T {
        let value = result(|value| mq_get(self.world, entity, ty, size_of::<T>(), value));
        assert!(value.cast::<T>().is_aligned());
        // SAFETY: each test passes the type that was declared for `T`.
        unsafe { value.cast::<T>().read() }
    }

    /// # Safety
    /// The bag's text and list fields are null or valid.
    unsafe fn set(&self, entity: mq_entity, ty: mq_type, bag: &Bag) -> mq_status {
        // SAFETY: the caller's promise.
        unsafe { mq_set(self.world, entity, ty, size_of::<Bag>(), ptr::from_ref(bag).cast()) }
    }

    /// Every text of a bag, read through its pointers.
    fn texts(&self, entity: mq_entity, ty: mq_type) -> Vec<String> {
        let bag: Bag = self.get(entity, ty);
        let mut pointers = vec![bag.title, bag.best.label, bag.pockets[0].label, bag.pockets[1].label];
        // SAFETY: the library keeps each list and text of a live component valid.
        unsafe {
            pointers.extend((0..bag.items.count).map(|index| bag.items.items.cast::<Item>().add(index).read().label));
            pointers.extend((0..bag.tags.count).map(|index| bag.tags.items.cast::<*const c_char>().add(index).read()));
            pointers.into_iter().map(|pointer| text(pointer)).collect()
        }
    }
}

impl Drop for Game {
    fn drop(&mut self) {
        ok(mq_close(self.world));
    }
}

fn full_bag() -> Value {
    json!({
        "is_open": true, "title": "sack", "mood": "Angry", "tint": "#ff0000",
        "best": { "label": "sword", "owner": "dog", "weight": 9 },
        "pockets": [{ "label": "left" }, { "owner": "." }],
        "items": [{ "label": "rope", "owner": "dog" }, { "label": "lamp" }],
        "tags": ["old", ""],
    })
}

const FULL_TEXTS: [&str; 8] = ["sack", "sword", "left", "", "rope", "lamp", "old", ""];

#[test]
fn each_instance_has_its_own_texts_lists_and_entities() {
    let game = Game::open();
    game.write_scene(full_bag());
    let [first, second] = [game.spawn(), game.spawn()];
    ok(mq_despawn(game.world, first));

    assert_eq!(game.texts(second, game.bag), FULL_TEXTS);
    let bag: Bag = game.get(second, game.bag);
    let dog = game.dog_of(second);
    assert_eq!((bag.is_open, bag.mood, bag.tint.red, bag.best.weight, bag.handle), (true, ANGRY, 1.0, 9, 7));
    assert_eq!([bag.best.owner, bag.pockets[0].owner, bag.pockets[1].owner], [dog, mq_entity::default(), second]);
    assert_eq!(game.get::<Leash>(second, game.leash), Leash { to: dog, length: 2.0 });
}

#[test]
fn setting_copies_deeply_even_from_the_value_that_it_replaces() {
    let game = Game::open();
    let entity = result(|entity| mq_create(game.world, mq_entity::default(), c"holder".into(), entity));
    for ty in [game.bag, game.vault] {
        let title = CString::new("mine").unwrap();
        let mut items = vec![Item { label: title.as_ptr(), owner: entity, weight: 1 }; 3];
        let bag = Bag { title: title.as_ptr(), items: list_of(&mut items), mood: CALM, handle: 42, ..Bag::default() };
        // SAFETY: the text and the list are alive.
        ok(unsafe { game.set(entity, ty, &bag) });
        drop((title, items));

        let mut stored: Bag = game.get(entity, ty);
        stored.items.count = 1;
        // SAFETY: the pointers are those of the live value.
        ok(unsafe { game.set(entity, ty, &stored) });
        assert_eq!(game.texts(entity, ty), ["mine", "", "", "", "mine"]);
        assert_eq!(game.get::<Bag>(entity, ty).handle, 42);

        let calm = Bag { mood: CALM, ..Bag::default() };
        let no_items = mq_list { items: ptr::null_mut(), count: 2 };
        for wrong in [Bag { mood: 5, ..calm }, Bag { title: c"\xff".as_ptr(), ..calm }, Bag { items: no_items, ..calm }]
        {
            // SAFETY: each pointer is null or valid.
            assert_eq!(unsafe { game.set(entity, ty, &wrong) }, MQ_INVALID);
        }
        assert_eq!(game.texts(entity, ty)[0], "mine");
        ok(mq_remove(game.world, entity, ty));
        assert_eq!(mq_has(game.world, entity, ty), MQ_ABSENT);
    }
}

#[test]
fn a_reload_replaces_fields_and_keeps_the_hosts_own_members_and_memory() {
    let game = Game::open();
    game.write_scene(full_bag());
    let root = game.spawn();
    let bag = result(|bag| mq_get_mut(game.world, root, game.bag, size_of::<Bag>(), bag)).cast::<Bag>();
    let own = CString::new("the host's").unwrap();
    // SAFETY: the pointer is fresh, and the text outlives the reload, which copies it.
    unsafe {
        (*bag).handle = 99;
        (*bag).best.label = own.as_ptr();
    }
    game.write_scene(json!({ "best": { "label": "sword" }, "tags": ["new", "longer", "list"] }));
    ok(mq_reload(game.world));
    drop(own);

    assert_eq!(game.texts(root, game.bag), ["untitled", "the host's", "", "", "new", "longer", "list"]);
    assert_eq!(game.get::<Bag>(root, game.bag).handle, 99);

    game.write_scene(json!({ "title": "cut\0short" }));
    assert_eq!(mq_reload(game.world), MQ_FAILED);
    assert_eq!(game.texts(root, game.bag)[0], "untitled");
}

#[test]
fn a_save_brings_back_every_kind_of_field() {
    let game = Game::open();
    game.write_scene(full_bag());
    let root = result(|root| mq_switch_level(game.world, c"main.scene.json".into(), root));
    ok(mq_set_json(game.world, root, c"Bag.items.1.label".into(), c"\"torch\"".into()));
    ok(mq_set_json(game.world, mq_entity::default(), c"Vault.tags".into(), c"[\"gold\"]".into()));

    let mut size = MaybeUninit::new(0);
    let bytes = result(|bytes| mq_save_game_bytes(game.world, bytes, Some(&mut size)));
    // SAFETY: these are the bytes that the call has handed out, and they are not used afterwards.
    let root = unsafe {
        let root = result(|root| mq_load_game_bytes(game.world, bytes, size.assume_init(), root));
        mq_free(bytes.cast());
        root
    };
    assert_eq!(game.texts(root, game.bag), ["sack", "sword", "left", "", "rope", "torch", "old", ""]);
    assert_eq!(game.texts(root, game.vault), ["untitled", "", "", "", "gold"]);
    assert_eq!(game.get::<Bag>(root, game.bag).best.owner, game.dog_of(root));
}

#[test]
fn a_duplicate_outlives_its_original_and_points_into_itself() {
    let game = Game::open();
    game.write_scene(full_bag());
    let original = game.spawn();
    let copy = result(|copy| mq_duplicate(game.world, original, copy));
    ok(mq_despawn(game.world, original));

    assert_eq!(game.texts(copy, game.bag), FULL_TEXTS);
    assert_eq!(game.get::<Bag>(copy, game.bag).best.owner, game.dog_of(copy));
    assert_eq!(game.get::<Leash>(copy, game.leash).to, game.dog_of(copy));
}

#[test]
fn a_query_steps_over_the_headers_between_structs() {
    let game = Game::open();
    game.write_scene(full_bag());
    for _ in 0..3 {
        game.spawn();
    }
    let terms = [(game.bag, size_of::<Bag>()), (game.leash, size_of::<Leash>())].map(|(r#type, size)| mq_term {
        r#type,
        size,
        is_written: true,
    });
    let mut count = MaybeUninit::new(0);
    // SAFETY: there are two terms, and each run is read within its count and by its stride.
    unsafe {
        let runs = result(|runs| mq_query(game.world, terms.as_ptr(), 2, runs, Some(&mut count)));
        let run = runs.read();
        assert_eq!((count.assume_init(), run.count, run.strides[1]), (1, 3, size_of::<Leash>()));
        for index in 0..run.count {
            let bag = run.columns[0].byte_add(index * run.strides[0]).cast::<Bag>().read();
            assert_eq!((text(bag.title), bag.pockets[1].owner), ("sack".into(), run.entities.add(index).read()));
        }
        mq_free(runs.cast());
    }
}

#[test]
fn a_declaration_that_would_lead_out_of_the_struct_is_refused() {
    let game = Game::open();
    let number = |offset| field::<u64>(c"number", offset, MQ_U64);
    // The size of such an item wraps around when it is multiplied by a list's length.
    let huge_items =
        mq_field { is_list: true, count: (1 << (usize::BITS - 4)) + 1, ..field::<mq_list>(c"a", 0, MQ_U64) };
    let overlapping = mq_field { name: c"other".into(), ..number(4) };
    for fields in [&[number(9)][..], &[number(usize::MAX)], &[number(0), overlapping], &[huge_items]] {
        // SAFETY: there are no defaults.
        let declared = unsafe { declare::<[u64; 2]>(game.world, c"Wrong", MQ_COMPONENT, fields, None) };
        assert_eq!(declared, Err(MQ_WRONG_SIZE));
    }
}

#[test]
fn defaults_may_not_name_an_entity_at_any_depth() {
    let game = Game::open();
    let owner = result(|entity| mq_create(game.world, mq_entity::default(), c"owner".into(), entity));
    let defaults = Item { owner, ..Item::default() };
    let fields = [field::<Item>(c"item", 0, game.item)];
    // SAFETY: the text is null.
    assert_eq!(unsafe { declare(game.world, c"Holder", MQ_COMPONENT, &fields, Some(&defaults)) }, Err(MQ_INVALID));
}

#[test]
fn a_type_of_another_world_or_another_size_is_refused() {
    let [game, other] = [Game::open(), Game::open()];
    let entity = result(|entity| mq_create(game.world, mq_entity::default(), c"holder".into(), entity));
    let bag = Bag { mood: CALM, ..Bag::default() };
    // SAFETY: the pointers are null.
    assert_eq!(unsafe { [other.bag, game.leash].map(|ty| game.set(entity, ty, &bag)) }, [MQ_STALE, MQ_WRONG_SIZE]);
}

#[test]
fn a_list_can_have_a_key_and_a_rotation_can_be_in_degrees() {
    let game = Game::open();
    let fields = [field::<[f32; 4]>(c"turn", 0, MQ_QUAT)];
    // SAFETY: there are no defaults.
    let dial = unsafe { declare::<[f32; 4]>(game.world, c"Dial", MQ_COMPONENT, &fields, None) }.unwrap();
    for no_key in [c"owner", c"lable"] {
        assert_eq!(mq_declare_key(game.world, game.item, no_key.into()), MQ_INVALID);
    }
    ok(mq_declare_key(game.world, game.item, c"label".into()));

    let items = json!({ "$add": [{ "label": "rope" }, { "label": "rope", "weight": 2 }] });
    let components = json!({ "Bag": { "items": items }, "Dial": { "turn": { "degrees": 180 } } });
    let scene =
        json!({ "maquette": 2, "components": components, "entities": { "dog": { "components": { "Dial": {} } } } });
    fs::write(game.folder.path().join("main.scene.json"), scene.to_string()).unwrap();
    let root = game.spawn();
    assert_eq!(game.get::<Bag>(root, game.bag).items.count, 1);
    assert_eq!(game.get::<[f32; 4]>(root, dial), [0.0, 0.0, 1.0, 0.0]);
    assert_eq!(game.get::<[f32; 4]>(game.dog_of(root), dial), [0.0, 0.0, 0.0, 1.0]);
    assert_eq!(mq_declare_key(game.world, game.bag, c"title".into()), MQ_WRONG_TIME);
}
