//! Where a game's project is, if the game does not say.

use std::path::PathBuf;

use maquette_core::Source;

/// The folder that Bevy's own `assets` folder counts from.
pub(crate) fn base_folder() -> PathBuf {
    #[cfg(not(target_arch = "wasm32"))]
    return bevy_asset::io::file::FileAssetReader::get_base_path();
    #[cfg(target_arch = "wasm32")]
    return PathBuf::new();
}

#[cfg(not(target_arch = "wasm32"))]
pub(crate) fn default_project() -> impl Source {
    use maquette_core::{Folder, MANIFEST, pack::INDEX};
    // An export comes first, whatever variables Cargo has left in the environment.
    let exported = std::env::current_exe().ok().map(|program| program.with_file_name("assets"));
    let base = base_folder();
    let own = if [MANIFEST, INDEX].iter().any(|file| base.join(file).exists()) { base } else { base.join("assets") };
    Folder(exported.filter(|pack| pack.join(INDEX).exists()).unwrap_or(own))
}

/// An exported page has put the pack's files into the map `maquetteFiles` before it starts the game.
#[cfg(target_arch = "wasm32")]
pub(crate) fn default_project() -> impl Source {
    use js_sys::{Map, Uint8Array, wasm_bindgen::JsCast};
    let memory = maquette_core::Memory::default();
    if let Ok(files) =
        js_sys::Reflect::get(&js_sys::global(), &"maquetteFiles".into()).and_then(JsCast::dyn_into::<Map>)
    {
        files.for_each(&mut |bytes, path| {
            memory.insert(path.as_string().unwrap_or_default(), Uint8Array::new(&bytes).to_vec())
        });
    }
    memory
}
