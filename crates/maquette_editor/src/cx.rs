//! What panels and actions are given.

use bevy::prelude::World;

use crate::{session::Session, stage::Stage};

/// All that a panel or an action works with.
pub(crate) struct Cx<'a> {
    pub session: &'a mut Session,
    pub stage: &'a mut Stage,
    pub world: &'a mut World,
}
