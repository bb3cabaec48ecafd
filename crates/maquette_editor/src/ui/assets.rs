//! The project's files, folder by folder.

use std::sync::Arc;

use egui::{
    Align, Align2, Color32, FontId, Layout, Rect, Response, ScrollArea, Sense, Ui, pos2, text::LayoutJob, vec2,
};
use egui_phosphor::regular as icon;
use maquette::Reference;
use maquette_core::AssetKind;
use maquette_tools::Uses;

use super::thumbnails::Thumbnails;
use crate::{
    context::EditorContext,
    session::{Dialog, FileOperation, Listing, Naming},
    theme, widgets,
};

const TILE: egui::Vec2 = vec2(96.0, 98.0);

#[derive(Clone, Default, PartialEq)]
struct Place {
    /// A folder with its `/`, a model with a `#`, or nothing for the asset root.
    path: String,
    search: String,
    is_trash: bool,
}

#[derive(Default)]
pub(super) struct Assets {
    place: Place,
    /// What is shown, and what that was worked out from.
    shown: (Vec<Reference>, Place, Arc<Listing>),
    selected: Option<Reference>,
    thumbnails: Thumbnails,
}

/// What a tile is called: the last step of its path.
fn name_of(asset: &Reference) -> &str {
    let last = asset.part().unwrap_or(asset.as_str()).trim_end_matches('/').rsplit('/').next().unwrap_or_default();
    if asset.is_scene_file() { asset.stem() } else { last }
}

impl Place {
    fn contents(&self, listing: &Listing) -> Vec<Reference> {
        let wanted = self.search.trim().to_lowercase();

        let is_here = |asset: &&Reference| match asset.as_str().strip_prefix(&self.path) {
            _ if self.is_trash || !wanted.is_empty() => {
                asset.part().is_none() && widgets::matches(asset.as_str(), &wanted)
            }
            Some(_) if self.path.ends_with('#') => true,
            Some(rest) => asset.part().is_none() && !rest.is_empty() && !rest.trim_end_matches('/').contains('/'),
            None => false,
        };
        let files = if self.is_trash { &listing.trash } else { &listing.assets }
            .iter()
            .map(|it| &it.path)
            .filter(is_here)
            .cloned();
        let mut all: Vec<Reference> = files.collect();
        if self.path.is_empty() && wanted.is_empty() && !self.is_trash {
            let realms = listing.assets.iter().filter_map(|asset| asset.path.realm());
            all.extend(realms.map(|realm| Reference::from_canonical(&format!("//{realm}/"))));
        }
        all.sort_by_cached_key(|asset| (!asset.is_folder(), asset.as_str().to_lowercase()));
        all.dedup();
        all
    }
}

impl Assets {
    pub fn tools(&mut self, ui: &mut Ui, cx: &mut EditorContext) {
        let path = self.place.path.clone();
        let ends = path
            .match_indices(['/', '#'])
            .map(|(at, _)| at + 1)
            .filter(|&end| !path[..end].chars().all(|it| it == '/'));
        for end in [0].into_iter().chain(ends) {
            let last_step = path[..end].trim_end_matches(['/', '#']).rsplit('/').next().unwrap_or_default();
            let step = if end == 0 { "Project" } else { last_step };
            let crumb = widgets::named(
                ui.selectable_label(false, format!("{step}  {}", icon::CARET_RIGHT)),
                &format!("Go to {step}"),
            );
            take_drop(cx, &crumb, if end == 0 { "/" } else { &path[..end] });
            if crumb.clicked() {
                self.place = Place { path: path[..end].into(), ..Place::default() };
            }
        }
        ui.with_layout(Layout::right_to_left(Align::Center), |ui| {
            self.place.is_trash ^= widgets::icon_button(ui, icon::TRASH, "Trash", self.place.is_trash).clicked();
            ui.allocate_ui(vec2(190.0, theme::ROW), |ui| widgets::search(ui, &mut self.place.search, "Search assets"));
            let count = cx.session.disk.listing.descriptors;
            if count > 0
                && widgets::button(ui, icon::IDENTIFICATION_CARD, &format!("Adopt the IDs of {count} descriptors"))
            {
                cx.session.adopt();
            }
        });
    }

    pub fn show(&mut self, ui: &mut Ui, cx: &mut EditorContext) {
        let listing = &cx.session.disk.listing;
        if self.shown.1 != self.place || !Arc::ptr_eq(&self.shown.2, listing) {
            self.shown = (self.place.contents(listing), self.place.clone(), listing.clone());
        }
        let across = ((ui.available_width() / (TILE.x + ui.spacing().item_spacing.x)) as usize).max(1);
        ScrollArea::vertical().auto_shrink(false).show_rows(
            ui,
            TILE.y,
            self.shown.0.len().div_ceil(across),
            |ui, rows| {
                if self.shown.0.is_empty() {
                    ui.weak(if self.place.is_trash { "The trash is empty." } else { "Nothing is here." });
                }
                for row in rows {
                    let assets: Vec<Reference> = self.shown.0.iter().skip(row * across).take(across).cloned().collect();
                    ui.horizontal(|ui| {
                        for asset in &assets {
                            self.tile(ui, cx, asset);
                        }
                    });
                }
            },
        );
    }

