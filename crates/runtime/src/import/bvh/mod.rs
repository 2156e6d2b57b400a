//! Imports BVH motion capture: a skeleton with one clip, in the file's units and axes. Every error names its line.

mod hierarchy;
mod motion;
#[cfg(test)]
mod tests;
mod tokens;

use moonrig_core::error::{Result, SourceLocation};
use moonrig_core::rig::{Model, Skeleton, Source};
use tokens::Tokens;

pub fn load(text: &str, file: &str) -> Result<Model> {
    let mut tokens = Tokens::new(text);
    read(&mut tokens).map_err(|error| error.at(&SourceLocation { file: file.into(), line: Some(tokens.line()) }))
}

fn read(tokens: &mut Tokens) -> Result<Model> {
    let (joints, layouts) = hierarchy::read(tokens)?;
    let clip = motion::read(tokens, &joints, &layouts)?;
    let source = Source { format: "BVH".into(), unit: None, is_capture: true };
    Ok(Model { source, ..Model::new(Skeleton::new(joints, Vec::new()), vec![clip]) })
}
