//! An editor with no window, and a project for it.

use std::{
    fs,
    path::Path,
    time::{Duration, Instant},
};

use bevy::{
    extract::sync_world::SyncWorldPlugin,
    log::LogPlugin,
    prelude::*,
    render::{RenderApp, RenderPlugin, settings::WgpuSettings},
    time::TimeUpdateStrategy,
    winit::WinitPlugin,
};
use egui::{Event, Key, Modifiers, PointerButton, Pos2};
use egui_kittest::{
    Harness,
    kittest::{NodeT, Queryable},
};
use maquette::prelude::*;
use maquette_editor::EditorPlugin;
use maquette_view::ViewPlugin;
use serde_json::Value;
use tempfile::TempDir;

use crate::window::RealWindow;

pub const LEVEL: &str = r##"{
  "maquette": 1,
  // The ground comes first.
  "entities": {
    "ground": { "components": { "Shape": { "Plane": [20, 20] }, "Material": { "base_color": "#406040" } } },
    "guard": { "instance": "soldier.scene.json", "patch": { "Transform": { "translation": [-4, 0, 0] } } },
    "post": { "components": { "Transform": { "translation": [4, 0, 0] }, "Health": {} } }
  }
}
"##;

pub const GUN: &str = r#"{
  "maquette": 1,
  "components": { "Transform": { "translation": [0, 2, 0] }, "Shape": { "Sphere": 0.5 }, "Health": { "max": 3 } }
}
"#;

const SOLDIER: &str = r#"{
  "maquette": 1,
  "components": { "Transform": {}, "Shape": { "Box": [1, 2, 1] } },
  "entities": { "gun": { "instance": "gun.scene.json" } }
}
"#;

const TYPES: &str = r#"{
  "maquette_types": 1,
  "components": {
    "Health": { "struct": { "max": { "type": "f32", "default": 100, "doc": "The most it can have." } } },
    "All": { "struct": {
      "flag": "bool", "count": "u8", "text": "string", "tint": "color", "target": "entity", "picture": { "asset": "image" },
      "mood": { "enum": { "Calm": null, "Angry": { "struct": { "at": "f32" } } } }, "maybe": { "option": "i32" },
      "stops": { "list": "f32" }, "prices": { "map": "u32" }, "pair": { "tuple": ["bool", "string"] }, "extra": "any"
    } }
  },
  "relations": { "Likes": "f32" },
  "resources": { "Weather": { "struct": { "rain": "f32" } } }
}"#;

pub fn project() -> TempDir {
    let folder = TempDir::new().unwrap();
    let manifest = "assets = '.'\ndefault_scene = 'level.scene.json'";
    let files = [
        ("maquette.toml", manifest),
        ("game.types.json", TYPES),
        ("level.scene.json", LEVEL),
        ("soldier.scene.json", SOLDIER),
        ("gun.scene.json", GUN),
    ];
    for (name, text) in files {
        fs::write(folder.path().join(name), text).unwrap();
    }
    folder
}

pub fn read(folder: &Path, scene: &str) -> String {
    fs::read_to_string(folder.join(format!("{scene}.scene.json"))).unwrap()
}

pub fn parsed(folder: &Path, scene: &str) -> Value {
    maquette_core::document::value_of(&read(folder, scene))
}

pub struct TestEditor {
    harness: Harness<'static, App>,
    has_quit: bool,
    /// A real editor that gets each click and key too, at the places where the harness has its widgets.
    pub window: Option<RealWindow>,
}

impl TestEditor {
    pub fn open(folder: impl AsRef<Path>) -> Self {
        Self::in_game(folder, |_| {})
    }

    pub fn in_game(folder: impl AsRef<Path>, game: impl FnOnce(&mut App)) -> Self {
        let plugin = EditorPlugin::open(folder.as_ref()).unwrap();
        let mut app = App::new();
        let no_gpu = RenderPlugin { render_creation: WgpuSettings { backends: None, ..default() }.into(), ..default() };
        let bevy = DefaultPlugins
            .build()
            .disable::<WinitPlugin>()
            .disable::<LogPlugin>()
            .set(no_gpu)
            .set(EditorPlugin::window());
        game(app.add_plugins((plugin.scenes(), bevy, ViewPlugin, SyncWorldPlugin::<RenderApp>::default(), plugin)));
        app.insert_resource(TimeUpdateStrategy::ManualDuration(Duration::from_secs(1) / 64)).finish();
        app.cleanup();
        let draw = |ui: &mut egui::Ui, app: &mut App| {
            let whole = egui::UiBuilder::new().max_rect(ui.ctx().viewport_rect());
            maquette_editor::show(&mut egui::Ui::new(ui.ctx().clone(), "whole".into(), whole), app.world_mut());
        };
        let harness = Harness::builder().with_size([1440.0, 900.0]).with_step_dt(0.1).build_ui_state(draw, app);
        let mut editor = Self { harness, has_quit: false, window: None };
        editor.frames(1);
        editor.until(|editor| editor.world().query::<&maquette::Unready>().iter(editor.world()).next().is_none());
        editor.frames(8);
        editor
    }

    pub fn world(&mut self) -> &mut World {
        self.harness.state_mut().world_mut()
    }

    pub fn frames(&mut self, count: usize) {
        for _ in 0..count {
            self.harness.step();
            self.has_quit |= self.harness.state().should_exit().is_some();
            self.harness.state_mut().update();
        }
    }

