//! `maquette-editor` on an X server of its own, with a real mouse and keyboard.

use std::{
    io::{BufRead, BufReader},
    path::Path,
    process::{Child, Command, Stdio},
    sync::mpsc::{Receiver, channel},
    time::Duration,
};

struct KillOnDrop(Child);

impl Drop for KillOnDrop {
    fn drop(&mut self) {
        // These fail only if the process has ended already.
        _ = self.0.kill();
        _ = self.0.wait();
    }
}

pub struct RealWindow {
    editor: KillOnDrop,
    /// The lines of the editor's log.
    log: Receiver<String>,
    display: String,
    _server: KillOnDrop,
}

impl RealWindow {
    pub fn open(folder: &Path) -> Self {
        let mut server = Command::new("Xvfb");
        let mut server = KillOnDrop(
            server.args(["-displayfd", "1", "-screen", "0", "2400x900x24"]).stdout(Stdio::piped()).spawn().unwrap(),
        );
        let display = format!(":{}", BufReader::new(server.0.stdout.take().unwrap()).lines().next().unwrap().unwrap());
        let mut editor = Command::new(env!("CARGO_BIN_EXE_maquette-editor"));
        editor
            .arg(folder)
            .env("DISPLAY", &display)
            .env("WINIT_X11_SCALE_FACTOR", "1")
            .env("RUST_LOG", "error,maquette_editor=trace");
        let mut editor = KillOnDrop(editor.stderr(Stdio::piped()).spawn().unwrap());
        let (sender, log) = channel();
        let lines = BufReader::new(editor.0.stderr.take().unwrap()).lines();
        std::thread::spawn(move || lines.map_while(Result::ok).try_for_each(|line| sender.send(line)));
        let window = Self { editor, log, display, _server: server };
        window.wait(15);
        window.focus();
        window
    }

    /// Moves the editor's window to the origin and gives it the focus, since there is no window manager.
    pub fn focus(&self) {
        self.xdotool(&[
            "search",
            "--name",
            "Maquette$",
            "windowmove",
            "0",
            "0",
            "windowraise",
            "windowfocus",
            "--sync",
        ]);
        self.wait(3);
    }

    fn xdotool(&self, arguments: &[&str]) -> String {
        String::from_utf8(
            Command::new("xdotool").env("DISPLAY", &self.display).args(arguments).output().unwrap().stdout,
        )
        .unwrap()
    }

    pub fn has_window(&self, name: &str) -> bool {
        !self.xdotool(&["search", "--onlyvisible", "--name", name]).is_empty()
    }

    /// Waits for some frames to pass, or for the editor to end.
    pub fn wait(&self, frames: usize) {
        let is_frame = |line: &String| {
            assert!(!line.contains("panicked") && !line.contains("ERROR"), "{line}");
            line.contains("the panels took")
        };
        // Earlier frames do not count, but their lines are checked for errors too.
        for line in self.log.try_iter() {
            is_frame(&line);
        }
        let mut seen = 0;
        while seen < frames
            && let Ok(line) = self.log.recv_timeout(Duration::from_secs(120))
        {
            seen += usize::from(is_frame(&line));
        }
    }

    pub fn send(&mut self, command: &[&str]) {
        self.xdotool(command);
        self.wait(if command[0] == "mousemove" { 2 } else { 5 });
    }

    pub fn has_ended_well(&mut self) -> bool {
        let mut statuses = (0..300).map(|_| {
            std::thread::sleep(Duration::from_millis(100));
            self.editor.0.try_wait().unwrap()
        });
        statuses.find_map(|status| status).is_some_and(|status| status.success())
    }
}
