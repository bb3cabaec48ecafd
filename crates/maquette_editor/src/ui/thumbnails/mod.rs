//! Keeps the small pictures of assets, which are drawn on another thread.

mod draw;

use std::{collections::HashMap, sync::Arc, time::Instant};

use egui::{ColorImage, Context, TextureHandle, TextureId, TextureOptions};
use image::RgbaImage;
use maquette::Reference;
use maquette_core::{Library, Stamp};

use crate::{background::Background, session::Session};

const MOST_KEPT: usize = 1000;
const SECONDS_BETWEEN_LOOKS: u64 = 2;

struct Thumbnail {
    /// `None` while it is being drawn, and for an asset that has no picture.
    texture: Option<TextureHandle>,
    /// The state of the asset's file.
    stamp: Stamp,
    last_checked: Instant,
}

#[derive(Default)]
pub(super) struct Thumbnails {
    made: HashMap<Reference, Thumbnail>,
    work: Option<Background<(Reference, Option<RgbaImage>)>>,
}

impl Thumbnails {
    pub fn get(&mut self, context: &Context, session: &Session, asset: &Reference) -> Option<(TextureId, egui::Vec2)> {
        if let Some((made, picture)) = Background::take(&mut self.work) {
            let pixels =
                picture.map(|it| ColorImage::from_rgba_unmultiplied([it.width() as usize, it.height() as usize], &it));
            let texture = pixels.map(|pixels| context.load_texture(made.as_str(), pixels, TextureOptions::LINEAR));
            self.made.entry(made).and_modify(|kept| kept.texture = texture);
        }
        let is_due =
            self.made.get(asset).is_none_or(|kept| kept.last_checked.elapsed().as_secs() >= SECONDS_BETWEEN_LOOKS);
        if is_due && self.work.is_none() && !asset.is_folder() {
            if self.made.len() > MOST_KEPT {
                self.made.retain(|_, kept| kept.last_checked.elapsed().as_secs() <= 2 * SECONDS_BETWEEN_LOOKS);
            }
            let stamp = session.project.stamp(asset);
            let kept = self.made.entry(asset.clone()).or_insert(Thumbnail {
                texture: None,
                stamp: Stamp::default(),
                last_checked: Instant::now(),
            });
            kept.last_checked = Instant::now();
            if std::mem::replace(&mut kept.stamp, stamp) != stamp {
                let library = Library::new(session.project.clone(), Arc::clone(&session.schema));
                let asset = asset.clone();
                self.work = Some(Background::start(move || (asset.clone(), draw::thumbnail_of(&library, &asset))));
                context.request_repaint();
            }
        }
        self.made.get(asset)?.texture.as_ref().map(|texture| (texture.id(), texture.size_vec2()))
    }
}
