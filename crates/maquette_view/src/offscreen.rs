//! Draws with no window, frame by frame, for screenshots and tests.

use std::{
    sync::mpsc,
    time::{Duration, Instant},
};

use bevy::{
    app::PluginsState,
    prelude::*,
    render::{
        RenderApp, RenderPlugin,
        pipelined_rendering::PipelinedRenderingPlugin,
        render_resource::{Extent3d, PipelineCache, TextureFormat},
        view::screenshot::{Screenshot, ScreenshotCaptured},
    },
    time::TimeUpdateStrategy,
    window::ExitCondition,
    winit::WinitPlugin,
};
use image::RgbImage;
use maquette::{Code, Diagnostic, Finished, MaquettePlugin, Report, Request, WorldScenes};

use crate::{Attachment, ViewPlugin};

/// Bevy takes a few frames from a spawn to its pixels: for bounds, for uploads, and for pipelines.
const SETTLING_FRAMES: usize = 5;
const PATIENCE: Duration = Duration::from_secs(300);

/// An app whose tree is attached to an image. Its clock stands still but for [`advance`](Self::advance).
pub struct Offscreen {
    /// The app itself.
    pub app: App,
    image: Handle<Image>,
}

impl Offscreen {
    /// `game` adds the game's own types and systems. It needs a graphics driver, which may be a software one.
    pub fn new(scenes: MaquettePlugin, size: UVec2, game: impl FnOnce(&mut App)) -> Self {
        let mut app = App::new();
        let bevy = (DefaultPlugins.build().disable::<WinitPlugin>().disable::<PipelinedRenderingPlugin>())
            .set(crate::log::logging())
            .set(WindowPlugin { primary_window: None, exit_condition: ExitCondition::DontExit, ..default() })
            .set(RenderPlugin { synchronous_pipeline_compilation: true, ..default() });
        app.add_plugins((scenes, bevy, ViewPlugin)).insert_resource(TimeUpdateStrategy::ManualDuration(Duration::ZERO));
        game(&mut app);
        while app.plugins_state() == PluginsState::Adding {
            bevy::tasks::tick_global_task_pools_on_main_thread();
        }
        app.finish();
        app.cleanup();
        let image = Image::new_target_texture(size.x, size.y, TextureFormat::Rgba8UnormSrgb, None);
        let image = app.world_mut().resource_mut::<Assets<Image>>().add(image);
        app.insert_resource(Attachment::Image(image.clone())).update();
        Self { app, image }
    }

    /// Runs frames until a request has finished.
    pub fn carry_out(&mut self, request: Request) -> Result<Finished, Report> {
        let ticket = self.app.world_mut().request(request.then(|_, _| {}));
        let finished = self.update_until(|_| ticket.finished())?;
        finished.report.clone().into_result(finished)
    }

    /// Lets time pass, in Bevy's fixed steps.
    pub fn advance(&mut self, mut time: Duration) {
        while !time.is_zero() {
            let step = time.min(Duration::from_secs(1) / 16);
            self.app.insert_resource(TimeUpdateStrategy::ManualDuration(step)).update();
            time -= step;
        }
        self.app.insert_resource(TimeUpdateStrategy::ManualDuration(Duration::ZERO));
    }

    /// Gives the image another size.
    pub fn resize(&mut self, size: UVec2) {
        if let Some(mut image) = self.app.world_mut().resource_mut::<Assets<Image>>().get_mut(&self.image) {
            image.resize(Extent3d { width: size.x, height: size.y, ..default() });
        }
    }

    /// What the image shows, once all that is in the world has been drawn.
    pub fn picture(&mut self) -> Result<RgbImage, Report> {
        let mut quiet = 0;
        self.update_until(|app| {
            let pipelines = app.sub_app(RenderApp).world().resource::<PipelineCache>();
            quiet = if pipelines.waiting_pipelines().next().is_some() { 0 } else { quiet + 1 };
            (quiet > SETTLING_FRAMES).then_some(())
        })?;
        let (sender, receiver) = mpsc::channel();
        // The receiver is gone only if the wait below has timed out, and that is reported.
        let taken = move |taken: On<ScreenshotCaptured>| _ = sender.send(taken.image.clone().try_into_dynamic());
        self.app.world_mut().spawn(Screenshot::image(self.image.clone())).observe(taken);
        let picture = self.update_until(|_| receiver.try_recv().ok())?;
        picture
            .map(|it| it.into_rgb8())
            .map_err(|error| failed("the picture could not be read back").caused_by(&error).into())
    }

    fn update_until<T>(&mut self, mut outcome: impl FnMut(&App) -> Option<T>) -> Result<T, Report> {
        let start = Instant::now();
        while start.elapsed() < PATIENCE && self.app.should_exit().is_none() {
            self.app.update();
            match outcome(&self.app) {
                Some(outcome) => return Ok(outcome),
                None => std::thread::sleep(Duration::from_millis(1)),
            }
        }
        Err(failed("drawing has failed, or has not finished in five minutes").into())
    }
}

fn failed(message: &str) -> Diagnostic {
    Diagnostic::error(Code::Io, message).hint("see the log, and check the graphics driver")
}
