//! A private X server with a real moonrig window on it. Nothing here reaches the user's display or sound server.

use crate::support::{Project, coverage};
use image::RgbImage;
use std::fs::File;
use std::io::{BufRead, BufReader};
use std::os::unix::fs::FileExt;
use std::path::Path;
use std::process::{Child, Command, Stdio};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

/// How long a test waits, which is far longer than anything takes, even on a busy machine.
const PATIENCE: Duration = Duration::from_secs(60);

/// Asks until there is an answer, or patience runs out.
pub fn eventually<T>(mut ask: impl FnMut() -> Option<T>) -> Option<T> {
    let began = Instant::now();
    loop {
        match ask() {
            None if began.elapsed() < PATIENCE => std::thread::sleep(Duration::from_millis(20)),
            answer => return answer,
        }
    }
}

/// A child that is ended, with time to tidy up, when this is dropped.
pub struct Process(pub Child);

impl Process {
    pub fn signal(&self, name: &str) {
        Command::new("sh").args(["-c", &format!("kill -{name} {}", self.0.id())]).status().unwrap();
    }
}

impl Drop for Process {
    fn drop(&mut self) {
        if matches!(self.0.try_wait(), Ok(None)) {
            self.signal("TERM");
            self.signal("CONT");
            let _ = self.0.wait();
        }
    }
}

pub struct Desktop {
    _server: Process,
    pub screen: Screen,
    display: String,
    /// Also holds the desktop's sockets and its `alsa.conf`, which starts with no devices.
    pub project: Project,
    _alone: MutexGuard<'static, ()>,
}

impl Desktop {
    /// Starts Xvfb with a screen of `size` pixels. A test that calls this needs Xvfb and xdotool.
    pub fn start(size: [u32; 2]) -> Self {
        // A window drawn in software takes every core, so two at once would only slow each other.
        static ALONE: Mutex<()> = Mutex::new(());

        let alone = ALONE.lock().unwrap_or_else(PoisonError::into_inner);
        let project = Project::new();
        let mut xvfb = Command::new("Xvfb");
        xvfb.args(["-displayfd", "1", "-nolisten", "tcp", "-noreset", "-nocursor", "-screen", "0"]);
        xvfb.arg(format!("{}x{}x24", size[0], size[1])).arg("-fbdir").arg(project.path(""));
        let mut server = Process(xvfb.stdout(Stdio::piped()).stderr(Stdio::null()).spawn().unwrap());
        let number = BufReader::new(server.0.stdout.as_mut().unwrap()).lines().next().expect("Xvfb failed").unwrap();
        let screen = Screen::open(&project.path("Xvfb_screen0"));
        project.write("alsa.conf", "");
        Self { _server: server, screen, display: format!(":{number}"), project, _alone: alone }
    }

    /// A program that sees only this desktop.
    pub fn command(&self, program: &str) -> Command {
        let mut command = Command::new(program);
        command.env("DISPLAY", &self.display).env_remove("WAYLAND_DISPLAY").env_remove("WAYLAND_SOCKET");
        command.env("XDG_RUNTIME_DIR", self.project.path("")).env("ALSA_CONFIG_PATH", self.project.path("alsa.conf"));
        command.env("PULSE_SERVER", format!("unix:{}", self.project.path("pulse.socket").display()));
        command.env("PULSE_COOKIE", self.project.path("pulse.cookie")).env("WINIT_X11_SCALE_FACTOR", "1");
        command.env("XDG_STATE_HOME", self.project.path("state")).stdin(Stdio::null());
        command
    }

    pub fn xdotool(&self, words: &str) {
        assert!(self.command("xdotool").args(words.split(' ')).status().unwrap().success(), "xdotool {words}");
    }

    /// Runs a script of the project, and returns once its window fills the screen and has the keyboard.
    pub fn open(&self, script: &str) -> Window {
        self.open_with(script, |_| ())
    }