    pub fn until(&mut self, mut is_done: impl FnMut(&mut Self) -> bool) {
        let start = Instant::now();
        while !is_done(self) {
            assert!(start.elapsed() < Duration::from_secs(60), "it never happened");
            self.frames(1);
            std::thread::sleep(Duration::from_millis(20));
        }
    }

    pub fn has_quit(&self) -> bool {
        self.has_quit
    }

    pub fn has(&self, label: &str) -> bool {
        self.harness.query_all_by_label(label).next().is_some()
    }

    pub fn has_part(&self, text: &str) -> bool {
        self.harness.query_all_by_label_contains(text).next().is_some()
    }

    /// The place of the widget with this label, or of the one on top if several have it.
    pub fn rect(&self, label: &str) -> egui::Rect {
        let labels =
            || self.harness.query_all_by(|_| true).filter_map(|it| it.accesskit_node().label()).collect::<Vec<_>>();
        self.harness.query_all_by_label(label).last().unwrap_or_else(|| panic!("no `{label}` in {:?}", labels())).rect()
    }

    pub fn live(&mut self, address: &str) -> Option<Entity> {
        let level = self.world().query_filtered::<Entity, With<Level>>().single(self.world()).ok()?;
        self.world().find(level, address)
    }

    pub fn field(&mut self, address: &str, path: &str) -> Value {
        let entity = self.live(address).unwrap();
        self.world().field(entity, path).unwrap()
    }

    pub fn names_below(&mut self, address: &str) -> Vec<String> {
        let entity = self.live(address).unwrap();
        let world = self.world();
        world
            .get::<Children>(entity)
            .into_iter()
            .flatten()
            .map(|&child| world.get::<Name>(child).unwrap().to_string())
            .collect()
    }

    fn send(&mut self, event: Event, modifiers: Modifiers) {
        self.harness.event_modifiers(event, modifiers);
        self.frames(1);
    }

    fn send_to_window(&mut self, command: &[&str]) {
        if let Some(window) = &mut self.window {
            window.send(command);
        }
    }

    fn point(&mut self, at: Pos2) {
        self.send(Event::PointerMoved(at), Modifiers::NONE);
        self.send_to_window(&["mousemove", &at.x.round().to_string(), &at.y.round().to_string()]);
    }

    fn button(&mut self, pos: Pos2, button: PointerButton, pressed: bool, modifiers: Modifiers) {
        self.send(Event::PointerButton { pos, button, pressed, modifiers }, modifiers);
    }

    pub fn click_at(&mut self, at: Pos2, button: PointerButton, modifiers: Modifiers) {
        self.point(at);
        for pressed in [true, false] {
            self.button(at, button, pressed, modifiers);
        }
        self.send_to_window(&["click", if button == PointerButton::Primary { "1" } else { "3" }]);
        self.frames(4);
    }

    pub fn click(&mut self, label: &str) {
        self.click_with(label, Modifiers::NONE);
    }

    pub fn click_with(&mut self, label: &str, modifiers: Modifiers) {
        self.click_at(self.rect(label).center(), PointerButton::Primary, modifiers);
    }

    pub fn double_click(&mut self, label: &str) {
        let pos = self.rect(label).center();
        self.point(pos);
        let press =
            |pressed| Event::PointerButton { pos, button: PointerButton::Primary, pressed, modifiers: Modifiers::NONE };
        self.frames(8);
        self.harness.input_mut().events.extend([true, false, true, false].map(press));
        self.frames(6);
    }

    pub fn menu(&mut self, label: &str, line: &str) {
        self.click_at(self.rect(label).center(), PointerButton::Secondary, Modifiers::NONE);
        self.click(line);
    }

    pub fn hold(&mut self, from: Pos2, to: Pos2) {
        self.point(from);
        self.button(from, PointerButton::Primary, true, Modifiers::NONE);
        self.send_to_window(&["mousedown", "1"]);
        for part in [0.3, 0.6, 1.0] {
            self.point(from.lerp(to, part));
        }
    }

    pub fn let_go(&mut self, at: Pos2) {
        self.button(at, PointerButton::Primary, false, Modifiers::NONE);
        self.send_to_window(&["mouseup", "1"]);
        self.frames(4);
    }

    pub fn drag(&mut self, label: &str, to: Pos2) {
        self.hold(self.rect(label).center(), to);
        self.let_go(to);
    }

    pub fn press(&mut self, modifiers: Modifiers, key: Key) {
        self.harness.key_press_modifiers(modifiers, key);
        let held = [(modifiers.command, "ctrl+"), (modifiers.shift, "shift+")]
            .map(|(is_held, name)| if is_held { name } else { "" });
        let name = if key == Key::Enter {
            "Return".into()
        } else if key.name().len() == 1 {
            key.name().to_lowercase()
        } else {
            key.name().to_owned()
        };
        self.send_to_window(&["key", &(held.concat() + &name)]);
        self.frames(3);
    }

    pub fn control(&mut self, key: Key) {
        self.press(Modifiers::COMMAND, key);
    }

    /// Replaces the text of the field that has the focus.
    pub fn type_in(&mut self, text: &str) {
        self.control(Key::A);
        self.enter(text);
    }

    /// Types over the selected text, and presses Enter.
    pub fn enter(&mut self, text: &str) {
        self.send(Event::Text(text.into()), Modifiers::NONE);
        self.send_to_window(&["type", text]);
        self.press(Modifiers::NONE, Key::Enter);
    }

    pub fn fill(&mut self, label: &str, text: &str) {
        self.click(label);
        self.type_in(text);
    }
}
