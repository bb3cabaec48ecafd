//! What the inspector shows of an entity: its head, a section for each value, and what the file keeps besides.

use egui::{Align, Button, CollapsingHeader, Layout, RichText, TextEdit, Ui, collapsing_header::CollapsingState, vec2};
use egui_phosphor::regular as icon;
use maquette::Scene;
use maquette_core::{
    Code,
    schema::{Provider, Role},
};
use maquette_tools::{Explanation, Layer, Operation, Part, UnappliedData};

use super::{
    Inspector, defaults, pickers,
    value::{Form, Outcome},
};
use crate::{
    actions::{Action, action_menu},
    context::EditorContext,
    session::{Dialog, describe},
    theme,
    widgets::{self, Choice},
};

fn part_of(role: Role, name: &str, target: Option<String>) -> Part {
    let named = |wanted| (role == wanted).then(|| name.to_owned());
    Part {
        component: named(Role::Component),
        relation: named(Role::Relation),
        resource: named(Role::Resource),
        target,
        ..Part::default()
    }
}

/// The lines of a menu that take back an override, or move it to one of the scenes that the entity comes from.
pub(super) fn revert_or_apply(ui: &mut Ui, entity: &str, part: &Part, layers: &[Layer]) -> Option<Operation> {
    let name = if layers.len() > 1 { "Revert" } else { "Reset" };
    let mut chosen = widgets::button(ui, icon::ARROW_COUNTER_CLOCKWISE, name)
        .then(|| Operation::Revert { entity: entity.into(), part: part.clone() });
    for layer in layers.iter().skip(1).filter(|layer| layer.scene.is_scene_file()) {
        if widgets::button(ui, icon::ARROW_LINE_DOWN, &format!("Apply to {}", layer.scene.stem())) {
            chosen =
                Some(Operation::Apply { entity: entity.into(), part: part.clone(), to: Some(layer.scene.to_string()) });
        }
    }
    chosen
}

impl Inspector {
    pub(super) fn entity(
        &mut self,
        ui: &mut Ui,
        cx: &mut EditorContext,
        scene: &Scene,
        explanation: &mut Explanation,
        actions: &mut Vec<Action>,
    ) {
        let mut operations = Vec::new();
        operations.extend(self.head(ui, cx, explanation, actions));
        operations.extend(self.parameters(ui, cx, scene, explanation));
        let mut order: Vec<usize> = (0..explanation.values.len()).collect();
        order.sort_by_key(|&at| cx.session.schema[explanation.values[at].definition].name != "Transform");
        for at in order {
            operations.extend(self.section(ui, cx, scene, explanation, at));
        }
        for (index, unapplied) in explanation.unapplied.iter().enumerate() {
            operations.extend(ui.push_id(index, |ui| show_unapplied(ui, &explanation.entity, unapplied)).inner);
        }
        ui.add_space(8.0);
        operations.extend(self.additions(ui, cx, scene, explanation));
        if !operations.is_empty() {
            self.commit(cx);
            cx.session.apply(operations);
        }
    }

    fn head(
        &mut self,
        ui: &mut Ui,
        cx: &mut EditorContext,
        explanation: &mut Explanation,
        actions: &mut Vec<Action>,
    ) -> Option<Operation> {
        let Explanation { entity, layers, fields, .. } = explanation;
        let mut name = fields.first().and_then(|field| field.value.as_str()).unwrap_or_default().to_owned();
        let field = TextEdit::singleline(&mut name)
            .font(egui::FontId::proportional(16.0))
            .desired_width(f32::INFINITY)
            .margin(vec2(8.0, 5.0));
        if widgets::named(ui.add(field), "Name").on_hover_text(format!("Its address is {entity}")).changed() {
            if let Some(field) = fields.first_mut() {
                field.value = name.clone().into();
            }
            self.change(ui, cx, Operation::Rename { entity: entity.clone(), name });
        }
        if cx.session.selection().len() > 1 {
            ui.weak(format!("A field changes on all {} selected entities that have it.", cx.session.selection().len()));
        }
        if cx.preview.is_in_game() {
            ui.colored_label(
                theme::PLAYING,
                "These are the game's values, and Stop restores the scene's. What you add or remove stays.",
            );
        }
        let mut chosen = None;
        ui.horizontal_wrapped(|ui| {
            for layer in layers.iter().skip(1) {
                let text = RichText::new(format!("{} {}", widgets::icon_of(&layer.scene), layer.scene.stem()))
                    .color(theme::INSTANCE);
                let link =
                    widgets::named(ui.add(Button::new(text).frame(false)), &format!("Open {}", layer.scene.stem()));
                if link.on_hover_text(format!("It is {} in {}", layer.address, layer.scene)).clicked() {
                    cx.visit(layer.scene.clone(), &layer.address);
                }
            }
            if layers.len() > 1 {
                ui.menu_button("Overrides", |ui| {
                    let all = cx.session.editor.overrides(&layers[0].scene, entity).unwrap_or_default();
                    for one in all.iter().take(12) {
                        ui.add(egui::Label::new(RichText::new(one.to_string()).weak()).truncate());
                    }
                    ui.weak(format!("{} in all", all.len()));
                    ui.separator();
                    chosen = revert_or_apply(ui, entity, &Part::default(), layers);
                    action_menu(ui, cx, &[&[], &[Action::MakeVariant, Action::SwapScene, Action::Unpack]], actions);
                });
            }
        });
        chosen
    }

