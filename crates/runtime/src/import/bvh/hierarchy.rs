//! Reads BVH's HIERARCHY section: the joints, parents first, and what each column of a frame moves.

use super::tokens::{Tokens, shortened};
use crate::import::model::MAX_JOINTS;
use glam::DVec3;
use moonrig_core::error::{Result, bail};
use moonrig_core::math::Transform;
use moonrig_core::rig::{Joint, unique_names};

const MAX_DEPTH: usize = 1024;
/// Three axes each of position, rotation and scale.
const MAX_COLUMNS: usize = 9;

/// What one number of a frame moves, with its axis from 0 to 2.
#[derive(Clone, Copy)]
pub enum Column {
    Position(usize),
    Rotation(usize),
    Scale(usize),
}

/// One joint's CHANNELS line. A frame holds these lists one after another.
pub struct Layout {
    pub joint: usize,
    pub columns: Vec<Column>,
}

/// Reads up to and including the word MOTION.
pub fn read(tokens: &mut Tokens) -> Result<(Vec<Joint>, Vec<Layout>)> {
    tokens.expect("HIERARCHY")?;
    let mut tree = Tree::default();
    loop {
        match tree.open.last() {
            Some(&joint) => tree.read_statement(joint, tokens)?,
            None if tokens.accept("ROOT") => tree.begin(Some(tokens.name()), tokens)?,
            None if tree.joints.is_empty() => return tokens.unexpected("'ROOT'"),
            // Some writers repeat the heading for each root.
            None if tokens.accept("HIERARCHY") => {}
            None if tokens.accept("MOTION") => return Ok(tree.finish()),
            None => return tokens.unexpected("'MOTION'"),
        }
    }
}

#[derive(Default)]
struct Tree<'a> {
    joints: Vec<Joint>,
    /// Each joint's name in the file. An End Site has none.
    names: Vec<Option<&'a str>>,
    layouts: Vec<Layout>,
    /// The joints whose braces are open, outermost first.
    open: Vec<usize>,
}

impl<'a> Tree<'a> {
    fn read_statement(&mut self, joint: usize, tokens: &mut Tokens<'a>) -> Result<()> {
        if tokens.accept("OFFSET") {
            let offset = DVec3::new(tokens.number()?, tokens.number()?, tokens.number()?);
            self.joints[joint].rest.translation = offset.as_vec3();
        } else if tokens.accept("CHANNELS") {
            if self.layouts.last().is_some_and(|layout| layout.joint >= joint) {
                bail!("a joint has one CHANNELS line, before its children; is a brace missing or extra?");
            }
            self.layouts.push(Layout { joint, columns: columns(tokens)? });
        } else if tokens.accept("JOINT") {
            self.begin(Some(tokens.name()), tokens)?;
        } else if tokens.accept("End") || tokens.accept("EndSite") {
            tokens.name();
            self.begin(None, tokens)?;
        } else if tokens.accept("}") {
            self.open.pop();
        } else {
            return tokens.unexpected("OFFSET, CHANNELS, JOINT, End Site or '}'");
        }
        Ok(())
    }

    fn begin(&mut self, name: Option<&'a str>, tokens: &mut Tokens) -> Result<()> {
        if self.joints.len() == MAX_JOINTS {
            bail!("the file has more than the limit of {MAX_JOINTS} joints");
        }
        if self.open.len() == MAX_DEPTH {
            bail!("joints are nested past the limit of {MAX_DEPTH}");
        }
        self.joints.push(Joint { name: String::new(), parent: self.open.last().copied(), rest: Transform::IDENTITY });
        self.names.push(name);
        self.open.push(self.joints.len() - 1);
        tokens.expect("{")
    }

    /// Gives every joint a unique name. The file's names are given out first, so that an End Site never takes one.
    fn finish(mut self) -> (Vec<Joint>, Vec<Layout>) {
        let (named, ends): (Vec<usize>, Vec<usize>) = (0..self.joints.len()).partition(|&j| self.names[j].is_some());
        let mut names = unique_names(named.iter().map(|&joint| self.names[joint]));
        for &end in &ends {
            let parent = self.joints[end].parent.and_then(|parent| named.binary_search(&parent).ok());
            // The name is cut, or one long name could be copied to every joint.
            let stem: String = parent.map_or("", |parent| &names[parent]).chars().take(256).collect();
            names.push(stem + "_End");
        }
        for (&joint, name) in named.iter().chain(&ends).zip(unique_names(names.iter().map(|name| Some(&name[..])))) {
            self.joints[joint].name = name;
        }
        (self.joints, self.layouts)
    }
}

fn columns(tokens: &mut Tokens) -> Result<Vec<Column>> {
    match tokens.count("channels")? {
        count @ ..=MAX_COLUMNS => (0..count).map(|_| column(tokens.needed("a channel")?)).collect(),
        count => bail!("a joint has {count} channels; the limit is {MAX_COLUMNS}"),
    }
}

fn column(word: &str) -> Result<Column> {
    let lower = word.to_ascii_lowercase();
    let axis = ['x', 'y', 'z'].iter().position(|axis| lower.starts_with(*axis));
    Ok(match (axis, lower.get(1..)) {
        (Some(axis), Some("position")) => Column::Position(axis),
        (Some(axis), Some("rotation")) => Column::Rotation(axis),
        (Some(axis), Some("scale")) => Column::Scale(axis),
        _ => bail!("expected a channel such as Xposition or Zrotation, but found '{}'", shortened(word)),
    })
}
