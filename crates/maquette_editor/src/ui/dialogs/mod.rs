//! The questions that the editor asks.

mod instances;

use std::path::PathBuf;

use egui::{Align, Button, Context, Key, Layout, Modal, ScrollArea, TextEdit, Ui};
use maquette::Report;
use maquette_core::{Library, Project, SCENE_EXTENSION};
use maquette_tools::{
    Operation, PackOptions, Side,
    ship::{ExportOptions, Packed, Target, export},
};

use crate::{
    background::Background,
    context::EditorContext,
    session::{Dialog, FileOperation, Naming},
    theme, widgets,
};

pub(super) fn show(context: &Context, cx: &mut EditorContext) {
    let Some(mut dialog) = cx.session.dialogs.pop() else { return };
    let place = cx.session.dialogs.len();
    let frame = theme::panel().inner_margin(18).corner_radius(8).stroke(egui::Stroke::new(1.0, theme::HOVERED));
    let modal = Modal::new("dialog".into()).frame(frame).show(context, |ui| {
        ui.set_width(440.0);
        ui.spacing_mut().item_spacing.y = 10.0;
        content(ui, cx, &mut dialog)
    });
    // A click beside these must not close them, since that would lose work for good.
    let must_be_answered = matches!(dialog, Dialog::Recover | Dialog::Export { work: Some(_), .. });
    if !modal.inner && (must_be_answered || !modal.should_close()) {
        cx.session.dialogs.insert(place.min(cx.session.dialogs.len()), dialog);
    }
}

/// Shows a button for each answer, and gives the index of the one that was clicked. The first is the usual one.
fn answers<const N: usize>(ui: &mut Ui, names: [&str; N]) -> Option<usize> {
    let row = |ui: &mut Ui| {
        let mut clicked = None;
        for (index, name) in names.into_iter().enumerate() {
            let fill = if index == 0 { theme::SELECTED } else { theme::RAISED };
            let button = Button::new(name).min_size(egui::vec2(84.0, 26.0)).fill(fill);
            if widgets::named(ui.add(button), &format!("Answer {name}")).clicked() {
                clicked = Some(index);
            }
        }
        clicked
    };
    ui.horizontal(|ui| ui.with_layout(Layout::right_to_left(Align::Center), row).inner).inner
}

/// Shows why the last answer was refused, if it was.
fn show_failure(ui: &mut Ui, cx: &EditorContext) {
    if cx.session.notice.is_failure {
        ui.colored_label(theme::ERROR, &cx.session.notice.text);
    }
}

/// Shows a dialog's content. Gives whether the dialog is done.
fn content(ui: &mut Ui, cx: &mut EditorContext, dialog: &mut Dialog) -> bool {
    match dialog {
        Dialog::Name(naming, text) => name(ui, cx, naming, text),
        Dialog::Expose { entity, part, name } => instances::expose(ui, cx, entity, part, name),
        Dialog::Swap(entity) => instances::swap(ui, cx, entity),
        Dialog::Export { out, target, work } => exporting(ui, cx, out, target, work),
        Dialog::Unsaved(tab) => {
            ui.heading("Save your changes?");
            let scenes = tab.clone().map_or_else(|| cx.session.unsaved.clone(), |scene| vec![scene]);
            for scene in scenes.iter() {
                ui.weak(scene.as_str());
            }
            let answer = answers(ui, ["Save", "Discard", "Cancel"]);
            match (answer, tab) {
                (Some(0), _) if !cx.session.save() => {}
                (Some(0 | 1), None) => cx.quit(),
                (Some(0), Some(scene)) => cx.session.close_tab(scene),
                (Some(1), Some(scene)) => {
                    cx.session.resolve_conflict(scene, Side::Theirs);
                    cx.session.close_tab(scene);
                }
                _ => {}
            }
            answer.is_some()
        }
        Dialog::Conflict(scene, report) => {
            ui.heading(format!("{} has changed on disk", scene.stem()));
            ui.label("The file cannot be merged with your unsaved changes. Whichever you choose, a copy of the other is kept.");
            for problem in report.diagnostics().iter().take(5) {
                ui.colored_label(theme::OVERRIDE, &problem.message);
            }
            let answer = answers(ui, ["Keep mine", "Take the file's", "Later"]);
            match answer {
                Some(0) => cx.session.resolve_conflict(scene, Side::Ours),
                Some(1) => cx.session.resolve_conflict(scene, Side::Theirs),
                _ => {}
            }
            answer.is_some()
        }
        Dialog::Recover => {
            ui.heading("Recover unsaved work?");
            ui.label("The editor ended before your last changes were saved.");
            match answers(ui, ["Recover", "Discard"]) {
                Some(0) => cx.session.recover(),
                Some(_) => cx.session.forget_unsaved_work(),
                None => return false,
            }
            true
        }
        Dialog::Users(asset, users) => {
            ui.heading(format!("Who uses {}", asset.stem()));
            if users.is_empty() {
                ui.weak("No file does. Code may still load it.");
            }
            let mut chosen = None;
            ScrollArea::vertical().max_height(300.0).show(ui, |ui| {
                for user in users.iter() {
                    if ui.link(user.as_str()).clicked() {
                        chosen = Some(user.clone());
                    }
                }
            });
            let is_closed = answers(ui, ["Close"]).is_some();
            let Some(user) = chosen else { return is_closed };
            cx.session.open_tab(user);
            true
        }
    }
}

