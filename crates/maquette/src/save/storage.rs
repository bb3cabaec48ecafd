//! Where slots are kept: in files, or on the web in `localStorage`, with paths as keys.

#[cfg(not(target_arch = "wasm32"))]
pub(super) use files::{list, open, remove, write};
#[cfg(target_arch = "wasm32")]
pub(super) use web::{list, open, remove, write};

#[cfg(not(target_arch = "wasm32"))]
mod files {
    use std::{fs, io, path::Path};

    use maquette_core::Report;

    pub fn list(folder: &Path) -> io::Result<Vec<String>> {
        // An empty path is the present folder.
        match fs::read_dir(Path::new(".").join(folder)) {
            Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(Vec::new()),
            entries => entries?.map(|entry| Ok(entry?.file_name().to_string_lossy().into_owned())).collect(),
        }
    }

    pub fn open(path: &Path) -> io::Result<fs::File> {
        fs::File::open(path)
    }

    pub fn write(path: &Path, bytes: &[u8]) -> Result<(), Report> {
        maquette_core::files::write(path, bytes)
    }

    pub fn remove(path: &Path) -> io::Result<()> {
        fs::remove_file(path)
    }
}

#[cfg(target_arch = "wasm32")]
mod web {
    use std::{io, path::Path};

    use js_sys::{
        Array, Function, Object, Reflect,
        wasm_bindgen::{JsCast, JsValue},
    };
    use maquette_core::{Code, Diagnostic, Report};

    fn io_error(error: JsValue) -> io::Error {
        io::Error::other(format!("{error:?}"))
    }

    fn storage() -> io::Result<Object> {
        Reflect::get(&js_sys::global(), &"localStorage".into()).and_then(JsCast::dyn_into).map_err(io_error)
    }

    fn call(method: &str, path: &Path, text: Option<&str>) -> io::Result<JsValue> {
        let storage = storage()?;
        let method: Function = Reflect::get(&storage, &method.into()).and_then(JsCast::dyn_into).map_err(io_error)?;
        let arguments: Array = [&*path.to_string_lossy()].into_iter().chain(text).map(JsValue::from).collect();
        Reflect::apply(&method, &storage, &arguments).map_err(io_error)
    }

    pub fn list(folder: &Path) -> io::Result<Vec<String>> {
        let keys = Object::keys(&storage()?).into_iter().filter_map(|key| key.as_string());
        let name_in_folder = |key: String| {
            let path = Path::new(&key);
            Some(path.file_name().filter(|_| path.parent() == Some(folder))?.to_string_lossy().into_owned())
        };
        Ok(keys.filter_map(name_in_folder).collect())
    }

    pub fn open(path: &Path) -> io::Result<io::Cursor<String>> {
        Ok(io::Cursor::new(call("getItem", path, None)?.as_string().ok_or(io::ErrorKind::NotFound)?))
    }

    /// The browser replaces an item in one step, and keeps the old one if the new one does not fit.
    pub fn write(path: &Path, bytes: &[u8]) -> Result<(), Report> {
        call("setItem", path, Some(&String::from_utf8_lossy(bytes))).map(drop).map_err(|error| {
            let unwritten = Diagnostic::error(Code::Io, "the browser did not take the save").caused_by(&error);
            unwritten.hint("remove another slot, or allow this site to store data").into()
        })
    }

    pub fn remove(path: &Path) -> io::Result<()> {
        call("removeItem", path, None).map(drop)
    }
}
