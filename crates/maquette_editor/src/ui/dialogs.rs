//! The questions that the editor asks.

use std::path::{Path, PathBuf};

use egui::{
    Align, Button, Context, Key, Layout, Modal, Response, ScrollArea, TextEdit, Ui,
    text::{CCursor, CCursorRange},
};
use maquette::{Reference, Report};
use maquette_core::{Library, Project, SCENE_EXTENSION};
use maquette_tools::{
    Operation, PackOptions, Side,
    ship::{ExportOptions, Packed, Target, export},
};

use super::{theme, widgets};
use crate::{
    background::Background,
    cx::Cx,
    session::{Dialog, FileOperation, Naming},
};

impl Dialog {
    pub fn variant(base: Reference, instance: Option<String>) -> Self {
        let name = format!("{}_variant", base.as_str().split(SCENE_EXTENSION).next().unwrap_or_default());
        Self::Name(Naming::Variant(base, instance), name)
    }

    pub fn export(project: &Path) -> Self {
        let project = project.canonicalize().unwrap_or(project.into());
        Self::Export { out: format!("{}-export", project.display()), target: Target::Native, work: None }
    }
}

pub(super) fn focus_and_select(field: &Response, text: &str) {
    field.request_focus();
    let mut state = TextEdit::load_state(&field.ctx, field.id).unwrap_or_default();
    state.cursor.set_char_range(Some(CCursorRange::two(CCursor::new(0), CCursor::new(text.chars().count()))));
    state.store(&field.ctx, field.id);
}

pub(super) fn show(context: &Context, cx: &mut Cx) {
    let (Some(mut dialog), place) = (cx.session.dialogs.pop(), cx.session.dialogs.len()) else { return };
    let frame = theme::panel().inner_margin(18).corner_radius(8).stroke(egui::Stroke::new(1.0, theme::HOVERED));
    let modal = Modal::new("dialog".into()).frame(frame).show(context, |ui| {
        ui.set_width(440.0);
        ui.spacing_mut().item_spacing.y = 10.0;
        content(ui, cx, &mut dialog)
    });
    // Work that is lost by accident is lost for good.
    let must_be_answered = matches!(dialog, Dialog::Recover | Dialog::Export { work: Some(_), .. });
    if !modal.inner && (must_be_answered || !modal.should_close()) {
        cx.session.dialogs.insert(place.min(cx.session.dialogs.len()), dialog);
    }
}

/// The first answer is the usual one.
fn answers<const N: usize>(ui: &mut Ui, names: [&str; N]) -> Option<usize> {
    let row = |ui: &mut Ui| {
        let button = |at| {
            Button::new(names[at]).min_size(egui::vec2(84.0, 26.0)).fill(if at == 0 {
                theme::SELECTED
            } else {
                theme::RAISED
            })
        };
        let clicked: Vec<bool> =
            (0..N).map(|at| widgets::named(ui.add(button(at)), &format!("Answer {}", names[at])).clicked()).collect();
        clicked.iter().position(|is_clicked| *is_clicked)
    };
    ui.horizontal(|ui| ui.with_layout(Layout::right_to_left(Align::Center), row).inner).inner
}

/// Gives whether it is done.
fn content(ui: &mut Ui, cx: &mut Cx, dialog: &mut Dialog) -> bool {
    match dialog {
        Dialog::Name(naming, text) => name(ui, cx, naming, text),
        Dialog::Export { out, target, work } => exporting(ui, cx, out, target, work),
        Dialog::Unsaved(tab) => {
            ui.heading("Save your changes?");
            let scenes = tab.clone().map_or_else(|| cx.session.unsaved.clone(), |scene| vec![scene]);
            scenes.iter().for_each(|scene| _ = ui.weak(scene.as_str()));
            let answer = answers(ui, ["Save", "Discard", "Cancel"]);
            match (answer, tab) {
                (Some(0), _) if !cx.session.save() => {}
                (Some(0 | 1), None) => cx.quit(),
                (Some(0), Some(scene)) => cx.session.close_tab(scene),
                (Some(1), Some(scene)) => {
                    cx.session.settle(scene, Side::Theirs);
                    cx.session.close_tab(scene);
                }
                _ => {}
            }
            answer.is_some()
        }
        Dialog::Conflict(scene, report) => {
            ui.heading(format!("{} has changed on disk", scene.stem()));
            ui.label("The file cannot be merged with your unsaved changes. Whichever you choose, a copy of the other is kept.");
            report
                .diagnostics()
                .iter()
                .take(5)
                .for_each(|problem| _ = ui.colored_label(theme::OVERRIDE, &problem.message));
            let answer = answers(ui, ["Keep mine", "Take the file's", "Later"]);
            answer
                .and_then(|at| [Side::Ours, Side::Theirs].get(at))
                .into_iter()
                .for_each(|winner| cx.session.settle(scene, *winner));
            answer.is_some()
        }
        Dialog::Recover => {
            ui.heading("Recover unsaved work?");
            ui.label("The editor ended before your last changes were saved.");
            answers(ui, ["Recover", "Discard"])
                .map(|at| if at == 0 { cx.session.recover() } else { cx.session.forget_unsaved_work() })
                .is_some()
        }
        Dialog::Users(asset, users) => {
            ui.heading(format!("Who uses {}", asset.stem()));
            if users.is_empty() {
                ui.weak("No file does. Code may still load it.");
            }
            let list = |ui: &mut Ui| users.iter().filter(|user| ui.link(user.as_str()).clicked()).last().cloned();
            let chosen = ScrollArea::vertical().max_height(300.0).show(ui, list).inner;
            answers(ui, ["Close"]).is_some() || chosen.map(|user| cx.session.open_tab(user)).is_some()
        }
    }
}

