//! The tree of entities. Only the rows in sight are drawn.

use std::collections::HashSet;

use egui::{Align2, FontId, Key, Rect, Response, ScrollArea, Sense, Stroke, TextEdit, Ui, pos2, vec2};
use egui_phosphor::regular as icon;
use maquette::{Reference, Scene};
use maquette_core::Row;
use maquette_tools::Operation;

use super::bars;
use crate::{
    actions::{Action, EDITING, INSTANCES, action_menu},
    context::EditorContext,
    theme, widgets,
};

const INDENT: f32 = 14.0;

/// The row that is being dragged.
pub(super) struct Dragged {
    pub address: String,
    pub name: String,
}

#[derive(Clone, Copy)]
struct Line {
    row: Row,
    depth: u32,
    /// Whether the entity's children are shown, or `None` if it has none.
    is_open: Option<bool>,
    /// Whether this file defines the entity, and does not inherit it.
    is_own: bool,
}

#[derive(Default)]
pub(crate) struct Hierarchy {
    search: String,
    /// The preview's version that the lines were made from, with its scene.
    shown: Option<(u64, Scene)>,
    lines: Vec<Line>,
    selected: HashSet<Row>,
    /// The session's count of selections and the last selected address, when `selected` was made.
    selection: (u64, Option<String>),
    /// The address of the entity that is being renamed, with the name so far once its field has opened.
    renaming: Option<(String, Option<String>)>,
    is_outdated: bool,
    /// The scroll offset and the height of the list.
    scroll: (f32, f32),
}

#[derive(Clone, Copy, PartialEq)]
enum DropPosition {
    Before,
    Inside,
    After,
}

/// An instance is one row until it is opened.
fn opens_by_itself(scene: &Scene, row: Row) -> bool {
    row == Scene::ROOT || scene.source(row).is_none()
}

impl Hierarchy {
    pub fn rename(&mut self, address: String) {
        self.renaming = Some((address, None));
        self.selection = Default::default();
    }

    /// The addresses of all listed entities but the root.
    pub fn all_shown(&self) -> Vec<String> {
        let Some((_, scene)) = &self.shown else { return Vec::new() };
        self.lines.iter().filter(|line| line.row != Scene::ROOT).map(|line| scene.address(line.row)).collect()
    }

    fn list(&mut self, scene: &Scene, toggled: &HashSet<String>) {
        let wanted = self.search.trim().to_lowercase();
        let mut is_own = vec![false; scene.row_count()];
        for row in scene.own_rows().map(|(_, row)| row).chain([Scene::ROOT]) {
            is_own[row as usize] = true;
        }
        let toggled: HashSet<Row> = toggled.iter().filter_map(|address| scene.find(Scene::ROOT, address)).collect();
        // Rows deeper than this lie below a closed one.
        let mut closed_depth = u32::MAX;
        self.lines.clear();
        for (row, depth) in scene.walk() {
            let is_own = is_own[row as usize];
            if !wanted.is_empty() {
                if widgets::matches(scene.name(row), &wanted) {
                    self.lines.push(Line { row, depth: 0, is_open: None, is_own });
                }
            } else if depth <= closed_depth {
                let has_children = scene.children(row).next().is_some();
                let is_open = has_children.then(|| opens_by_itself(scene, row) != toggled.contains(&row));
                closed_depth = if is_open == Some(false) { depth } else { u32::MAX };
                self.lines.push(Line { row, depth, is_open, is_own });
            }
        }
    }

