//! The sprites that an image's `.meta` file cuts it into.

use std::collections::HashMap;

use glam::{Vec2, Vec4, vec2};

use super::{
    field::{Field, Id},
    imports::Sprite,
};

pub(super) const FIRST_SPRITE: Id = 21_300_000;

/// The IDs and names of an asset's parts, from whichever table its version of Unity wrote.
pub(super) fn named_parts(settings: &Field) -> Vec<(Id, &str)> {
    let oldest =
        settings["fileIDToRecycleName"].members().iter().filter_map(|(id, name)| Some((id.parse().ok()?, name.text())));
    let newer = settings["internalIDToNameTable"].items().iter();
    let newer = newer.filter_map(|row| Some((row["first"].members().first()?.1.integer()?, row["second"].text())));
    let newest = settings["spriteSheet"]["nameFileIdTable"].members().iter();
    oldest.chain(newer).chain(newest.filter_map(|(name, id)| Some((id.integer()?, &**name)))).collect()
}

fn pivot(alignment: &Field, custom: &Field) -> Vec2 {
    const PLACES: [(f32, f32); 9] =
        [(0.5, 0.5), (0.0, 1.0), (0.5, 1.0), (1.0, 1.0), (0.0, 0.5), (1.0, 0.5), (0.0, 0.0), (0.5, 0.0), (1.0, 0.0)];
    PLACES
        .get(alignment.integer().unwrap_or(0) as usize)
        .map_or(custom.vec2_or(Vec2::splat(0.5)), |&place| place.into())
}

/// The sprites of an image. `size` is `None` where a placeholder stands for the image, which each sprite then shows
/// whole.
pub(super) fn sprites(settings: &Field, size: Option<Vec2>) -> Vec<(Id, Sprite)> {
    let pixels_per_unit = settings["spritePixelsToUnits"].number().filter(|it| *it > 0.0).unwrap_or(100.0);
    let whole = Sprite {
        name: String::new(),
        corner: None,
        size: size.unwrap_or(Vec2::splat(pixels_per_unit)),
        pivot: pivot(&settings["alignment"], &settings["spritePivot"]),
        border: settings["spriteBorder"].vec4_or(Vec4::ZERO),
        pixels_per_unit,
    };
    let mut ids = HashMap::<&str, Vec<Id>>::new();
    for (id, name) in named_parts(settings) {
        ids.entry(name).or_default().push(id);
    }
    let mut sprites = vec![(FIRST_SPRITE, whole)];
    // Mode 2 is "Multiple". In any other, the listed sprites are left over from before.
    if settings["spriteMode"].integer() != Some(2) {
        return sprites;
    }
    let listed = settings["spriteSheet"]["sprites"].items().iter();
    for (cut, number) in listed.zip(0..) {
        let [x, y, width, height] = ["x", "y", "width", "height"].map(|name| cut["rect"][name].number_or(0.0));
        let sprite = Sprite {
            name: cut["name"].text().into(),
            corner: size.map(|size| vec2(x, size.y - y - height)),
            size: vec2(width, height),
            pivot: pivot(&cut["alignment"], &cut["pivot"]),
            border: cut["border"].vec4_or(Vec4::ZERO),
            pixels_per_unit,
        };
        let mut ids = ids.get(&*sprite.name).cloned().unwrap_or_default();
        ids.extend(cut["internalID"].integer().filter(|id| *id != 0));
        if ids.is_empty() {
            ids.push(FIRST_SPRITE + 2 * number);
        }
        sprites.extend(ids.into_iter().map(|id| (id, sprite.clone())));
    }
    sprites
}
