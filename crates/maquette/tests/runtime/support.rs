//! Small projects in memory, and their worlds as JSON.

use std::collections::BTreeSet;

use bevy_app::App;
use bevy_ecs::prelude::*;
use maquette::{Memory, Snapshot, prelude::*};
use serde_json::{Value, json};

/// A project from an object of files. Scenes get their `.scene.json` and their version, types files their version.
pub fn project(files: Value) -> Memory {
    let memory = Memory::default();
    for (name, content) in files.as_object().unwrap() {
        put(&memory, name, content.clone());
    }
    memory
}

pub fn put(memory: &Memory, name: &str, mut content: Value) {
    if let Some(text) = content.as_str() {
        memory.insert(name, text);
    } else if name == "types" {
        content["maquette_types"] = 1.into();
        memory.insert("game.types.json", content.to_string());
    } else {
        content["maquette"] = 1.into();
        memory.insert(format!("{name}.scene.json"), content.to_string());
    }
}

pub fn app_with(plugin: MaquettePlugin) -> App {
    let mut app = App::new();
    // Without the automatic registration, each test has just the types that it asks for.
    app.insert_resource(AppTypeRegistry::default()).add_plugins(plugin.with_hot_reload(false));
    app
}

pub fn app(files: Value) -> App {
    app_with(MaquettePlugin::from_source(project(files)))
}

pub fn spawn(app: &mut App, scene: &str) -> Entity {
    let prototype = app.world_mut().prepare(format!("{scene}.scene.json")).unwrap();
    app.world_mut().instantiate(Placement::of(prototype).with_resources()).unwrap()
}

/// The live tree as `maquette run --json` gives it.
pub fn dump(world: &World, root: Entity) -> Value {
    let snapshot = Snapshot::of(world, root).unwrap();
    let entities: Vec<_> = snapshot.entities().collect();
    let text = format!(
        r#"{{"entities": {}, "resources": {}}}"#,
        serde_json::to_string(&entities).unwrap(),
        serde_json::to_string(&snapshot.resources()).unwrap()
    );
    plain(serde_json::from_str(&text).unwrap())
}

/// Writes `3.0` as `3` throughout a value, so that values compare as JSON means them.
pub fn plain(value: Value) -> Value {
    match value {
        Value::Number(number) if number.is_f64() => match number.as_f64().unwrap() {
            whole if whole.fract() == 0.0 && whole.abs() < 1e15 => json!(whole as i64),
            other => json!(other),
        },
        Value::Array(items) => items.into_iter().map(plain).collect(),
        Value::Object(members) => members.into_iter().map(|(key, value)| (key, plain(value))).collect(),
        other => other,
    }
}

pub fn codes(report: &Report) -> Vec<&'static str> {
    report
        .diagnostics()
        .iter()
        .map(|diagnostic| diagnostic.code.as_str())
        .collect::<BTreeSet<_>>()
        .into_iter()
        .collect()
}

/// What running the scene `main` gave.
pub struct Run {
    pub report: Report,
    pub dump: Value,
}

impl Run {
    pub fn of(app: &mut App) -> Self {
        match app.world_mut().prepare("main.scene.json") {
            Ok(prototype) => {
                let root = spawn(app, "main");
                Self { report: prototype.report(), dump: dump(app.world(), root) }
            }
            Err(report) => Self { report, dump: json!({ "entities": [] }) },
        }
    }

    pub fn codes(&self) -> Vec<&'static str> {
        codes(&self.report)
    }

    fn entities(&self) -> impl Iterator<Item = &Value> {
        self.dump["entities"].as_array().unwrap().iter()
    }

    pub fn addresses(&self) -> Vec<&str> {
        self.entities().map(|entity| entity["address"].as_str().unwrap()).collect()
    }

    pub fn entity(&self, address: &str) -> &Value {
        self.entities()
            .find(|entity| entity["address"] == address)
            .unwrap_or_else(|| panic!("no `{address}`\n{}", self.report))
    }

    pub fn component(&self, address: &str, name: &str) -> Value {
        self.entity(address)["components"][name].clone()
    }
}

pub fn run(files: Value) -> Run {
    Run::of(&mut app(files))
}

pub fn entity_count(world: &World) -> u32 {
    world.entities().count_spawned()
}

/// Runs frames until a request has finished.
pub fn finish(app: &mut App, ticket: &Ticket) -> Finished {
    crate::assets::update_until(app, |_| ticket.finished().is_some());
    ticket.finished().unwrap()
}

pub fn carry_out(app: &mut App, request: Request) -> Finished {
    let ticket = app.world_mut().request(request);
    finish(app, &ticket)
}

pub fn enter(app: &mut App, scene: &str) -> Entity {
    app.world_mut().replace_level(format!("{scene}.scene.json")).unwrap().root.unwrap()
}

/// The entities with a name.
pub fn all_named(world: &mut World, name: &str) -> Vec<Entity> {
    world.query::<(Entity, &Name)>().iter(world).filter(|(_, own)| own.as_str() == name).map(|(it, _)| it).collect()
}

/// The one entity with a name.
#[track_caller]
pub fn named(world: &mut World, name: &str) -> Entity {
    let all = all_named(world, name);
    assert_eq!(all.len(), 1, "entities called `{name}`");
    all[0]
}

pub fn text_of(files: &Memory, scene: &str) -> String {
    String::from_utf8(maquette::Source::read(files, &format!("{scene}.scene.json")).unwrap().to_vec()).unwrap()
}

/// The names of the entities that have been readied, in order.
#[derive(Resource, Default)]
pub struct Readied(pub Vec<String>);

pub fn note_readied(app: &mut App) {
    app.init_resource::<Readied>().add_observer(|ready: On<Ready>, names: Query<&Name>, mut all: ResMut<Readied>| {
        all.0.push(names.get(ready.entity).map(Name::to_string).unwrap_or_default());
    });
}

pub fn take_readied(app: &mut App) -> Vec<String> {
    std::mem::take(&mut app.world_mut().resource_mut::<Readied>().0)
}