    /// Runs a script as [`Self::open`] does, once `prepare` has added to the command.
    pub fn open_with(&self, script: &str, prepare: impl FnOnce(&mut Command)) -> Window {
        // The server takes a moment to clear away a window that has ended, whose picture would pass for a first frame.
        let is_drawn = |picture: &RgbImage| coverage(picture, |color| color != [0; 3]) > 0.5;
        eventually(|| (!is_drawn(&self.screen.picture())).then_some(())).expect("another window is still open");
        let [width, height] = self.screen.size;
        let mut command = self.command(env!("CARGO_BIN_EXE_moonrig"));
        command.args(["run", script, "--size", &format!("{width}x{height}")]).current_dir(self.project.path(""));
        prepare(&mut command);
        let mut process = Process(command.stderr(Stdio::piped()).spawn().unwrap());
        let (terminal, stderr) = (Arc::new(Mutex::new(Vec::new())), process.0.stderr.take().unwrap());
        let lines = terminal.clone();
        std::thread::spawn(move || {
            BufReader::new(stderr).lines().map_while(Result::ok).for_each(|line| lines.lock().unwrap().push(line));
        });
        let mut window = Window { process, terminal, read: 0 };
        window.await_picture(&self.screen, "a first frame", is_drawn);
        self.xdotool("search --name moonrig$ windowfocus --sync");
        window
    }
}

/// Xvfb's own pixels, which it keeps in a file of the XWD format.
pub struct Screen {
    file: File,
    pub size: [u32; 2],
    start: u64,
    stride: u64,
}

impl Screen {
    fn open(path: &Path) -> Self {
        let (file, mut header) = (File::open(path).unwrap(), [0; 80]);
        file.read_exact_at(&mut header, 0).unwrap();
        let field = |index: usize| u32::from_be_bytes(header.as_chunks().0[index]);
        // The header, with its length first, is followed by a table of 12-byte colours.
        Self { file, size: [field(4), field(5)], start: (field(0) + 12 * field(19)).into(), stride: field(12).into() }
    }

    pub fn row(&self, y: u32) -> Vec<[u8; 3]> {
        let mut bytes = vec![0; 4 * self.size[0] as usize];
        self.file.read_exact_at(&mut bytes, self.start + self.stride * u64::from(y)).unwrap();
        bytes.as_chunks().0.iter().map(|&[blue, green, red, _]| [red, green, blue]).collect()
    }

    pub fn picture(&self) -> RgbImage {
        let rows: Vec<_> = (0..self.size[1]).map(|y| self.row(y).into_flattened()).collect();
        RgbImage::from_raw(self.size[0], self.size[1], rows.concat()).unwrap()
    }
}

pub struct Window {
    pub process: Process,
    terminal: Arc<Mutex<Vec<String>>>,
    /// How many lines have been waited past.
    read: usize,
}

impl Window {
    /// Waits for the next line in the terminal that has `text` in it.
    #[track_caller]
    pub fn await_line(&mut self, text: &str) -> String {
        let (terminal, read) = (self.terminal.clone(), self.read);
        let find =
            || terminal.lock().unwrap().iter().cloned().enumerate().skip(read).find(|(_, line)| line.contains(text));
        let (index, line) = self.wait(&format!("the line '{text}'"), find);
        self.read = index + 1;
        line
    }

    #[track_caller]
    pub fn await_picture(&mut self, screen: &Screen, what: &str, holds: impl Fn(&RgbImage) -> bool) -> RgbImage {
        self.wait(what, || Some(screen.picture()).filter(&holds))
    }

    #[track_caller]
    fn wait<T>(&mut self, what: &str, mut ask: impl FnMut() -> Option<T>) -> T {
        let answer = eventually(|| ask().map(Some).or_else(|| self.process.0.try_wait().unwrap().map(|_| None)));
        let Some(Some(answer)) = answer else {
            panic!(
                "{what} never came; exit: {:?}, terminal: {:#?}",
                self.process.0.try_wait(),
                self.terminal.lock().unwrap()
            );
        };
        answer
    }

    /// How many lines in the terminal have `text` in them.
    pub fn count(&self, text: &str) -> usize {
        self.terminal.lock().unwrap().iter().filter(|line| line.contains(text)).count()
    }
}
