//! Keeps the small pictures of assets, which are drawn on another thread.

use std::{collections::HashMap, sync::Arc, time::Instant};

use egui::{ColorImage, Context, TextureHandle, TextureId, TextureOptions};
use image::RgbaImage;
use maquette::Reference;
use maquette_core::{Library, Stamp};

use super::portrait::picture_of;
use crate::{background::Background, session::Session};

const MOST_KEPT: usize = 1000;
const SECONDS_BETWEEN_LOOKS: u64 = 2;

#[derive(Default)]
pub(super) struct Thumbnails {
    /// Each with the state of its file, and when that was seen.
    made: HashMap<Reference, (Option<TextureHandle>, Stamp, Instant)>,
    work: Option<Background<(Reference, Option<RgbaImage>)>>,
}

impl Thumbnails {
    pub fn get(&mut self, context: &Context, session: &Session, asset: &Reference) -> Option<(TextureId, egui::Vec2)> {
        if let Some((made, picture)) = Background::take(&mut self.work) {
            let pixels =
                picture.map(|it| ColorImage::from_rgba_unmultiplied([it.width() as usize, it.height() as usize], &it));
            let texture = pixels.map(|pixels| context.load_texture(made.as_str(), pixels, TextureOptions::LINEAR));
            self.made.entry(made).and_modify(|kept| kept.0 = texture);
        }
        let is_due = self.made.get(asset).is_none_or(|(.., seen)| seen.elapsed().as_secs() >= SECONDS_BETWEEN_LOOKS);
        if is_due && self.work.is_none() && !asset.is_folder() {
            if self.made.len() > MOST_KEPT {
                self.made.retain(|_, (.., seen)| seen.elapsed().as_secs() <= 2 * SECONDS_BETWEEN_LOOKS);
            }
            let (stamp, kept) = (
                session.project.stamp(asset),
                self.made.entry(asset.clone()).or_insert((None, Stamp::default(), Instant::now())),
            );
            kept.2 = Instant::now();
            if std::mem::replace(&mut kept.1, stamp) != stamp {
                let (library, asset) =
                    (Library::new(session.project.clone(), Arc::clone(&session.schema)), asset.clone());
                self.work = Some(Background::start(move || (asset.clone(), picture_of(&library, &asset))));
                context.request_repaint();
            }
        }
        self.made.get(asset)?.0.as_ref().map(|texture| (texture.id(), texture.size_vec2()))
    }
}
