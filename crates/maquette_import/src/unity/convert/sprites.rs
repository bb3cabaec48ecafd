//! Sprites and tilemaps.

use glam::{Mat4, Quat, Vec2, Vec3, Vec4, vec2};
use serde_json::{Value, json};

use super::{Component, ConvertedEntity, Converter, Field, Outcome, is_enabled};
use crate::{
    draft::{self, float, floats},
    unity::{
        field::Guid,
        imports::{Part, Sprite},
        index::Kind,
        material::colour,
        sheet::FIRST_SPRITE,
    },
};

/// The white square of Unity's 2D package.
pub(in crate::unity) const SQUARE: Guid = Guid(0x311925a002f4447b3a28927169b83ea6);

/// A sprite, its image, and what it is tinted with.
struct TintedSprite<'a>(&'a Sprite, &'a str, Vec4);

impl TintedSprite<'_> {
    /// Sets the sprite on an entity. `size` is in the entity's own units.
    fn put(&self, entity: &mut ConvertedEntity, size: Vec2, [flip_x, flip_y]: [bool; 2], mode: Value) {
        let Self(sprite, image, tint) = *self;
        let rect = sprite.corner.map(|corner| json!({ "min": floats(corner), "max": floats(corner + sprite.size) }));
        let value = json!({ "image": image, "rect": rect, "custom_size": floats(size), "color": colour(tint),
            "flip_x": flip_x, "flip_y": flip_y, "image_mode": mode });
        // Unity flips a sprite about its pivot, and Bevy in its place.
        let anchor =
            (sprite.pivot - 0.5) * Vec2::from([flip_x, flip_y].map(|is_flipped| if is_flipped { -1.0 } else { 1.0 }));
        entity.set("Sprite", value).set_unless(anchor == Vec2::ZERO, "Anchor", floats(anchor));
    }
}

fn tiled() -> Value {
    json!({ "Tiled": { "tile_x": true, "tile_y": true, "stretch_value": 1 } })
}

