//! Loads data assets: reflected values in files of their own, or written inline.

use std::{
    future::poll_fn,
    marker::PhantomData,
    sync::{Arc, Mutex, MutexGuard, PoisonError, Weak},
    task::{Poll, Waker},
};

use bevy_asset::{Asset, AssetLoader, LoadContext, io::Reader};
use bevy_ecs::prelude::*;
use bevy_reflect::{Reflect, TypePath};
use maquette_core::{Code, DATA_EXTENSION, Diagnostic, Report};

use super::PrototypeCache;
use crate::{assets, context::SceneContext, types::Binding};

/// Hands the world's context to the loaders. One may be asked to load before there is a context, and making one takes
/// the world, which a loader does not have.
#[derive(Resource, Clone, Default)]
pub(crate) struct LoaderContext(Arc<Mutex<Handover>>);

#[derive(Default)]
struct Handover {
    /// Weak, since the context holds the server that holds the loaders.
    context: Option<Result<Weak<SceneContext>, Report>>,
    waiting: Vec<Waker>,
}

impl LoaderContext {
    fn lock(&self) -> MutexGuard<'_, Handover> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// Gives the context to the loaders that wait for it.
    pub fn provide(world: &mut World) {
        let shared = world.resource::<Self>().clone();
        if shared.lock().waiting.is_empty() {
            return;
        }
        let context = PrototypeCache::of(world).map(|cache| Arc::downgrade(&cache.context));
        let mut handover = shared.lock();
        handover.context = Some(context);
        for waker in handover.waiting.drain(..) {
            waker.wake();
        }
    }

    async fn get(&self) -> Result<Arc<SceneContext>, Report> {
        let context = poll_fn(|task| {
            let mut handover = self.lock();
            if let Some(context) = &handover.context {
                return Poll::Ready(context.clone());
            }
            handover.waiting.push(task.waker().clone());
            Poll::Pending
        });
        context.await?.upgrade().ok_or_else(Report::cancelled)
    }
}

#[derive(TypePath)]
pub(crate) struct DataLoader<A>(LoaderContext, PhantomData<fn() -> A>);

impl<A: Asset> DataLoader<A> {
    pub fn new(world: &mut World) -> Self {
        Self(world.get_resource_or_init::<LoaderContext>().clone(), PhantomData)
    }
}

impl<A: Asset + Reflect> AssetLoader for DataLoader<A> {
    type Asset = A;
    type Settings = ();
    type Error = BevyError;

    async fn load(&self, reader: &mut dyn Reader, _: &(), load: &mut LoadContext<'_>) -> Result<A> {
        let context = self.0.get().await?;
        let mut bytes = Vec::new();
        reader.read_to_end(&mut bytes).await?;
        let file = assets::file_of(load.path()).and_then(|file| context.library.project().resolve(&file, None).ok());
        let (definition, whole) = context.library.data_asset(file.as_ref(), &bytes)?;
        if let Binding::Asset(native, _) = context.types.binding(definition)
            && let Ok(value) = context.build_unlinked(*native, &whole).map_err(|unbuilt| Report::from(*unbuilt))?.take()
        {
            return Ok(value);
        }
        let message =
            format!("this is a `{}`, and not a `{}`", context.types.schema[definition].name, A::short_type_path());
        Err(Report::from(Diagnostic::error(Code::InvalidAsset, message).hint("load it as that type")).into())
    }

    fn extensions(&self) -> &[&str] {
        const EXTENSIONS: &[&str] = &[DATA_EXTENSION.split_at(1).1];
        EXTENSIONS
    }
}
