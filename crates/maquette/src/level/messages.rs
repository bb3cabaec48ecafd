//! Hooks, observers and transitions run again when a game is loaded. The messages that they write would be read afterwards,
//! where nothing can undo their effect. Bevy gives no way to clear messages without their type, so the game names it.

use std::any::TypeId;

use bevy_ecs::{change_detection::Tick, prelude::*};
use hashbrown::HashMap;
use maquette_core::{Code, Diagnostic, internal::is_engine_type};

const MESSAGES: &str = "bevy_ecs::message::messages::Messages<";

/// What becomes of the messages of one type that are waiting once a game has been loaded.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum OnLoad {
    /// They are dropped. This suits what changes the game, such as a reward: the save has its effect already.
    Drop,
    /// They are read. This suits what asks for something transient, such as a sound or a health bar.
    Deliver,
}

/// By the type of each `Messages` resource that the game has spoken of, how to clear it, if it is to be.
#[derive(Resource, Default)]
pub(crate) struct MessageRules(HashMap<TypeId, Option<fn(&mut World)>>);

impl MessageRules {
    pub fn add<M: Message>(&mut self, rule: OnLoad) {
        let clear: fn(&mut World) = |world| {
            if let Some(mut messages) = world.get_resource_mut::<Messages<M>>() {
                messages.clear();
            }
        };
        self.0.insert(TypeId::of::<Messages<M>>(), (rule == OnLoad::Drop).then_some(clear));
    }
}

/// Applies the rules. Gives a warning for each other type of the game's that has been written since `start`.
pub(super) fn settle(world: &mut World, start: Tick) -> Vec<Diagnostic> {
    let rules = world.resource::<MessageRules>().0.clone();
    let mut warnings = Vec::new();
    for (id, info, _) in world.iter_resources() {
        if info.name().strip_prefix(MESSAGES).is_some_and(|message| !is_engine_type(message))
            && info.type_id().is_some_and(|ty| !rules.contains_key(&ty))
            && world
                .get_resource_change_ticks_by_id(id)
                .is_some_and(|it| it.is_changed(start, world.read_change_tick()))
        {
            let name = info.name().shortname().to_string();
            let name = name.trim_start_matches("Messages<").strip_suffix('>').unwrap_or(&name);
            let message = format!("a hook or a transition has written `{name}` while the game was loaded");
            let hint =
                format!("call `app.messages_on_load::<{name}>(OnLoad::Drop)`, or `OnLoad::Deliver` if that is right");
            warnings.push(
                Diagnostic::warning(Code::InvalidCall, message)
                    .with_consequence("its readers will act on it")
                    .hint(hint),
            );
        }
    }
    for clear in rules.into_values().flatten() {
        clear(world);
    }
    warnings
}
