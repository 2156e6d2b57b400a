//! Each system's notices of a save, fed by hand on a made-up clock.

use super::*;
use notify::event::{CreateKind, DataChange, MetadataKind};

const WRITE: EventKind = EventKind::Modify(ModifyKind::Data(DataChange::Content));
const CREATE: EventKind = EventKind::Create(CreateKind::File);

const fn rename(mode: RenameMode) -> EventKind {
    EventKind::Modify(ModifyKind::Name(mode))
}

/// Watches `hero.tuned` and its folder.
struct Bench {
    folder: tempfile::TempDir,
    shared: Shared,
    now: Instant,
}

impl Bench {
    fn new() -> Self {
        let folder = tempfile::tempdir().unwrap();
        let targets = [folder.path().join("hero.tuned"), folder.path().into()].into();
        Self { folder, shared: Shared { targets, ..Shared::default() }, now: Instant::now() }
    }

    fn path(&self, name: &str) -> PathBuf {
        self.folder.path().join(name)
    }

    fn notice(&mut self, kind: EventKind, name: &str) {
        self.shared.notice(&Event::new(kind).add_path(self.path(name)), self.now);
    }

    fn settles_after(&mut self, milliseconds: u64) -> bool {
        self.now += Duration::from_millis(milliseconds);
        self.shared.take_settled(self.now)
    }
}

#[test]
fn a_dragged_slider_reloads_in_every_frame_on_each_system() {
    let any = rename(RenameMode::Any);
    let modified = EventKind::Modify(ModifyKind::Any);
    let metadata = EventKind::Modify(ModifyKind::Metadata(MetadataKind::Any));
    let linux = [
        (CREATE, "draft"),
        (WRITE, "draft"),
        (rename(RenameMode::From), "draft"),
        (rename(RenameMode::To), "hero.tuned"),
    ];
    let removed = EventKind::Remove(notify::event::RemoveKind::Any);
    let windows = [(removed, "hero.tuned"), linux[2], linux[3], (modified, ""), (modified, "hero.tuned")];
    let macos = [
        (CREATE, "draft"),
        (any, "draft"),
        (WRITE, "draft"),
        (CREATE, "hero.tuned"),
        (any, "hero.tuned"),
        (metadata, "hero.tuned"),
        (WRITE, "hero.tuned"),
    ];
    for notices in [&linux[..], &windows, &macos] {
        let mut bench = Bench::new();
        for frame in 0..30 {
            std::fs::write(bench.path("draft"), "x".repeat(frame)).unwrap();
            std::fs::rename(bench.path("draft"), bench.path("hero.tuned")).unwrap();
            for (kind, name) in notices {
                bench.notice(*kind, name);
            }
            assert!(bench.settles_after(7), "frame {frame} of {notices:?}");
        }
    }
}

#[test]
fn a_file_that_is_moved_away_and_written_in_parts_is_waited_for() {
    for mode in [RenameMode::From, RenameMode::Any] {
        let mut bench = Bench::new();
        std::fs::write(bench.path("hero.tuned"), "old").unwrap();
        bench.notice(rename(RenameMode::Any), "hero.tuned");
        assert!(bench.settles_after(7));

        std::fs::rename(bench.path("hero.tuned"), bench.path("hero.tuned~")).unwrap();
        bench.notice(rename(mode), "hero.tuned");
        bench.notice(rename(RenameMode::Any), "hero.tuned~");
        for text in ["half", "half and the rest"] {
            assert!(!bench.settles_after(30));
            std::fs::write(bench.path("hero.tuned"), text).unwrap();
            bench.notice(WRITE, "hero.tuned");
        }
        assert_eq!([30, 30, 30].map(|wait| bench.settles_after(wait)), [false, true, false]);
    }
}

#[test]
fn a_file_is_loaded_soon_after_its_writer_closes_it_unless_it_is_empty() {
    for (text, is_soon) in [("whole", true), ("", false)] {
        let mut bench = Bench::new();
        std::fs::write(bench.path("hero.tuned"), text).unwrap();
        bench.notice(WRITE, "hero.tuned");
        bench.notice(EventKind::Access(AccessKind::Close(AccessMode::Write)), "hero.tuned");
        assert_eq!(bench.settles_after(10), is_soon);
    }
}

#[test]
fn a_change_with_no_notice_is_found_by_looking() {
    let (bench, poller) = (Bench::new(), Poller::start());
    poller.look_at(vec![bench.path("hero.tuned")]);
    std::fs::write(bench.path("hero.tuned"), "new").unwrap();
    assert!((0..3000).any(|_| {
        std::thread::sleep(Duration::from_millis(10));
        poller.take_change()
    }));
}
