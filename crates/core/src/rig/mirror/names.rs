//! Swaps the side in a name.

const OPPOSITES: [[&str; 2]; 5] = [["left", "right"], ["Left", "Right"], ["LEFT", "RIGHT"], ["l", "r"], ["L", "R"]];

/// The name of a joint, morph, event or marker on the other side, or the same name where it has no side.
pub fn mirrored_name(name: &str) -> String {
    words(name).map(opposite).collect()
}

fn opposite(word: &str) -> &str {
    let pair = OPPOSITES.iter().find(|pair| pair.contains(&word));
    pair.map_or(word, |[left, right]| if word == *left { right } else { left })
}

/// All of `name`, cut around what is not a letter and at the humps of camel case: `L`, `Hip`, `_`, `2`.
fn words(mut name: &str) -> impl Iterator<Item = &str> {
    std::iter::from_fn(move || {
        let mut last = name.chars().next()?;
        let ends_word = |&(at, letter): &(usize, char)| {
            let before = std::mem::replace(&mut last, letter);
            let leads_lower_case = name[at..].chars().nth(1).is_some_and(char::is_lowercase);
            let hump = letter.is_uppercase() && (before.is_lowercase() || leads_lower_case);
            hump || !letter.is_alphabetic() || !before.is_alphabetic()
        };
        let end = name.char_indices().skip(1).find(ends_word).map_or(name.len(), |(at, _)| at);
        let word;
        (word, name) = name.split_at(end);
        Some(word)
    })
}
