//! A script inside someone else's loop: `cargo run --example game_loop --no-default-features`.
//!
//! The game has its own clock and its own controls. It hands moonrig inputs, and reads back states, events and matrices.

use moonrig::{Edge, Result, Scene};

/// Seconds. The game's frames are no whole number of ticks.
const FRAME: f64 = 1.0 / 45.0;

fn main() -> Result<()> {
    play()?.iter().for_each(|line| println!("{line}"));
    Ok(())
}

fn play() -> Result<Vec<String>> {
    let mut scene = Scene::open(concat!(env!("CARGO_MANIFEST_DIR"), "/scripts/combo.lua"))?;
    let hand = scene.character("hero")?.joint_index("right_hand")?;
    let (mut log, mut matrices) = (Vec::new(), Vec::new());
    for frame in 1..=180 {
        scene.set_key("w", frame > 135)?;
        if frame == 10 || frame == 28 {
            scene.fire("hero", "attack")?;
        }
        while scene.time() < f64::from(frame) * FRAME {
            if frame % 10 == 0 && scene.has_changed() {
                // A bad save is reported, and the last good version plays on.
                log.extend(scene.reload().err().map(|error| error.to_string()));
            } else {
                scene.step()?;
            }
            let hero = scene.character("hero")?;
            hero.world_matrices(&mut matrices);
            for event in hero.events().iter().filter(|event| event.name == "strike" && event.edge == Some(Edge::Open)) {
                let [.., x, y, z, _] = matrices[hand];
                log.push(format!(
                    "{:.2} s: '{}' strikes, with the hand at {x:.2} {y:.2} {z:.2}",
                    event.time,
                    hero.state("body")?
                ));
            }
        }
    }
    log.push(format!("she ends in '{}'", scene.character("hero")?.state("body")?));
    Ok(log)
}

#[test]
fn it_strikes_twice_and_walks_off() {
    let log = play().unwrap();
    assert!(
        log.len() == 3 && log[0].contains("'first'") && log[1].contains("'second'") && log[2].contains("'walk'"),
        "{log:?}"
    );
}