    fn section(
        &mut self,
        ui: &mut Ui,
        cx: &mut EditorContext,
        scene: &Scene,
        explanation: &mut Explanation,
        at: usize,
    ) -> Option<Operation> {
        let schema = cx.session.schema.clone();
        let Explanation { entity, layers, fields, values, .. } = explanation;
        let definition = &schema[values[at].definition];
        let target = values[at].target.clone();
        let title = match &target {
            Some(target) => format!("{} › {}", definition.name, pickers::name_of(scene, target)),
            None => definition.name.clone(),
        };
        let part = part_of(definition.role, &definition.name, target);
        let fields: Vec<_> = fields
            .iter()
            .filter(|it| it.component.as_ref() == Some(&definition.name) && it.target == part.target)
            .collect();
        let is_overridden =
            layers.len() > 1 && fields.iter().any(|field| field.file.as_ref() == Some(&layers[0].scene));
        let mut state = CollapsingState::load_with_default_open(ui.ctx(), egui::Id::new(("section", &title)), true);
        let mut chosen = None;
        ui.add_space(4.0);
        let doc = definition.metadata.doc.as_deref();
        let menu = |ui: &mut Ui| {
            if widgets::button(ui, icon::TRASH, "Remove") {
                chosen = Some(Operation::Remove { entity: entity.clone(), part: part.clone() });
            }
            if is_overridden && let Some(operation) = revert_or_apply(ui, entity, &part, layers) {
                chosen = Some(operation);
            }
        };
        section_header(ui, &mut state, &title, doc, is_overridden, Some(menu));
        state.store(ui.ctx());
        let listing = cx.session.disk.listing.clone();
        if !state.is_open() {
            return chosen;
        }
        let is_live = cx.preview.is_in_game();
        let library = cx.session.editor.library();
        let mut form = Form {
            library,
            scene,
            assets: &listing.assets,
            title: &title,
            entity,
            part: &part,
            layers,
            fields: &fields,
            is_live,
            outcome: None,
        };
        ui.push_id(&title, |ui| form.whole(ui, definition.ty, &mut values[at].value));
        match form.outcome {
            Some(Outcome::Changed(field, value)) => {
                let part = Part { field: (!field.is_empty()).then_some(field), ..part.clone() };
                self.change(ui, cx, Operation::Set { entity: entity.clone(), part, value: Some(value) });
            }
            Some(Outcome::Exposed(part)) => cx.session.dialogs.push(Dialog::expose(entity, part)),
            Some(Outcome::Chosen(operation)) => chosen = Some(operation),
            None => {}
        }
        chosen
    }

