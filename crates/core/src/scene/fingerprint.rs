//! A number that differs when two runs have come apart.

use super::Scene;

/// FNV-1a's, on words.
const PRIME: u64 = 0x100_0000_01b3;

impl Scene {
    /// Chained from the tick before, so that a difference never heals.
    pub fn fingerprint(&self, before: u64) -> u64 {
        let mut hash = before ^ 0xcbf2_9ce4_8422_2325;
        let mut add = |word: u64| hash = (hash ^ word).wrapping_mul(PRIME).rotate_left(29);
        for character in self.characters.values() {
            character.position.to_array().into_iter().chain([character.yaw]).map(f64::to_bits).for_each(&mut add);
            add(character.events.len() as u64);
            character.params.values().iter().for_each(|value| add(value.bits()));
            character.pose.bits().for_each(&mut add);
        }
        hash.wrapping_mul(PRIME)
    }
}
