//! Keys for new entities.

use std::hash::{BuildHasher, RandomState};

/// Without the letters that pass for digits.
const LETTERS: &[u8; 32] = b"0123456789abcdefghjkmnpqrstvwxyz";
const RANDOM_LETTERS: usize = 6;
const LONGEST_STEM: usize = 24;

/// A key such as `crate-k3f9a0`: readable, and random enough that two branches do not pick the same.
pub fn new_key(name: &str) -> String {
    let mut key = String::with_capacity(name.len().min(LONGEST_STEM) + RANDOM_LETTERS + 2);
    for letter in name.chars().take(LONGEST_STEM) {
        match letter.is_alphanumeric() {
            true => key.extend(letter.to_lowercase()),
            false => key.extend((!key.is_empty() && !key.ends_with('-')).then_some('-')),
        }
    }
    key.push_str(if key.is_empty() {
        "entity-"
    } else if key.ends_with('-') {
        ""
    } else {
        "-"
    });
    let bits = RandomState::new().hash_one(());
    key.extend((0..RANDOM_LETTERS).map(|place| char::from(LETTERS[(bits >> (5 * place)) as usize % LETTERS.len()])));
    key
}
