//! The buttons of `menu.scene.json`.

use bevy::{prelude::*, ui::Pressed};
use maquette::prelude::*;

use crate::{play::Purse, saves};

pub fn plugin(app: &mut App) {
    app.add_behaviour::<Choice>();
}

#[derive(Component, Reflect, Default)]
#[reflect(Component, Default)]
enum Choice {
    #[default]
    Continue,
    Start(#[reflect(@Usage::Lazy)] SceneRef),
}

impl Choice {
    fn choose(&self, here: &mut Here) {
        match self {
            Self::Continue => here.then(saves::load),
            Self::Start(level) => {
                here.commands().insert_resource(Purse::default());
                here.request(Request::level(level));
            }
        }
    }
}

impl Behaviour for Choice {
    fn process(&mut self, here: &mut Here, _: Frame) {
        let is_clicked =
            here.resource::<ButtonInput<MouseButton>>().is_some_and(|it| it.just_pressed(MouseButton::Left));
        if is_clicked && here.get::<Pressed>().is_some() {
            self.choose(here);
        }
    }

    fn input(&mut self, here: &mut Here, input: &Input) {
        if let (Self::Start(_), Some(KeyCode::Enter)) = (&self, input.pressed()) {
            self.choose(here);
            here.consume();
        }
    }
}