fn name(ui: &mut Ui, cx: &mut Cx, naming: &Naming, text: &mut String) -> bool {
    let (title, verb) = match naming {
        Naming::NewScene => ("New scene", "Create"),
        Naming::Prefab(_) => ("Make a prefab", "Create"),
        Naming::Variant(..) => ("Make a variant", "Create"),
        Naming::Move(_) => ("Move or rename", "Move"),
        Naming::Copy(_) => ("Copy", "Copy"),
        Naming::Extract(_) => ("Extract as PNG", "Extract"),
    };
    ui.heading(title);
    ui.weak("A path from the asset root. New folders are made for it.");
    let field = widgets::named(ui.add(TextEdit::singleline(text).desired_width(f32::INFINITY).margin(6)), "Path");
    let is_entered = field.lost_focus() && ui.input(|input| input.key_pressed(Key::Enter));
    if ui.memory(|memory| memory.focused().is_none()) {
        focus_and_select(&field, text);
    }
    if cx.session.notice.1 {
        ui.colored_label(theme::ERROR, &cx.session.notice.0);
    }
    match answers(ui, [verb, "Cancel"]).or(is_entered.then_some(0)) {
        Some(0) => {
            cx.session.notice = Default::default();
            use_name(cx, naming, text.trim())
        }
        answer => answer.is_some(),
    }
}

/// Gives whether that has worked.
fn use_name(cx: &mut Cx, naming: &Naming, text: &str) -> bool {
    let ending_in = |ending: &str| format!("{}{ending}", text.strip_suffix(ending).unwrap_or(text));
    let (session, to) = (&mut *cx.session, ending_in(SCENE_EXTENSION));
    let made = match naming {
        Naming::Move(asset) => return session.operate(FileOperation::Move(asset.to_string(), text.into())),
        Naming::Copy(asset) => return session.operate(FileOperation::Copy(asset.to_string(), text.into())),
        Naming::Extract(asset) => return session.operate(FileOperation::Extract(asset.to_string(), ending_in(".png"))),
        Naming::Prefab(entity) | Naming::Variant(_, Some(entity)) => {
            session.apply([Operation::Extract { entity: entity.clone(), to }]).map(|_| None)
        }
        Naming::NewScene => session.change(|editor| editor.new_scene(&to).map(Some)),
        Naming::Variant(base, None) => session.change(|editor| {
            editor.apply(base, Operation::Variant { to: to.clone() })?;
            editor.library().find(&to).map(Some)
        }),
    };
    if made.is_some() {
        session.list_now();
    }
    made.map(|scene| scene.into_iter().for_each(|scene| session.open_tab(scene))).is_some()
}

fn exporting(
    ui: &mut Ui,
    cx: &mut Cx,
    out: &mut String,
    target: &mut Target,
    work: &mut Option<Background<Result<Packed, Report>>>,
) -> bool {
    ui.heading("Export");
    if let Some(outcome) = Background::take(work) {
        return cx
            .session
            .tell(outcome)
            .map(|packed| cx.session.say(format!("Exported {} assets to {out}.", packed.assets)))
            .is_some();
    }
    if work.is_some() {
        ui.horizontal(|ui| (ui.spinner(), ui.label("Building and packing. A game's first build takes minutes.")));
        return false;
    }
    ui.horizontal(|ui| {
        (ui.radio_value(target, Target::Native, "For this system"), ui.radio_value(target, Target::Web, "For the web"))
    });
    widgets::named(ui.add(TextEdit::singleline(out).desired_width(f32::INFINITY).margin(6)), "Folder");
    if cx.session.notice.1 {
        ui.colored_label(theme::ERROR, &cx.session.notice.0);
    }
    let answer = answers(ui, ["Save and export", "Cancel"]);
    if answer == Some(0) && cx.session.save() {
        let (folder, out, target) = (cx.session.folder.clone(), PathBuf::from(&*out), *target);
        let default_scene =
            cx.session.project.manifest().default_scene.clone().or(cx.session.scene().map(|scene| scene.to_string()));
        *work = Some(Background::start(move || {
            let options = ExportOptions {
                target,
                program: None,
                zips: false,
                pack: PackOptions { default_scene, ..PackOptions::default() },
            };
            export(&Library::open(Project::open(folder)?)?, &out, &options)
        }));
    }
    answer == Some(1)
}