    /// Follows the scene and the selection. Gives the line of an entity that has just been selected.
    fn catch_up(&mut self, cx: &mut EditorContext) -> Option<usize> {
        if cx.preview.is_behind(cx.session) {
            return None;
        }
        let scene = cx.preview.scene()?;
        let number = cx.session.selections;
        let tab = cx.session.tab_mut()?;
        let is_new = self.shown.as_ref().is_none_or(|(version, _)| *version != cx.preview.version);
        self.shown = Some((cx.preview.version, scene.clone()));
        if is_new {
            tab.selection.retain(|address| scene.find(Scene::ROOT, address).is_some());
        }
        let selection = (number, tab.selection.last().cloned());
        let is_other = self.selection != selection;
        if is_new || is_other {
            self.selected = tab.selection.iter().filter_map(|address| scene.find(Scene::ROOT, address)).collect();
        }
        let last = match &selection.1 {
            Some(address) if is_other => scene.find(Scene::ROOT, address),
            _ => None,
        };
        self.selection = selection;
        // A newly selected entity must be in sight, so its ancestors are opened.
        if let Some(last) = last {
            for ancestor in scene.self_and_ancestors(last).skip(1) {
                let address = scene.address(ancestor);
                self.is_outdated |= if opens_by_itself(&scene, ancestor) {
                    tab.toggled.remove(&address)
                } else {
                    tab.toggled.insert(address)
                };
            }
        }
        if std::mem::take(&mut self.is_outdated) || is_new {
            self.list(&scene, &tab.toggled);
        }
        last.and_then(|last| self.lines.iter().position(|line| line.row == last))
    }

    pub fn show(&mut self, ui: &mut Ui, cx: &mut EditorContext, actions: &mut Vec<Action>) {
        widgets::title(ui, "Hierarchy");
        self.is_outdated |= widgets::search(ui, &mut self.search, "Search entities").changed();
        let revealed = self.catch_up(cx).map(|line| line as f32 * theme::ROW);
        let (Some((_, scene)), Some(_)) = (self.shown.clone(), cx.preview.root()) else {
            ui.take_available_space();
            return;
        };
        ui.spacing_mut().item_spacing.y = 0.0;
        let (offset, height) = self.scroll;
        let mut list = ScrollArea::vertical().auto_shrink(false);
        if let Some(top) = revealed.filter(|top| !(offset..offset + height - theme::ROW).contains(top)) {
            list = list.vertical_scroll_offset((top - height / 2.0).max(0.0));
        }
        let output = list.show_rows(ui, theme::ROW, self.lines.len(), |ui, range| {
            for at in range {
                self.line(ui, cx, &scene, at, actions);
            }
        });
        self.scroll = (output.state.offset.y, output.inner_rect.height());
        if ui.memory(|memory| memory.focused().is_none()) && cx.session.dialogs.is_empty() {
            self.follow_arrows(ui, cx, &scene);
        }
    }

    fn toggle(&mut self, cx: &mut EditorContext, address: String) {
        self.is_outdated = true;
        if let Some(tab) = cx.session.tab_mut()
            && !tab.toggled.remove(&address)
        {
            tab.toggled.insert(address);
        }
    }

    fn place_of_last(&self, scene: &Scene) -> Option<usize> {
        let last = scene.find(Scene::ROOT, self.selection.1.as_ref()?)?;
        self.lines.iter().position(|line| line.row == last)
    }

    fn follow_arrows(&mut self, ui: &Ui, cx: &mut EditorContext, scene: &Scene) {
        let keys = [Key::ArrowUp, Key::ArrowDown, Key::ArrowLeft, Key::ArrowRight];
        let Some(key) = keys.into_iter().find(|key| ui.input(|input| input.key_pressed(*key))) else { return };
        let Some(at) = self.place_of_last(scene) else { return };
        let next = match key {
            Key::ArrowUp => self.lines.get(at.wrapping_sub(1)),
            Key::ArrowDown => self.lines.get(at + 1),
            _ if self.lines[at].is_open == Some(key == Key::ArrowLeft) => {
                return self.toggle(cx, scene.address(self.lines[at].row));
            }
            _ => None,
        };
        if let Some(line) = next {
            cx.session.select(vec![scene.address(line.row)]);
        }
    }

