//! Where in the past the window is looking, in ticks.

use std::ops::RangeInclusive;

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Review {
    pub cursor: f64,
    /// The loop as it was asked for, which a kept test or recording has.
    pub whole_range: Option<(u64, u64)>,
    /// The part of `whole_range` that the history holds, which is played.
    pub range: Option<(u64, u64)>,
}

impl Review {
    pub fn new(cursor: u64, range: Option<(u64, u64)>) -> Self {
        Self { cursor: cursor as f64, whole_range: range, range }
    }

    /// Moves the cursor on by `ticks`. Returns false once it has played up to the present.
    pub fn play(&mut self, ticks: f64, kept: RangeInclusive<u64>) -> bool {
        self.cursor += ticks;
        if let Some((from, to)) = self.range.map(|(from, to)| (from as f64, to as f64)) {
            if !(from..=to).contains(&self.cursor) {
                self.cursor = if self.cursor > to && self.cursor - ticks <= to {
                    from + (self.cursor - to) % (to - from)
                } else {
                    from
                };
            }
            return true;
        }
        let has_more = self.cursor <= *kept.end() as f64;
        self.keep_within(kept);
        has_more
    }

    /// Clamps the cursor and the loop to the ticks that are kept. A range that is left with no tick is dropped.
    pub fn keep_within(&mut self, kept: RangeInclusive<u64>) {
        let (first, last) = kept.into_inner();
        self.cursor = self.cursor.clamp(first as f64, last as f64);
        let asked = self.whole_range;
        let since = |first: u64| {
            let (from, to) = asked?;
            Some((from.max(first), to.min(last))).filter(|(from, to)| from < to)
        };
        self.whole_range = since(1);
        self.range = since(first);
    }

    /// The tick whose end is shown, or being moved toward.
    pub fn tick(&self) -> u64 {
        self.cursor.ceil() as u64
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_range_loops_and_without_one_it_plays_up_to_the_present() {
        let mut review = Review::new(3, Some((10, 20)));
        let cursors = [1.0, 8.0, 3.5, 25.0].map(|ticks| review.play(ticks, 1..=30).then_some(review.cursor));
        assert_eq!(cursors, [10.0, 18.0, 11.5, 16.5].map(Some));
        review.keep_within(25..=30);
        assert_eq!((review.range, review.play(4.0, 25..=30), review.play(4.0, 25..=30)), (None, true, false));
    }

    #[test]
    fn a_loop_longer_than_the_history_plays_in_part_and_is_remembered_whole() {
        let mut review = Review::new(0, Some((0, 50)));
        review.keep_within(25..=30);
        assert_eq!((review.whole_range, review.range), (Some((1, 30)), Some((25, 30))));
        review.keep_within(10..=30);
        assert_eq!(review.range, Some((10, 30)));
    }
}
