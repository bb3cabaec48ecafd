//! Cubos: `.cubos` files in the older form, with `imports` and `entities`, and in the newer, with `#children`.

mod emit;
mod sources;
mod structure;
mod transform;

use std::path::Path;

use crate::output::Output;

pub(crate) fn convert(folder: &Path) -> Output {
    let mut output = Output::default();
    let sources = sources::Sources::read(folder, &mut output.report);
    let scenes = structure::lay_out(&sources, &mut output.report);
    emit::emit(&sources, &scenes, &mut output);
    output
}