    fn tile(&mut self, ui: &mut Ui, cx: &mut EditorContext, asset: &Reference) {
        let (_, rect) = ui.allocate_space(TILE);
        let response = ui.interact(rect, egui::Id::new(("asset", asset.as_str())), Sense::click_and_drag());
        let response = widgets::named(response, &format!("Asset {}", name_of(asset))).on_hover_text(asset.as_str());
        let painter = ui.painter_at(rect);
        let is_selected = self.selected.as_ref() == Some(asset);
        if is_selected || response.contains_pointer() {
            painter.rect_filled(rect, 6, if is_selected { theme::SELECTED } else { theme::RAISED });
        }
        let picture = Rect::from_center_size(rect.center_top() + vec2(0.0, 35.0), vec2(60.0, 60.0));
        let colour = if asset.is_scene_only() { theme::INSTANCE } else { theme::FAINT };
        match self.thumbnails.get(ui.ctx(), cx.session, asset) {
            Some((texture, size)) if !self.place.is_trash => {
                let fitted = Rect::from_center_size(picture.center(), size * (picture.width() / size.max_elem()));
                painter.image(texture, fitted, Rect::from_min_max(pos2(0.0, 0.0), pos2(1.0, 1.0)), Color32::WHITE);
                painter.text(
                    picture.right_bottom() + vec2(12.0, 0.0),
                    Align2::RIGHT_BOTTOM,
                    widgets::icon_of(asset),
                    FontId::proportional(14.0),
                    colour,
                );
            }
            _ => {
                painter.text(
                    picture.center(),
                    Align2::CENTER_CENTER,
                    widgets::icon_of(asset),
                    FontId::proportional(42.0),
                    colour,
                );
            }
        }
        let mut label = LayoutJob::simple(name_of(asset).into(), FontId::proportional(12.0), theme::TEXT, TILE.x - 6.0);
        label.halign = Align::Center;
        label.wrap.max_rows = 2;
        painter.galley(pos2(rect.center().x, picture.bottom() + 3.0), painter.layout_job(label), theme::TEXT);
        if response.clicked() || response.secondary_clicked() {
            self.selected = Some(asset.clone());
        }
        response.context_menu(|ui| self.menu(ui, cx, asset));
        if self.place.is_trash {
            return;
        }
        response.dnd_set_drag_payload(asset.clone());
        take_drop(cx, &response, asset.as_str());
        if response.double_clicked() {
            self.open(cx, asset);
        }
    }

    fn open(&mut self, cx: &mut EditorContext, asset: &Reference) {
        match asset.kind() {
            _ if asset.is_folder() => self.place = Place { path: asset.to_string(), ..Place::default() },
            _ if asset.part().is_some() => {}
            Some(AssetKind::Model) => self.place = Place { path: format!("{asset}#"), ..Place::default() },
            _ if asset.is_scene_file() => cx.session.open_tab(asset.clone()),
            _ => {}
        }
    }

    fn menu(&mut self, ui: &mut Ui, cx: &mut EditorContext, asset: &Reference) {
        use AssetKind::{Image, Material, Model};
        if self.place.is_trash {
            if widgets::button(ui, icon::ARROW_COUNTER_CLOCKWISE, "Restore") {
                cx.session.change_files(FileOperation::Restore(asset.to_string()));
            }
            return;
        }
        let kind = asset.kind();
        let is_file = asset.part().is_none();
        let mut asked = None;
        if (asset.is_folder() || asset.is_scene_file() || (is_file && kind == Some(Model)))
            && widgets::button(ui, icon::FOLDER_OPEN, "Open")
        {
            self.open(cx, asset);
        }
        if kind.is_some_and(|kind| kind.can_be_instanced() || kind == Image)
            && cx.preview.root().is_some()
            && widgets::button(ui, icon::PLUS, "Place in the scene")
        {
            cx.place(asset, None, None);
        }
        if asset.is_scene_file() && widgets::button(ui, icon::GIT_BRANCH, "Make variant…") {
            asked = Some(Dialog::variant(asset.clone(), None));
        }
        if !is_file && matches!(kind, Some(Image | Material)) && widgets::button(ui, icon::IMAGE, "Extract as PNG…") {
            asked = Some(Dialog::Name(Naming::Extract(asset.clone()), format!("{}.png", name_of(asset))));
        }
        if !asset.is_folder() && widgets::button(ui, icon::SHARE_NETWORK, "Who uses this") {
            asked = Some(Dialog::Users(asset.clone(), Uses::of(cx.session.editor.library()).users(asset).into()));
        }
        if is_file {
            ui.separator();
            let path = asset.as_str().trim_end_matches('/');
            if widgets::button(ui, icon::PENCIL_SIMPLE, "Move or rename…") {
                asked = Some(Dialog::Name(Naming::Move(asset.clone()), path.into()));
            }
            if widgets::button(ui, icon::COPY, "Copy to…") {
                let stem_end =
                    path.rfind('/').map_or(0, |slash| slash + 1) + name_of(asset).split('.').next().map_or(0, str::len);
                asked = Some(Dialog::Name(
                    Naming::Copy(asset.clone()),
                    format!("{}_copy{}", &path[..stem_end], &path[stem_end..]),
                ));
            }
            if widgets::button(ui, icon::TRASH, "Move to the trash") {
                cx.session.change_files(FileOperation::Trash(asset.to_string()));
            }
        }
        if let Some(dialog) = asked {
            cx.session.dialogs.push(dialog);
        }
    }
}

/// Moves an asset that is dropped on a folder.
fn take_drop(cx: &mut EditorContext, response: &Response, folder: &str) {
    let is_wanted = folder.ends_with('/')
        && response.dnd_hover_payload::<Reference>().is_some_and(|asset| asset.as_str() != folder);
    if is_wanted && let Some(asset) = response.dnd_release_payload::<Reference>() {
        cx.session.change_files(FileOperation::Move(asset.to_string(), folder.into()));
    }
}