    fn line(&mut self, ui: &mut Ui, cx: &mut EditorContext, scene: &Scene, at: usize, actions: &mut Vec<Action>) {
        let Line { row, depth, is_open, is_own } = self.lines[at];
        let address = scene.address(row);
        let name = scene.name(row);
        let source = scene.source(row);
        let (_, rect) = ui.allocate_space(vec2(ui.available_width(), theme::ROW));
        let id = egui::Id::new(("row", &address));
        let response = widgets::named(ui.interact(rect, id, Sense::click_and_drag()), &format!("Entity {name}"));
        let is_selected = self.selected.contains(&row);
        let is_hovered = response.contains_pointer();
        if is_selected || is_hovered {
            ui.painter().rect_filled(rect, 4, if is_selected { theme::SELECTED } else { theme::RAISED });
        }
        let left = rect.left() + (depth as f32 * INDENT).min(rect.width() - 100.0);
        let cell = |left: f32| Rect::from_min_size(pos2(left, rect.top()), vec2(18.0, theme::ROW));
        let glyph = |ui: &Ui, at: Rect, glyph: &str, colour| {
            ui.painter().text(at.center(), Align2::CENTER_CENTER, glyph, FontId::proportional(14.0), colour)
        };
        let small_button = |ui: &Ui, at: Rect, look: &str, name: String| {
            let response = widgets::named(ui.interact(at, id.with(&name), Sense::click()), &name);
            glyph(ui, at, look, if response.hovered() { theme::TEXT } else { theme::FAINT });
            response
        };
        if let Some(is_open) = is_open {
            let caret = if is_open { icon::CARET_DOWN } else { icon::CARET_RIGHT };
            if small_button(ui, cell(left), caret, format!("Fold {name}")).clicked() {
                self.toggle(cx, address.clone());
            }
        }
        let colour =
            if source.is_some() { theme::INSTANCE } else { theme::TEXT }.gamma_multiply(if is_own { 1.0 } else { 0.6 });
        glyph(ui, cell(left + 17.0), source.map_or_else(|| icon_of(scene, row), widgets::icon_of), colour);
        let text = Rect::from_min_max(pos2(left + 38.0, rect.top()), rect.max - vec2(28.0, 0.0));
        if !self.rename_field(ui, cx, &address, name, text) {
            ui.painter_at(text).text(text.left_center(), Align2::LEFT_CENTER, name, FontId::proportional(13.5), colour);
        }
        if let Some(source) = source
            && small_button(ui, cell(rect.right() - 28.0), icon::ARROW_SQUARE_IN, format!("Open the source of {name}"))
                .on_hover_text(format!("Open {source}"))
                .clicked()
        {
            cx.open_source(&address);
        }
        if response.clicked() || (response.secondary_clicked() && !is_selected) {
            self.click(cx, scene, at, ui.input(|input| input.modifiers));
        }
        if response.double_clicked() {
            actions.push(Action::Frame);
        }
        response.context_menu(|ui| {
            ui.menu_button(format!("{}  Add child", icon::PLUS), |ui| bars::additions(ui, cx, Some(&address)));
            action_menu(ui, cx, &[EDITING, INSTANCES], actions);
        });
        if response.drag_started() {
            response.dnd_set_drag_payload(Dragged { address, name: name.into() });
        }
        take_drop(ui, cx, scene, row, &response);
    }

    /// Shows the field for a new name, if this row is being renamed. Gives whether it is.
    fn rename_field(&mut self, ui: &mut Ui, cx: &mut EditorContext, address: &str, name: &str, place: Rect) -> bool {
        let Some((_, text)) = self.renaming.as_mut().filter(|(renamed, _)| renamed == address) else { return false };
        let is_new = text.is_none();
        let text = text.get_or_insert_with(|| name.into());
        let mut inside = ui.new_child(egui::UiBuilder::new().max_rect(place));
        let field = widgets::named(inside.add(TextEdit::singleline(text).id("new name".into())), "New name");
        if is_new {
            widgets::focus_and_select(&field, text);
        } else if !field.has_focus() {
            let is_wanted =
                text != name && !text.trim().is_empty() && !ui.input(|input| input.key_pressed(Key::Escape));
            if is_wanted {
                cx.session.apply([Operation::Rename { entity: address.into(), name: text.clone() }]);
            }
            self.renaming = None;
        }
        true
    }

