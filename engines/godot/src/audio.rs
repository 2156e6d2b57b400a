//! Plays a scene's lines through Godot's audio, each from its speaker's body.

use godot::classes::audio_stream_wav::Format;
use godot::classes::{AudioStreamPlayer, AudioStreamPlayer3D, AudioStreamWav};
use godot::prelude::*;
use moonrig_runtime::{Line, Result, Scene};
use std::collections::HashMap;
use std::path::PathBuf;

#[derive(Default)]
pub struct Speakers {
    streams: HashMap<PathBuf, Gd<AudioStreamWav>>,
    /// Each line's player by the line's id. A line that can't be played has none.
    players: HashMap<u64, Option<Gd<Node>>>,
}

impl Speakers {
    /// Starts the lines that are new, and stops those that have gone. A line with no body to come from plays under `home`.
    pub fn follow(
        &mut self,
        scene: &Scene,
        bus: &StringName,
        home: &Gd<Node>,
        body_of: impl Fn(&str) -> Option<Gd<Node3D>>,
    ) -> Result<()> {
        let lines = scene.lines();
        let ended = self.players.extract_if(|id, _| lines.iter().all(|line| line.id != *id));
        ended.filter_map(|(_, player)| player).filter(Gd::is_instance_valid).for_each(|mut player| player.queue_free());
        for line in &lines {
            let Some(path) = line.path.as_ref().filter(|_| !self.players.contains_key(&line.id)) else { continue };
            self.players.insert(line.id, None);
            let stream = self.streams.get(path).cloned().map_or_else(|| decoded(scene, line), Ok)?;
            let (mut parent, mut player) = match line.speaker.as_deref().and_then(&body_of) {
                Some(body) => (body.upcast::<Node>(), AudioStreamPlayer3D::new_alloc().upcast::<Node>()),
                None => (home.clone(), AudioStreamPlayer::new_alloc().upcast()),
            };
            // The two kinds of player share these by name, and have no class in common that has them.
            player.set("stream", &stream.to_variant());
            player.set("bus", &bus.to_variant());
            player.set("volume_linear", &line.volume.to_variant());
            parent.add_child(&player);
            player.call("play", &[line.position.to_variant()]);
            self.streams.insert(path.clone(), stream);
            self.players.insert(line.id, Some(player));
        }
        Ok(())
    }

    /// Forgets the decoded recordings, which a reload may have changed.
    pub fn forget(&mut self) {
        self.streams.clear();
    }
}

impl Drop for Speakers {
    fn drop(&mut self) {
        self.players
            .drain()
            .filter_map(|(_, player)| player)
            .filter(Gd::is_instance_valid)
            .for_each(|mut player| player.queue_free());
    }
}

fn decoded(scene: &Scene, line: &Line) -> Result<Gd<AudioStreamWav>> {
    let samples = scene.line_samples(line.id)?;
    let mut stream = AudioStreamWav::new_gd();
    stream.set_format(Format::FORMAT_16_BITS);
    stream.set_mix_rate(samples.rate.round() as i32);
    stream.set_stereo(samples.channels == 2);
    stream.set_data(&samples.data.iter().flat_map(|sample| sample.to_le_bytes()).collect::<Vec<u8>>().into());
    Ok(stream)
}