impl<'a> Converter<'a> {
    fn drawn(&self, pointer: &Field, tint: Vec4) -> Option<TintedSprite<'a>> {
        static PLAIN: Sprite = Sprite {
            name: String::new(),
            corner: None,
            size: Vec2::ONE,
            pivot: Vec2::splat(0.5),
            border: Vec4::ZERO,
            pixels_per_unit: 1.0,
        };
        let (guid, _) = pointer.asset()?;
        let part = self.imports.part(pointer).or(self.imports.parts.get(&(guid, FIRST_SPRITE)));
        match (part, self.imports.reference(pointer, Kind::Image)) {
            (Some(Part::Sprite(sprite)), Some(image)) => Some(TintedSprite(sprite, image, tint)),
            _ => (guid == SQUARE || guid.is_built_in()).then_some(TintedSprite(&PLAIN, "", tint)),
        }
    }

    fn order(&self, renderer: &Field) -> (bool, Value) {
        let layer = renderer["m_SortingLayerID"]
            .integer()
            .and_then(|id| self.imports.sorting_layers.get(&(id as u32)).copied());
        let [layer, order] = [layer.or(renderer["m_SortingLayer"].integer()), renderer["m_SortingOrder"].integer()]
            .map(|it| it.unwrap_or(0) as i32);
        ((layer, order) == (0, 0), json!({ "layer": layer, "order": order }))
    }

    pub(super) fn sprite_renderer(&mut self, renderer: &Component) -> Outcome {
        let fields = &*renderer.fields;
        let drawn =
            self.drawn(&fields["m_Sprite"], fields["m_Color"].colour()).ok_or("it has no sprite from an image")?;
        let sprite = drawn.0;
        let (is_neutral, order) = self.order(fields);
        let flips = ["m_FlipX", "m_FlipY"].map(|flip| fields[flip].flag_or(false));
        let mode = fields["m_DrawMode"].integer().unwrap_or(0);
        let entity = self.place("sprite", renderer, mode == 0, &["Sprite"]).set_unless(is_neutral, "DrawOrder", order);
        if mode == 0 {
            drawn.put(entity, sprite.size / sprite.pixels_per_unit, flips, "Auto".into());
            return Ok(());
        }
        // Bevy slices and tiles in pixels.
        let [left, bottom, right, top] = sprite.border.to_array().map(float);
        let sliced = json!({ "Sliced": { "border": { "min_inset": [left, top], "max_inset": [right, bottom] },
            "center_scale_mode": "Stretch", "sides_scale_mode": "Stretch", "max_corner_scale": 1 } });
        let size = fields["m_Size"].vec2_or(Vec2::ONE) * sprite.pixels_per_unit;
        drawn.put(entity, size, flips, if mode == 1 { sliced } else { tiled() });
        entity.set(
            "Transform",
            draft::transform(Vec3::ZERO, Quat::IDENTITY, Vec2::splat(1.0 / sprite.pixels_per_unit).extend(1.0)),
        );
        Ok(())
    }

    /// Each run of equal tiles in a row becomes one sprite.
    pub(super) fn tilemap(&mut self, tilemap: &Component) -> Outcome {
        let fields = &*tilemap.fields;
        let renderer = self.sibling("TilemapRenderer").filter(|it| is_enabled(it)).ok_or("nothing draws it")?;
        let [cell, gap] = self.context.cells.ok_or("its grid is not one of rectangles")?;
        let (is_neutral, order) = self.order(&renderer.fields);
        let place = |tile: &Field| tile["first"].vec3_or(Vec3::ZERO);
        let shared = |tile: &Field, what: &str| {
            let index = tile["second"][&*format!("m_Tile{what}Index")].integer().unwrap_or(-1);
            fields[&*format!("m_Tile{what}Array")].items().get(index as usize).map_or(&Field::Null, |it| &it["m_Data"])
        };
        let mut tiles = fields["m_Tiles"].items();
        while let Some(tile) = tiles.first() {
            let drawn = self.drawn(shared(tile, "Sprite"), shared(tile, "Color").colour() * fields["m_Color"].colour());
            let entry = |at: usize| {
                shared(tile, "Matrix")[&*format!("e{}{}", at % 4, at / 4)].number_or(f32::from(at.is_multiple_of(5)))
            };
            let matrix = Mat4::from_cols_array(&std::array::from_fn(entry));
            let fills_cell = |it: &TintedSprite| (it.0.size / it.0.pixels_per_unit).abs_diff_eq(cell + gap, 1e-4);
            let may_repeat = matrix == Mat4::IDENTITY && drawn.as_ref().is_some_and(fills_cell);
            let follows = |(step, next): &(usize, &Field)| {
                next["second"] == tile["second"] && place(next) == place(tile) + Vec3::X * *step as f32
            };
            let count = 1 + tiles.iter().enumerate().skip(1).take_while(|it| may_repeat && follows(it)).count();
            tiles = &tiles[count..];
            let Some(drawn) = drawn else { continue };
            if !matrix.determinant().is_normal() {
                continue;
            }
            let Vec3 { x, y, z } = place(tile);
            let along = vec2(drawn.0.pivot.x * (count - 1) as f32, 0.0);
            let centre = (vec2(x, y) + along) * (cell + gap) + fields["m_TileAnchor"].vec2_or(Vec2::splat(0.5)) * cell;
            let (scale, turn, offset) = matrix.to_scale_rotation_translation();
            let scale = (scale.truncate() / drawn.0.pixels_per_unit).extend(1.0);
            let entity = self.entities.entry(format!("tile{x},{y},{z}")).or_default();
            entity.set("Transform", draft::transform((centre + offset.truncate()).extend(0.0), turn, scale));
            drawn.put(
                entity,
                drawn.0.size * vec2(count as f32, 1.0),
                [false; 2],
                if count > 1 { tiled() } else { "Auto".into() },
            );
            entity.set_unless(is_neutral, "DrawOrder", order.clone());
        }
        Err("its tiles are drawn as sprites")
    }
}
