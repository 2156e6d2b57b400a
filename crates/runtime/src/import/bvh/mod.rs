//! BVH motion capture: a skeleton with one take, in the file's own units.

mod hierarchy;
mod motion;
#[cfg(test)]
mod tests;
mod words;

use moonrig_core::error::{Result, SourceLocation};
use moonrig_core::rig::{Model, Skeleton, Source};
use words::Words;

pub fn load(text: &str, file: &str) -> Result<Model> {
    let mut words = Words::new(text);
    read(&mut words).map_err(|error| error.at(&SourceLocation { file: file.into(), line: Some(words.line()) }))
}

fn read(words: &mut Words) -> Result<Model> {
    let (joints, layouts) = hierarchy::read(words)?;
    let take = motion::read(words, &joints, &layouts)?;
    let source = Source { format: "BVH".into(), unit: None, is_capture: true };
    Ok(Model { source, ..Model::new(Skeleton::new(joints, Vec::new()), vec![take]) })
}
