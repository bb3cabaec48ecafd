//! Loads data assets: reflected values in files of their own, or written inline.

use std::{
    any::TypeId,
    future::poll_fn,
    marker::PhantomData,
    sync::{Arc, Mutex, PoisonError, Weak},
    task::{Poll, Waker},
};

use bevy_asset::{Asset, AssetLoader, LoadContext, io::Reader};
use bevy_ecs::prelude::*;
use bevy_reflect::{Reflect, TypePath};
use hashbrown::HashSet;
use maquette_core::{Code, DATA_EXTENSION, Diagnostic, Report};

use crate::{stage::Stage, store::Store, types::Binding};

/// The Rust types that may be data assets.
#[derive(Resource, Default)]
pub(crate) struct DataTypes {
    types: HashSet<TypeId>,
    link: Arc<Mutex<Link>>,
}

/// A loader may be asked before the types are gathered, which takes the world.
#[derive(Default)]
struct Link {
    /// Weak, since the stage holds the server that holds the loaders.
    stage: Option<Result<Weak<Stage>, Report>>,
    waiting: Vec<Waker>,
}

impl DataTypes {
    pub fn contains(&self, id: TypeId) -> bool {
        self.types.contains(&id)
    }

    /// Gives the stage to the loaders that wait for it.
    pub fn answer(world: &mut World) {
        let link = world.resource::<Self>().link.clone();
        let link = || link.lock().unwrap_or_else(PoisonError::into_inner);
        if !link().waiting.is_empty() {
            link().stage = Some(Store::of(world).map(|store| Arc::downgrade(&store.stage)));
            link().waiting.drain(..).for_each(Waker::wake);
        }
    }
}

#[derive(TypePath)]
pub(crate) struct DataLoader<A>(Arc<Mutex<Link>>, PhantomData<fn() -> A>);

impl<A: Asset> DataLoader<A> {
    pub fn new(types: &mut DataTypes) -> Self {
        types.types.insert(TypeId::of::<A>());
        Self(types.link.clone(), PhantomData)
    }

    async fn stage(&self) -> Result<Arc<Stage>, Report> {
        let stage = poll_fn(|context| {
            let mut link = self.0.lock().unwrap_or_else(PoisonError::into_inner);
            link.stage.clone().map_or_else(
                || {
                    link.waiting.push(context.waker().clone());
                    Poll::Pending
                },
                Poll::Ready,
            )
        });
        stage.await?.upgrade().ok_or_else(Report::cancelled)
    }
}

impl<A: Asset + Reflect> AssetLoader for DataLoader<A> {
    type Asset = A;
    type Settings = ();
    type Error = BevyError;

    async fn load(&self, reader: &mut dyn Reader, _: &(), context: &mut LoadContext<'_>) -> Result<A> {
        let (stage, mut bytes) = (self.stage().await?, Vec::new());
        reader.read_to_end(&mut bytes).await?;
        let file =
            super::handles::file_of(context.path()).and_then(|file| stage.library.project().resolve(&file, None).ok());
        let (of, whole) = stage.library.data_asset(file.as_ref(), &bytes)?;
        let value = match stage.types.binding(of) {
            Binding::Asset(native, _) => {
                stage.build(*native, &whole).map_err(|unbuilt| Report::from(*unbuilt))?.take().ok()
            }
            _ => None,
        };
        value.ok_or_else(|| {
            let message = format!("this is a `{}`, and not a `{}`", stage.types.schema[of].name, A::short_type_path());
            Report::from(Diagnostic::error(Code::InvalidAsset, message).hint("load it as that type")).into()
        })
    }

    fn extensions(&self) -> &[&str] {
        const EXTENSIONS: &[&str] = &[DATA_EXTENSION.split_at(1).1];
        EXTENSIONS
    }
}
