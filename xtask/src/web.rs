//! Exports the 2D example for the web, and plays it in headless Chromium.

use std::{
    env, fs,
    path::Path,
    process::{Command, Stdio},
    time::Duration,
};

use tiny_http::{Header, Response, Server};

use crate::{Outcome, cargo, run};

const PATIENCE: Duration = Duration::from_secs(180);
/// The page's script sends a picture of each of these, whose background must have that colour.
const STOPS: [(&str, [u8; 3]); 4] = [
    ("menu", [0x1d, 0x23, 0x40]),
    ("meadow", [0x4a, 0x8f, 0x52]),
    ("cave", [0x2b, 0x26, 0x33]),
    ("loaded", [0x4a, 0x8f, 0x52]),
];

pub fn check(profile: &str) -> Outcome {
    let target = crate::target_folder();
    let program = target.join(format!("wasm32-unknown-unknown/{profile}/coins.wasm"));
    let out = target.join("web");
    let mut build = cargo("build --locked --package coins --target wasm32-unknown-unknown");
    if profile == "release" {
        build.arg("--release");
    }
    run(&mut build)?;
    run(cargo("run --locked --quiet -- export examples/coins --target web")
        .arg(out.join("coins"))
        .arg("--program")
        .arg(program))?;

    let server = Server::http("127.0.0.1:0").map_err(|error| error.to_string())?;
    let profile = tempfile::tempdir()?;
    let flags = "--headless --use-angle=swiftshader --enable-unsafe-swiftshader --window-size=960,680 --no-first-run \
        --disable-quic --disable-background-networking --disable-component-update --disable-sync";
    let mut browser = Command::new(env::var_os("CHROMIUM").unwrap_or("chromium".into()));
    browser.args(flags.split(' ')).arg(format!("--user-data-dir={}", profile.path().display()));
    // Chromium does not start as root with its sandbox.
    #[cfg(unix)]
    if std::os::unix::fs::MetadataExt::uid(&profile.path().metadata()?) == 0 {
        browser.arg("--no-sandbox");
    }
    browser.arg(format!("http://{}/index.html", server.server_addr())).stdout(Stdio::null()).stderr(Stdio::null());
    let mut browser = browser
        .spawn()
        .map_err(|error| format!("Chromium could not be started ({error}); set CHROMIUM to its path"))?;
    let outcome = serve(&server, &out);
    browser.kill()?;
    browser.wait()?;
    outcome?;
    println!("The export and its pictures are in {}.", out.display());
    Ok(())
}

fn serve(server: &Server, out: &Path) -> Outcome {
    let mut stops = STOPS.into_iter().peekable();
    while let Some(&(stop, colour)) = stops.peek() {
        let mut request = server.recv_timeout(PATIENCE)?.ok_or(format!("the page fell silent before `{stop}`"))?;
        let name = request.url().trim_start_matches('/').to_owned();
        let mut body = Vec::new();
        request.as_reader().read_to_end(&mut body)?;
        let (answer, kind) = match &*name {
            "log" => {
                println!("page: {}", String::from_utf8_lossy(&body));
                (Vec::new(), "text/plain")
            }
            "error" => return Err(format!("the page failed: {}", String::from_utf8_lossy(&body)).into()),
            "picture" => {
                fs::write(out.join(format!("{stop}.png")), &body)?;
                check_picture(stop, &body, colour)?;
                stops.next();
                (Vec::new(), "text/plain")
            }
            "index.html" => {
                let driver = format!("<body><script>{}</script>", include_str!("play.js"));
                (fs::read_to_string(out.join("coins/index.html"))?.replace("<body>", &driver).into(), "text/html")
            }
            _ if name.contains("..") => return Err(format!("the page asked for `{name}`").into()),
            _ => (
                fs::read(out.join("coins").join(&name))?,
                if name.ends_with(".js") { "text/javascript" } else { "application/octet-stream" },
            ),
        };
        request.respond(
            Response::from_data(answer)
                .with_header(Header::from_bytes("Content-Type", kind).map_err(|()| "a bad header")?),
        )?;
    }
    Ok(())
}

fn check_picture(stop: &str, png: &[u8], background: [u8; 3]) -> Outcome {
    let picture = image::load_from_memory(png)?.into_rgb8();
    let is_background =
        |pixel: &&image::Rgb<u8>| pixel.0.iter().zip(background).all(|(found, wanted)| found.abs_diff(wanted) < 6);
    let share = picture.pixels().filter(is_background).count() as f64 / picture.pixels().len() as f64;
    println!("{stop}: {:.1}% of the picture is its background", share * 100.0);
    if (0.5..0.998).contains(&share) { Ok(()) } else { Err(format!("`{stop}` is not what the page shows").into()) }
}
