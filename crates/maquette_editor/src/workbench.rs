//! The editor's state in the world, and what updates and draws it each frame.

use bevy::prelude::*;
use maquette::Report;

use crate::{
    context::EditorContext,
    preview::Preview,
    session::{Session, SessionOptions},
    theme,
    ui::{self, Panels},
    viewport,
};

pub(crate) struct Workbench {
    pub session: Session,
    pub preview: Preview,
    pub panels: Panels,
}

#[derive(Resource)]
pub(crate) enum State {
    /// The project is opened in the first frame, because the game's types are complete only when the app runs.
    Unopened(SessionOptions),
    Open(Box<Workbench>),
    Failed(Report),
    /// The workbench is lent out, so that it can be borrowed beside the world.
    InUse,
}

pub(crate) fn with_workbench(world: &mut World, work: impl FnOnce(&mut EditorContext, &mut Panels)) {
    let mut state = std::mem::replace(&mut *world.resource_mut::<State>(), State::InUse);
    if let State::Open(bench) = &mut state {
        work(&mut EditorContext { session: &mut bench.session, preview: &mut bench.preview, world }, &mut bench.panels);
    }
    world.insert_resource(state);
}

fn open(world: &mut World, options: SessionOptions) -> Result<Workbench, Report> {
    let session = Session::open(world, options)?;
    Ok(Workbench { session, preview: Preview::new(world)?, panels: Panels::default() })
}

pub(crate) fn update(world: &mut World) {
    if let State::Unopened(options) = world.resource::<State>() {
        let options = options.clone();
        match open(world, options) {
            Ok(workbench) => world.insert_resource(State::Open(Box::new(workbench))),
            Err(report) => {
                error!("{report}");
                world.insert_resource(State::Failed(report));
            }
        }
    }
    with_workbench(world, |cx, _| {
        let has_checked_disk = cx.session.watch();
        cx.preview.follow(cx.world, cx.session, has_checked_disk);
        viewport::follow(cx);
    });
}

/// Draws the whole editor. The plugin does so in the app's window; an app with none, such as a test, calls this itself.
pub fn show(ui: &mut egui::Ui, world: &mut World) {
    let start = std::time::Instant::now();
    if !theme::apply(ui.ctx()) {
        return;
    }
    if let State::Failed(report) = world.resource::<State>() {
        return ui::failure(ui, report);
    }
    with_workbench(world, |cx, panels| panels.show(ui, cx));
    trace!("the panels took {} µs", start.elapsed().as_micros());
}
