//! Colours, spacing and fonts.

use egui::{Color32, Context, CornerRadius, FontId, Frame, Margin, Stroke, TextStyle, Theme, vec2};

pub const WELL: Color32 = Color32::from_rgb(0x17, 0x19, 0x1e);
pub const BAR: Color32 = Color32::from_rgb(0x1c, 0x1f, 0x25);
pub const PANEL: Color32 = Color32::from_rgb(0x23, 0x26, 0x2e);
pub const RAISED: Color32 = Color32::from_rgb(0x2f, 0x33, 0x3d);
pub const HOVERED: Color32 = Color32::from_rgb(0x3b, 0x40, 0x4d);
pub const SELECTED: Color32 = Color32::from_rgb(0x2b, 0x4c, 0x7e);
pub const TEXT: Color32 = Color32::from_rgb(0xdd, 0xe1, 0xe8);
pub const FAINT: Color32 = Color32::from_rgb(0x8e, 0x95, 0xa3);
pub const INSTANCE: Color32 = Color32::from_rgb(0x7d, 0xb9, 0xff);
pub const OVERRIDE: Color32 = Color32::from_rgb(0xff, 0xb8, 0x4d);
pub const ERROR: Color32 = Color32::from_rgb(0xff, 0x7b, 0x72);
pub const PLAYING: Color32 = Color32::from_rgb(0x56, 0xd3, 0x7f);
pub const AXES: [Color32; 3] =
    [Color32::from_rgb(0xf2, 0x60, 0x60), Color32::from_rgb(0x7c, 0xd1, 0x52), Color32::from_rgb(0x55, 0x9d, 0xff)];

pub const ROW: f32 = 22.0;

pub fn bar() -> Frame {
    Frame::new().fill(BAR).inner_margin(Margin::symmetric(8, 4))
}

pub fn panel() -> Frame {
    Frame::new().fill(PANEL).inner_margin(8)
}

/// Sets the theme, once. Gives whether it is in force, which its fonts are only from the next frame on.
pub fn apply(context: &Context) -> bool {
    let id = egui::Id::new("maquette theme");
    if context.data(|data| data.get_temp::<()>(id).is_some()) {
        return true;
    }
    context.data_mut(|data| data.insert_temp(id, ()));
    let mut fonts = egui::FontDefinitions::default();
    egui_phosphor::add_to_fonts(&mut fonts, egui_phosphor::Variant::Regular);
    context.set_fonts(fonts);
    context.set_theme(Theme::Dark);
    // What is being typed must end when a drag starts elsewhere, or it would be written over the drag's result.
    context.options_mut(|options| options.input_options.surrender_focus_on = egui::SurrenderFocusOn::Presses);
    context.style_mut_of(Theme::Dark, |style| {
        for (kind, size) in
            [(TextStyle::Body, 13.5), (TextStyle::Button, 13.5), (TextStyle::Small, 11.0), (TextStyle::Heading, 17.0)]
        {
            style.text_styles.insert(kind, FontId::proportional(size));
        }
        style.spacing.item_spacing = vec2(6.0, 4.0);
        style.spacing.button_padding = vec2(7.0, 2.0);
        style.spacing.interact_size.y = ROW;
        style.interaction.selectable_labels = false;
        let visuals = &mut style.visuals;
        visuals.panel_fill = PANEL;
        visuals.window_fill = PANEL;
        visuals.extreme_bg_color = WELL;
        visuals.selection.bg_fill = SELECTED;
        visuals.selection.stroke = Stroke::new(1.0, Color32::WHITE);
        visuals.window_stroke = Stroke::new(1.0, HOVERED);
        visuals.weak_text_color = Some(FAINT);
        let widgets = &mut visuals.widgets;
        widgets.noninteractive.bg_stroke = Stroke::new(1.0, WELL);
        let states = [
            &mut widgets.noninteractive,
            &mut widgets.inactive,
            &mut widgets.hovered,
            &mut widgets.active,
            &mut widgets.open,
        ];
        for (state, fill) in states.into_iter().zip([PANEL, RAISED, HOVERED, SELECTED, HOVERED]) {
            state.bg_fill = fill;
            state.weak_bg_fill = fill;
            state.fg_stroke.color = TEXT;
            state.corner_radius = CornerRadius::same(4);
            state.expansion = 0.0;
        }
    });
    context.request_repaint();
    false
}
