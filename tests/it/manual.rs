//! The manual's links lead somewhere.

use crate::support::repository;
use std::path::{Path, PathBuf};

fn collect_pages(folder: &Path, pages: &mut Vec<PathBuf>) {
    for entry in std::fs::read_dir(folder).unwrap() {
        let path = entry.unwrap().path();
        if path.is_dir() {
            collect_pages(&path, pages);
        } else if path.extension().is_some_and(|extension| extension == "md") {
            pages.push(path);
        }
    }
}

/// Every page of the manual with its text, in order of path.
pub fn pages() -> Vec<(PathBuf, String)> {
    let readmes = ["README.md", "assets/README.md", "tools/README.md", "tools/speech/README.md"];
    let mut paths = readmes.map(|name| repository().join(name)).to_vec();
    collect_pages(&repository().join("docs"), &mut paths);
    paths.sort();
    paths.into_iter().map(|path| (path.clone(), std::fs::read_to_string(path).unwrap())).collect()
}

#[test]
fn the_contents_list_every_page() {
    let docs = repository().join("docs");
    let contents = std::fs::read_to_string(docs.join("README.md")).unwrap();
    for (path, _) in pages() {
        let Ok(page) = path.strip_prefix(&docs) else { continue };
        let link = page.to_str().unwrap().replace('\\', "/");
        assert!(link == "README.md" || contents.contains(&format!("]({link})")), "docs/README.md lacks {link}");
    }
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
