//! Keys for new entities.

use std::hash::{BuildHasher, RandomState};

use hashbrown::DefaultHashBuilder;

/// The letters of a key's random part, without those that pass for digits.
const LETTERS: &[u8; 32] = b"0123456789abcdefghjkmnpqrstvwxyz";
const RANDOM_LETTERS: usize = 6;
const LONGEST_STEM: usize = 24;

/// Makes keys such as `crate-k3f9a0`: readable, and random enough that two branches do not pick the same.
#[derive(Debug, Default)]
pub struct KeyMaker {
    random: DefaultHashBuilder,
    seed: Option<u64>,
    key: String,
}

impl KeyMaker {
    /// Another key that starts with `prefix`, and then with the name.
    pub fn make(&mut self, prefix: &str, name: &str) -> &str {
        let key = &mut self.key;
        prefix.clone_into(key);
        for letter in name.chars().take(LONGEST_STEM) {
            match letter {
                'a'..='z' | '0'..='9' => key.push(letter),
                _ if letter.is_alphanumeric() => key.extend(letter.to_lowercase()),
                _ if key.len() > prefix.len() && !key.ends_with('-') => key.push('-'),
                _ => {}
            }
        }
        if key.len() == prefix.len() {
            key.push_str("entity");
        }
        if !key.ends_with('-') {
            key.push('-');
        }
        let seed = self.seed.get_or_insert_with(|| RandomState::new().hash_one(()));
        *seed = seed.wrapping_add(1);
        let bits = self.random.hash_one(*seed);
        for place in 0..RANDOM_LETTERS {
            key.push(LETTERS[(bits >> (5 * place)) as usize % LETTERS.len()].into());
        }
        key
    }
}
