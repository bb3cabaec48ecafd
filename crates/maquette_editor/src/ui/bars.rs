//! The menu bar, the tabs and the status bar.

use egui::{Align, Button, Label, Layout, MenuBar, RichText, ScrollArea, Ui};
use egui_phosphor::regular as icon;
use maquette_tools::Operation;
use serde_json::{Value, json};

use crate::{
    actions::{
        Action::{self, *},
        EDITING, INSTANCES, action_button, action_menu,
    },
    context::EditorContext,
    playback::Playback,
    session::Notice,
    theme, widgets,
};

pub(super) fn menu(ui: &mut Ui, cx: &mut EditorContext, actions: &mut Vec<Action>) {
    let middle = ui.max_rect().center().x;
    MenuBar::new().ui(ui, |ui| {
        ui.spacing_mut().button_padding.x = 8.0;
        ui.menu_button("File", |ui| action_menu(ui, cx, &[&[NewScene, Save, CloseTab], &[Export], &[Quit]], actions));
        ui.menu_button("Edit", |ui| action_menu(ui, cx, &[&[Undo, Redo], EDITING, &[SelectAll]], actions));
        ui.add_enabled_ui(cx.preview.root().is_some(), |ui| ui.menu_button("Add", |ui| additions(ui, cx, None)));
        ui.menu_button("Instance", |ui| action_menu(ui, cx, &[INSTANCES, &[DropOrphans]], actions));
        ui.separator();
        for action in [Save, Undo, Redo] {
            action_button(ui, cx, action, false, actions);
        }
        ui.add_space((middle - 75.0 - ui.cursor().left()).max(0.0));
        let playback = *cx.world.resource::<Playback>();
        for (action, is_on) in
            [(Play, playback == Playback::Playing), (Pause, playback == Playback::Paused), (Step, false), (Stop, false)]
        {
            action_button(ui, cx, action, is_on, actions);
        }
        if cx.preview.is_in_game() {
            ui.separator();
            action_menu(ui, cx, &[&[KeepChanges]], actions);
        }
    });
}

/// The kinds of entity that a scene mostly starts from.
pub(super) fn additions(ui: &mut Ui, cx: &mut EditorContext, parent: Option<&str>) {
    let solid = |shape: Value| json!({ "Transform": {}, "Shape": shape });
    let aimed =
        |name: &str, place: Value| json!({ name: {}, "Transform": { "translation": place }, "LookAt": [0, 0, 0] });
    let kinds = [
        (icon::CIRCLE_DASHED, "Entity", json!({ "Transform": {} })),
        (icon::CUBE, "Box", solid(json!({ "Box": [1, 1, 1] }))),
        (icon::SPHERE, "Sphere", solid(json!({ "Sphere": 0.5 }))),
        (icon::SQUARE, "Plane", solid(json!({ "Plane": [10, 10] }))),
        (icon::IMAGE, "Sprite", json!({ "Transform": {}, "Sprite": { "custom_size": [64, 64] } })),
        (icon::VIDEO_CAMERA, "3D camera", aimed("Camera3d", json!([0, 4, 9]))),
        (icon::VIDEO_CAMERA, "2D camera", json!({ "Camera2d": {} })),
        (icon::SUN, "Sun", aimed("DirectionalLight", json!([3, 6, 4]))),
        (icon::LIGHTBULB, "Lamp", json!({ "PointLight": {}, "Transform": { "translation": [0, 3, 0] } })),
    ];
    for (glyph, name, components) in kinds {
        if widgets::button(ui, glyph, name) {
            let name = Some(cx.free_name(name));
            let parent = parent.map(String::from);
            let components = Some(components);
            cx.session.apply_and_select([Operation::Add {
                key: None,
                name,
                parent,
                before: None,
                instance: None,
                components,
            }]);
        }
    }
}

pub(super) fn tabs(ui: &mut Ui, cx: &mut EditorContext) {
    ScrollArea::horizontal().show(ui, |ui| {
        ui.horizontal(|ui| {
            if let Some(back) = cx.session.tab().and_then(|tab| tab.came_from.clone()) {
                let name = format!("Back to {}", back.stem());
                if widgets::icon_button(ui, icon::ARROW_LEFT, &name, false).clicked() {
                    cx.session.open_tab(back);
                }
            }
            for (number, scene) in cx.session.tabs.iter().map(|tab| tab.scene.clone()).enumerate().collect::<Vec<_>>() {
                let is_active = number == cx.session.active;
                let mark = if cx.session.unsaved.contains(&scene) { " •" } else { "" };
                let frame = egui::Frame::new().corner_radius(4).inner_margin(egui::Margin::symmetric(8, 0));
                frame.fill(if is_active { theme::RAISED } else { theme::BAR }).show(ui, |ui| {
                    let text = RichText::new(format!("{}  {}{mark}", icon::PACKAGE, scene.stem()))
                        .color(if is_active { theme::TEXT } else { theme::FAINT });
                    let tab =
                        widgets::named(ui.add(Button::new(text).frame(false)), &format!("Tab {}{mark}", scene.stem()))
                            .on_hover_text(scene.as_str());
                    let cross = widgets::named(
                        ui.add(Button::new(RichText::new(icon::X).small()).frame(false)),
                        &format!("Close {}", scene.stem()),
                    );
                    if cross.clicked() || tab.middle_clicked() {
                        cx.close_tab(scene);
                    } else if tab.clicked() {
                        cx.session.open_tab(scene);
                    }
                });
            }
        });
    });
}

pub(super) fn status(ui: &mut Ui, cx: &EditorContext) {
    ui.horizontal(|ui| {
        ui.with_layout(Layout::right_to_left(Align::Center), |ui| {
            if let Some(count) = cx.preview.scene().map(|scene| scene.entity_count()) {
                ui.weak(format!("{count} {}", if count == 1 { "entity" } else { "entities" }));
            }
            if !cx.session.unsaved.is_empty() {
                let names: Vec<_> = cx.session.unsaved.iter().take(3).map(|scene| scene.stem()).collect();
                ui.colored_label(theme::OVERRIDE, format!("Unsaved: {}", names.join(", ")));
            }
            let Notice { text, is_failure } = &cx.session.notice;
            let notice =
                Label::new(RichText::new(text).color(if *is_failure { theme::ERROR } else { theme::FAINT })).truncate();
            ui.with_layout(Layout::left_to_right(Align::Center), |ui| ui.add(notice));
        });
    });
}