fn name(ui: &mut Ui, cx: &mut EditorContext, naming: &Naming, text: &mut String) -> bool {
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
        widgets::focus_and_select(&field, text);
    }
    show_failure(ui, cx);
    match answers(ui, [verb, "Cancel"]).or(is_entered.then_some(0)) {
        Some(0) => {
            cx.session.notice = Default::default();
            use_name(cx, naming, text.trim())
        }
        answer => answer.is_some(),
    }
}

/// Does what a path was asked for. Gives whether that has worked.
fn use_name(cx: &mut EditorContext, naming: &Naming, text: &str) -> bool {
    let ending_in = |ending: &str| format!("{}{ending}", text.strip_suffix(ending).unwrap_or(text));
    let session = &mut *cx.session;
    let to = ending_in(SCENE_EXTENSION);
    let made = match naming {
        Naming::Move(asset) => return session.change_files(FileOperation::Move(asset.to_string(), text.into())),
        Naming::Copy(asset) => return session.change_files(FileOperation::Copy(asset.to_string(), text.into())),
        Naming::Extract(asset) => {
            return session.change_files(FileOperation::Extract(asset.to_string(), ending_in(".png")));
        }
        Naming::Prefab(entity) | Naming::Variant(_, Some(entity)) => {
            session.apply([Operation::Extract { entity: entity.clone(), to }]).map(|_| None)
        }
        Naming::NewScene => session.change(|editor| editor.new_scene(&to).map(Some)),
        Naming::Variant(base, None) => session.change(|editor| {
            editor.apply(base, Operation::Variant { to: to.clone() })?;
            editor.library().find(&to).map(Some)
        }),
    };
    let Some(new_scene) = made else { return false };
    session.list_now();
    if let Some(scene) = new_scene {
        session.open_tab(scene);
    }
    true
}

fn exporting(
    ui: &mut Ui,
    cx: &mut EditorContext,
    out: &mut String,
    target: &mut Target,
    work: &mut Option<Background<Result<Packed, Report>>>,
) -> bool {
    ui.heading("Export");
    if let Some(outcome) = Background::take(work) {
        let Some(packed) = cx.session.ok_or_show(outcome) else { return false };
        cx.session.show_notice(format!("Exported {} assets to {out}.", packed.assets));
        return true;
    }
    if work.is_some() {
        ui.horizontal(|ui| {
            ui.spinner();
            ui.label("Building and packing. A game's first build takes minutes.");
        });
        return false;
    }
    ui.horizontal(|ui| {
        ui.radio_value(target, Target::Native, "For this system");
        ui.radio_value(target, Target::Web, "For the web");
    });
    widgets::named(ui.add(TextEdit::singleline(out).desired_width(f32::INFINITY).margin(6)), "Folder");
    show_failure(ui, cx);
    let answer = answers(ui, ["Save and export", "Cancel"]);
    if answer == Some(0) && cx.session.save() {
        let folder = cx.session.folder.clone();
        let out = PathBuf::from(&*out);
        let target = *target;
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
