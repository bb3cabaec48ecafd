//! Types, from an [`App`].

use std::{any::TypeId, path::Path, sync::Arc};

use bevy_app::{App, PreUpdate};
use bevy_asset::{Asset, AssetApp, AssetTrackingSystems, Assets};
use bevy_ecs::message::Message;
use bevy_ecs::prelude::*;
use bevy_reflect::{FromReflect, GetTypeRegistration, Reflect, TypePath, Typed};
use bevy_state::{
    prelude::*,
    state::FreelyMutableState,
    state_scoped::{DisableOnEnter, DisableOnExit, EnableOnEnter, EnableOnExit},
};
use maquette_core::{Report, files, schema::to_types_file};

#[cfg(feature = "behaviours")]
use crate::behaviour::{self, Behaviour};
use crate::{
    annotations::{Annotation, ForeignAnnotations},
    assets::AssetTypes,
    level::{MessageRules, OnLoad},
    prototype::DataLoader,
    record,
    types::CodeTypes,
    upgrade::{Upgrade, Upgrades},
};

/// What an [`App`] can say about its types.
pub trait AppScenes {
    /// Annotates a type that you cannot put attributes on.
    fn annotate<T: 'static>(&mut self, annotation: impl Annotation) -> &mut Self;

    /// Annotates a member of such a type: a field, a variant, or a variant's field as `"Variant.field"`.
    fn annotate_member<T: 'static>(&mut self, member: &str, annotation: impl Annotation) -> &mut Self;

    /// Makes the tree call a component's hooks. Needs the feature `behaviours`.
    #[cfg(feature = "behaviours")]
    fn add_behaviour<B: Behaviour>(&mut self) -> &mut Self;

    /// Lets an asset type be a `.asset.json` file, or be written inline in a `Handle` field. Call it after
    /// `AssetPlugin` is added.
    fn register_data_asset<A: Asset + FromReflect + GetTypeRegistration + Reflect>(&mut self) -> &mut Self;

    /// Has one of the game's `States` saved, and the components that scope entities to it. Loading a game runs the
    /// transitions to the saved state.
    fn register_state<S: FreelyMutableState + FromReflect + GetTypeRegistration + Typed>(&mut self) -> &mut Self;

    /// Says what becomes of the messages of a type that wait when a game has been loaded, such as those that observers have
    /// written as the last game was despawned.
    fn messages_on_load<M: Message>(&mut self, rule: OnLoad) -> &mut Self;

    /// Sets the version that saves record. It is 0 by default, and never below that of an upgrade. A game refuses the saves
    /// of a later version.
    fn set_game_version(&mut self, version: u32) -> &mut Self;

    /// Says how the JSON of a type changed in a version of the game. Loading an older save passes each value of the type to
    /// `change`, and so does [`upgrade_project`](crate::WorldSaves::upgrade_project). A patch has only some fields.
    fn add_upgrade<T: TypePath>(
        &mut self,
        version: u32,
        change: impl Fn(&mut serde_json::Value) + Send + Sync + 'static,
    ) -> &mut Self;

    /// Writes the app's types to a types file, so that tools know them without compiling the game. Put it in the
    /// project's folder, with a name that ends in `.types.json`. An unchanged file is not touched.
    ///
    /// It logs and returns a warning for each field, variant or type of the game that files cannot hold.
    fn export_types(&mut self, path: impl AsRef<Path>) -> Result<Report, Report>;
}

impl AppScenes for App {
    #[cfg(feature = "behaviours")]
    fn add_behaviour<B: Behaviour>(&mut self) -> &mut Self {
        behaviour::add_behaviour::<B>(self.world_mut());
        self
    }

    fn annotate<T: 'static>(&mut self, annotation: impl Annotation) -> &mut Self {
        self.annotate_member::<T>("", annotation)
    }

    fn annotate_member<T: 'static>(&mut self, member: &str, annotation: impl Annotation) -> &mut Self {
        self.world_mut().get_resource_or_init::<ForeignAnnotations>().add(TypeId::of::<T>(), member, annotation);
        self
    }

    fn register_data_asset<A: Asset + FromReflect + GetTypeRegistration + Reflect>(&mut self) -> &mut Self {
        if !self.world().contains_resource::<Assets<A>>() {
            self.init_asset::<A>();
        }
        let loader = DataLoader::<A>::new(self.world_mut());
        AssetTypes::add::<A, A>(self.world_mut(), |asset| A::from_reflect(asset), Some);
        self.add_systems(PreUpdate, record::assets::note_originals::<A>.after(AssetTrackingSystems));
        self.register_asset_reflect::<A>().register_asset_loader(loader)
    }

    fn register_state<S: FreelyMutableState + FromReflect + GetTypeRegistration + Typed>(&mut self) -> &mut Self {
        self.register_type_mutable_state::<S>()
            .register_type::<DespawnOnEnter<S>>()
            .register_type::<DespawnOnExit<S>>()
            .register_type::<DisableOnEnter<S>>()
            .register_type::<DisableOnExit<S>>()
            .register_type::<EnableOnEnter<S>>()
            .register_type::<EnableOnExit<S>>()
    }

    fn messages_on_load<M: Message>(&mut self, rule: OnLoad) -> &mut Self {
        self.world_mut().get_resource_or_init::<MessageRules>().add::<M>(rule);
        self
    }

    fn set_game_version(&mut self, version: u32) -> &mut Self {
        let mut upgrades = self.world_mut().get_resource_or_init::<Upgrades>();
        upgrades.version = upgrades.version.max(version);
        self
    }

    fn add_upgrade<T: TypePath>(
        &mut self,
        version: u32,
        change: impl Fn(&mut serde_json::Value) + Send + Sync + 'static,
    ) -> &mut Self {
        let upgrade = Upgrade { version, of: T::short_type_path().into(), change: Arc::new(change) };
        self.world_mut().get_resource_or_init::<Upgrades>().add(upgrade);
        self
    }

    fn export_types(&mut self, path: impl AsRef<Path>) -> Result<Report, Report> {
        let (schema, warnings) = CodeTypes::schema(self.world_mut())?;
        files::write(path.as_ref(), to_types_file(&schema))?;
        if !warnings.diagnostics().is_empty() {
            log::warn!("{warnings}");
        }
        Ok(warnings)
    }
}
