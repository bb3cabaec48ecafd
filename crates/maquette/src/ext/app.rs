//! Types, from an [`App`].

use std::{any::TypeId, path::Path};

use bevy_app::App;
use bevy_asset::{Asset, AssetApp, Assets};
use bevy_reflect::{FromReflect, GetTypeRegistration, Reflect};
use maquette_core::{Report, files, schema::to_types_file};

#[cfg(feature = "behaviours")]
use crate::behaviour::{self, Behaviour};
use crate::{
    annotations::{Annotation, ForeignAnnotations},
    prototype::DataLoader,
    types::CodeTypes,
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
        self.register_asset_reflect::<A>().register_asset_loader(loader)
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
