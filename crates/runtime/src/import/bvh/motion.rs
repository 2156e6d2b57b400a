//! Reads BVH's MOTION section, a row of numbers for each frame, as one clip with linear keys.

use super::hierarchy::{Column, Layout};
use super::tokens::{Tokens, number};
use crate::import::model::MAX_SECONDS;
use glam::{Quat, Vec3, Vec4};
use moonrig_core::error::{Result, bail};
use moonrig_core::rig::{Channel, Interpolation, Joint, RawClip, Track};
use std::sync::Arc;

/// The limit on frames times tracks: over an hour of 100 joints at 120 frames a second.
const MAX_KEYS: usize = 50_000_000;
/// The least time between frames, in seconds.
const MIN_FRAME_TIME: f64 = 1e-5;

pub fn read(tokens: &mut Tokens, joints: &[Joint], layouts: &[Layout]) -> Result<RawClip> {
    let mut keys: Vec<JointKeys> = layouts.iter().map(|layout| JointKeys::new(layout, &joints[layout.joint])).collect();
    let frames = frame_count(tokens, keys.iter().map(JointKeys::tracks).sum())?;
    let frame_time = frame_time(tokens, frames)?;
    read_frames(tokens, frames, &mut keys)?;
    let time = |frame: usize| (frame as f64 * frame_time) as f32;
    // With no channels, no rows vouch for the header's count.
    let keyed = if keys.iter().any(|keys| keys.tracks() > 0) { frames } else { 0 };
    let times: Arc<[f32]> = (0..keyed).map(time).collect();
    let length = time(frames.saturating_sub(1));
    let track =
        |(channel, values)| Track { channel, interpolation: Interpolation::Linear, times: times.clone(), values };
    Ok(RawClip::new("0".into(), keys.into_iter().flat_map(JointKeys::finish).map(track).collect())
        .with_min_duration(length))
}

fn frame_count(tokens: &mut Tokens, tracks: usize) -> Result<usize> {
    tokens.expect("Frames")?;
    tokens.accept(":");
    let frames = tokens.count("frames")?;
    if frames.saturating_mul(tracks.max(1)) > MAX_KEYS {
        bail!("{frames} frames of {tracks} tracks are past the limit of {MAX_KEYS} keys; cut the clip into parts");
    }
    Ok(frames)
}

fn frame_time(tokens: &mut Tokens, frames: usize) -> Result<f64> {
    if !tokens.accept("FrameTime") {
        tokens.expect("Frame")?;
        tokens.expect("Time")?;
    }
    tokens.accept(":");
    let seconds = tokens.number()?;
    if frames > 1 && seconds < MIN_FRAME_TIME {
        bail!("the frame time is {seconds}; give the seconds between frames, such as 0.0333333 for 30 a second");
    }
    if frames.saturating_sub(1) as f64 * seconds > MAX_SECONDS {
        bail!("{frames} frames of {seconds} s last longer than the limit of {MAX_SECONDS} s");
    }
    Ok(seconds.abs())
}

fn read_frames(tokens: &mut Tokens, frames: usize, keys: &mut [JointKeys]) -> Result<()> {
    let width: usize = keys.iter().map(|keys| keys.layout.columns.len()).sum();
    // With no channels, every row is blank.
    let rows = if width == 0 { 0 } else { frames };
    // A number takes two bytes or more, whatever the header says.
    let capacity = rows.min(tokens.bytes_left() / (2 * width.max(1)));
    for values in keys.iter_mut().flat_map(|keys| keys.values.iter_mut().flatten()) {
        values.reserve_exact(capacity);
    }
    let mut numbers = Vec::with_capacity(width);
    for frame in 0..rows {
        let Some(row) = tokens.row() else { bail!("the file ends after {frame} frames, but its header says {frames}") };
        read_row(row, width, &mut numbers)?;
        let mut numbers = numbers.iter().copied();
        for joint_keys in keys.iter_mut() {
            joint_keys.add_frame(&mut numbers);
        }
    }
    if tokens.row().is_some() {
        bail!("the file goes on after the {frames} frames that its header says; correct 'Frames:'");
    }
    Ok(())
}

fn read_row(row: &str, width: usize, numbers: &mut Vec<f32>) -> Result<()> {
    numbers.clear();
    let mut tokens = row.split_whitespace();
    for word in tokens.by_ref().take(width) {
        numbers.push(number(word)? as f32);
    }
    match numbers.len() + tokens.count() {
        count if count == width => Ok(()),
        count => bail!("this frame has {count} numbers, but the joints have {width} channels"),
    }
}

/// One joint's keys so far.
struct JointKeys<'a> {
    layout: &'a Layout,
    joint: &'a Joint,
    /// The keys of translation, rotation and scale, each present if the joint has a column for it.
    values: [Option<Vec<Vec4>>; 3],
    /// A mask that is 1 on each axis that has a position column.
    position_axes: Vec3,
}

impl<'a> JointKeys<'a> {
    fn new(layout: &'a Layout, joint: &'a Joint) -> Self {
        let mut keys = Self { layout, joint, values: Default::default(), position_axes: Vec3::ZERO };
        for column in &layout.columns {
            match *column {
                Column::Position(axis) => {
                    keys.values[0] = Some(Vec::new());
                    keys.position_axes[axis] = 1.0;
                }
                Column::Rotation(_) => keys.values[1] = Some(Vec::new()),
                Column::Scale(_) => keys.values[2] = Some(Vec::new()),
            }
        }
        keys
    }

    fn tracks(&self) -> usize {
        self.values.iter().flatten().count()
    }

    fn add_frame(&mut self, numbers: &mut impl Iterator<Item = f32>) {
        let mut local = self.joint.rest;
        for (column, number) in self.layout.columns.iter().zip(numbers) {
            match *column {
                Column::Position(axis) => local.translation[axis] = number,
                Column::Rotation(axis) => {
                    local.rotation *= Quat::from_axis_angle(Vec3::AXES[axis], number.to_radians())
                }
                Column::Scale(axis) => local.scale[axis] = number,
            }
        }
        let frame = [local.translation.extend(0.0), local.rotation.into(), local.scale.extend(0.0)];
        for (values, value) in self.values.iter_mut().zip(frame) {
            if let Some(values) = values {
                values.push(value);
            }
        }
    }

    fn finish(mut self) -> impl Iterator<Item = (Channel, Vec<Vec4>)> {
        let offset = self.joint.rest.translation * self.position_axes;
        // A root travels, so only its height says anything.
        let evidence = if self.joint.parent.is_some() { offset } else { offset * Vec3::Y };
        if let Some(positions) = &mut self.values[0]
            && is_relative_to_offset(positions, evidence)
        {
            for position in positions {
                *position = (*position + offset.extend(0.0)).clamp(Vec4::MIN, Vec4::MAX);
            }
        }
        let tracks = Channel::of_joint(self.layout.joint).into_iter().zip(self.values);
        tracks.filter_map(|(channel, values)| Some((channel, values.filter(|values| !values.is_empty())?)))
    }
}

/// Guesses whether a joint's positions are relative to its OFFSET.
///
/// Most writers give the whole position, and the file does not say. But read as whole, a relative track starts nearer
/// its parent than its offset, and at some time collapses onto the parent.
fn is_relative_to_offset(positions: &[Vec4], offset: Vec3) -> bool {
    let is_within =
        |position: &Vec4, fraction: f32| position.truncate().dot(offset) < fraction * offset.length_squared();
    positions.first().is_some_and(|first| is_within(first, 0.5))
        && positions.iter().any(|position| is_within(position, 0.05))
}