    fn click(&self, cx: &mut EditorContext, scene: &Scene, at: usize, modifiers: egui::Modifiers) {
        let address = |at: usize| scene.address(self.lines[at].row);
        let mut selection = cx.session.selection().to_vec();
        match self.place_of_last(scene) {
            // The row that the range started from stays last, so that the next click starts from it too.
            Some(anchor) if modifiers.shift => {
                selection =
                    (at.min(anchor)..=at.max(anchor)).filter(|&it| it != anchor).chain([anchor]).map(address).collect()
            }
            _ if modifiers.command && self.selected.contains(&self.lines[at].row) => {
                selection.retain(|it| *it != address(at))
            }
            _ if modifiers.command => selection.push(address(at)),
            _ => selection = vec![address(at)],
        }
        cx.session.select(selection);
    }
}

fn take_drop(ui: &Ui, cx: &mut EditorContext, scene: &Scene, row: Row, response: &Response) {
    let rect = response.rect;
    let is_asset = response.dnd_hover_payload::<Reference>().is_some();
    if !is_asset && response.dnd_hover_payload::<Dragged>().is_none() {
        return;
    }
    let Some(pointer) = ui.ctx().pointer_latest_pos() else { return };
    let position = match (pointer.y - rect.top()) / rect.height() {
        _ if is_asset || row == Scene::ROOT => DropPosition::Inside,
        ..0.25 => DropPosition::Before,
        0.75.. => DropPosition::After,
        _ => DropPosition::Inside,
    };
    let stroke = Stroke::new(2.0, theme::INSTANCE);
    match position {
        DropPosition::Inside => ui.painter().rect_stroke(rect, 4, stroke, egui::StrokeKind::Inside),
        _ => ui.painter().hline(
            rect.x_range(),
            if position == DropPosition::Before { rect.top() } else { rect.bottom() },
            stroke,
        ),
    };
    if is_asset {
        if let Some(asset) = response.dnd_release_payload::<Reference>() {
            cx.place(&asset, Some(scene.address(row)), None);
        }
        return;
    }
    let Some(dragged) = response.dnd_release_payload::<Dragged>() else { return };
    let moved = if cx.session.selection().contains(&dragged.address) {
        cx.top_selected()
    } else {
        vec![dragged.address.clone()]
    };
    let mut moved: Vec<Row> = moved.iter().filter_map(|address| scene.find(Scene::ROOT, address)).collect();
    moved.sort_by_key(|&row| scene.rank(row));
    if moved.contains(&row) {
        return;
    }
    let parent = if position == DropPosition::Inside { row } else { scene.parent(row).unwrap_or(row) };
    let mut from_here =
        scene.children(parent).skip_while(|&sibling| sibling != row).filter(|sibling| !moved.contains(sibling));
    let before = from_here.nth(usize::from(position == DropPosition::After)).map(|next| scene.address(next));
    let operations = moved.iter().map(|&row| scene.address(row)).flat_map(|entity| {
        let reparent = Operation::Reparent {
            entity: entity.clone(),
            parent: scene.address(parent),
            before: None,
            keep_world: true,
        };
        [reparent, Operation::Reorder { entity, before: before.clone() }]
    });
    cx.session.apply(operations);
}

fn icon_of(scene: &Scene, row: Row) -> &'static str {
    let telling = |name: &str| match name {
        "Camera2d" | "Camera3d" => Some(icon::VIDEO_CAMERA),
        "DirectionalLight" => Some(icon::SUN),
        "PointLight" | "SpotLight" => Some(icon::LIGHTBULB),
        "Shape" | "Mesh3d" => Some(icon::CUBE),
        "Sprite" | "ImageNode" => Some(icon::IMAGE),
        "Text" | "Text2d" => Some(icon::TEXT_T),
        "Environment" => Some(icon::CLOUD_SUN),
        _ => None,
    };
    let plain = if row == Scene::ROOT { icon::TREE_STRUCTURE } else { icon::CIRCLE_DASHED };
    scene.values(row).find_map(|value| telling(&scene.schema()[value.definition()].name)).unwrap_or(plain)
}
