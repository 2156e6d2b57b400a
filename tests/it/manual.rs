//! The manual's scripts run, and its links lead somewhere.

use crate::support::{Project, repository};
use std::path::PathBuf;

fn pages() -> Vec<(PathBuf, String)> {
    let docs = std::fs::read_dir(repository().join("docs")).unwrap().map(|entry| entry.unwrap().path());
    let paths = docs.chain(
        ["README.md", "assets/README.md", "tools/README.md", "tools/speech/README.md"]
            .map(|name| repository().join(name)),
    );
    let paths = paths.filter(|path| path.extension().is_some_and(|extension| extension == "md"));
    paths.map(|path| (path.clone(), std::fs::read_to_string(path).unwrap())).collect()
}

#[test]
fn every_whole_script_runs_with_no_warning() {
    let project = Project::new();
    project.write("walk.lua", std::fs::read(repository().join("scripts/walk.lua")).unwrap());
    let mut count = 0;
    for (path, text) in pages() {
        let snippets = text.split("```lua\n").skip(1).map(|rest| rest.split("```").next().unwrap());
        for snippet in snippets.filter(|snippet| snippet.contains("require \"moonrig\"")) {
            project.write("snippet.lua", snippet);
            let command: &[&str] = if snippet.contains("mr.test(") { &["test"] } else { &["trace", "--seconds", "1"] };
            let ran = project.run(&[command, &["snippet.lua"]].concat());
            assert!(ran.code == Some(0) && !ran.err.contains("warning"), "{}: {}{}", path.display(), ran.err, ran.out);
            count += 1;
        }
    }
    assert!(count > 5);
}

#[test]
fn every_link_leads_to_a_file_and_a_heading() {
    let anchor = |heading: &str| {
        let words = heading.trim_start_matches('#').trim().to_lowercase().replace(' ', "-");
        words.replace(|c: char| !c.is_alphanumeric() && c != '-' && c != '_', "")
    };
    for (path, text) in pages() {
        for link in text.split("](").skip(1).map(|rest| rest.split(')').next().unwrap()) {
            let (file, heading) = link.split_once('#').unwrap_or((link, ""));
            let target = if file.is_empty() { path.clone() } else { path.with_file_name(file) };
            assert!(link.starts_with("https:") || target.exists(), "{}: {link}", path.display());
            if !heading.is_empty() {
                let target = std::fs::read_to_string(target).unwrap();
                let found = target.lines().any(|line| line.starts_with('#') && anchor(line) == heading);
                assert!(found, "{}: {link}", path.display());
            }
        }
    }
}