    fn additions(
        &mut self,
        ui: &mut Ui,
        cx: &mut EditorContext,
        scene: &Scene,
        explanation: &Explanation,
    ) -> Vec<Operation> {
        let schema = cx.session.schema.clone();
        let entity = &explanation.entity;
        let choices = || {
            let known = maquette_view::known_types();
            let is_offered = |&(id, it): &(_, &maquette_core::schema::Definition)| {
                let is_authored = it.provider != Provider::Engine
                    || known.allows(it)
                    || ["ProcessMode", "Groups", "Persistent"].contains(&&*it.name);
                let fits = match it.role {
                    Role::Component | Role::Resource => {
                        (it.role == Role::Component || entity == ".")
                            && explanation.values.iter().all(|has| has.definition != id)
                    }
                    role => role == Role::Relation,
                };
                it.refused.is_none() && !maquette_core::internal::is_only_in_saves(it) && is_authored && fits
            };
            let mut all: Vec<_> = schema.definitions().filter(is_offered).map(|(_, definition)| definition).collect();
            all.sort_by_key(|it| (it.provider == Provider::Engine, it.name.to_lowercase()));
            all.into_iter().map(|it| {
                let name = if it.role == Role::Component {
                    it.name.clone()
                } else {
                    format!("{} ({})", it.name, it.role.noun())
                };
                Choice { name, about: it.metadata.doc.clone(), value: it }
            })
        };
        let wide = |ui: &Ui, text: String| {
            Button::new((egui::Atom::grow(), text, egui::Atom::grow())).min_size(vec2(ui.available_width(), 26.0))
        };
        let (response, chosen) = widgets::picker(ui, wide(ui, format!("{}  Add component", icon::PLUS)), choices);
        widgets::named(response, "Add component");
        // A field that must name an entity starts with its own, since nothing can be left open.
        let addition = |entity: &String, definition: &maquette_core::schema::Definition, target| {
            let value = defaults::required_of(&schema, definition.ty, entity);
            Operation::Set { entity: entity.clone(), part: part_of(definition.role, &definition.name, target), value }
        };
        if let Some(chosen) = chosen
            && chosen.role == Role::Relation
        {
            self.relating = Some(chosen.name.clone());
        }
        if let Some(relation) = self.relating.as_ref().and_then(|name| schema.find(name)).map(|it| &schema[it]) {
            let (response, target) =
                widgets::picker(ui, wide(ui, format!("Choose the target of {}", relation.name)), || {
                    pickers::entities(scene)
                });
            widgets::named(response, "Choose the target");
            let Some(target) = target else { return Vec::new() };
            self.relating = None;
            return vec![addition(entity, relation, Some(target))];
        }
        let Some(chosen) = chosen else { return Vec::new() };
        // Only the root can hold a resource.
        let owners = cx.session.selection().iter().filter(|owner| chosen.role == Role::Component || *owner == ".");
        owners.map(|owner| addition(owner, chosen, None)).collect()
    }
}

/// The bar above a section: a title that opens and closes it, and a menu.
pub(super) fn section_header(
    ui: &mut Ui,
    state: &mut CollapsingState,
    title: &str,
    doc: Option<&str>,
    is_overridden: bool,
    menu: Option<impl FnOnce(&mut Ui)>,
) {
    let caret = if state.is_open() { icon::CARET_DOWN } else { icon::CARET_RIGHT };
    let colour = if is_overridden { theme::OVERRIDE } else { egui::Color32::WHITE };
    let button = Button::new(RichText::new(format!("{caret}  {title}")).color(colour)).frame(false).truncate();
    // The menu is laid out first, from the right, so that the title gets the width that is left.
    let content = |ui: &mut Ui| {
        if let Some(menu) = menu {
            widgets::named(ui.menu_button(icon::DOTS_THREE, menu).response, &format!("{title} menu"));
        }
        let heading = ui.with_layout(Layout::left_to_right(Align::Center), |ui| ui.add(button)).inner;
        if widgets::with_tooltip(widgets::named(heading, title), doc).clicked() {
            state.toggle(ui);
        }
    };
    let frame = egui::Frame::new().fill(theme::RAISED).corner_radius(4).inner_margin(egui::Margin::symmetric(6, 1));
    frame.show(ui, |ui| ui.horizontal(|ui| ui.with_layout(Layout::right_to_left(Align::Center), content)));
}

/// Shows data that the file has but that could not be applied. It stays in the file until it is removed here.
fn show_unapplied(ui: &mut Ui, entity: &str, unapplied: &UnappliedData) -> Option<Operation> {
    let name = unapplied.path.last().cloned().unwrap_or_default();
    let (kind, colour) = match unapplied.diagnostic.code {
        Code::Orphan => ("Orphan", theme::OVERRIDE),
        Code::UnknownType | Code::UnknownField => ("Unknown", theme::OVERRIDE),
        _ => ("Faulty", theme::ERROR),
    };
    ui.add_space(4.0);
    let body = CollapsingHeader::new(RichText::new(format!("{kind}: {name}")).color(colour)).default_open(true).show(
        ui,
        |ui| {
            ui.weak(describe(&unapplied.diagnostic));
            let text: String =
                maquette_core::document::pretty(&unapplied.written).trim_end().chars().take(2000).collect();
            ui.add(egui::Label::new(RichText::new(text).monospace()).selectable(true));
            match unapplied.diagnostic.code {
                Code::Orphan => {
                    widgets::button(ui, icon::BROOM, "Drop the scene's orphans").then_some(Operation::DropOrphans)
                }
                Code::UnknownType if unapplied.path.len() == 2 && unapplied.path[0] == "components" => {
                    widgets::button(ui, icon::TRASH, &format!("Remove {name}"))
                        .then(|| Operation::Remove { entity: entity.into(), part: Part::component(&name) })
                }
                _ => None,
            }
        },
    );
    body.body_returned.flatten()
}
