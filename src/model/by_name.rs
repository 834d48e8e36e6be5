//! A map from names, looked up several times for every job.

use foldhash::HashMap;

use super::digits::word;

/// A name of up to 15 bytes is its own key, so finding it follows no pointer.
#[derive(Clone, Debug)]
pub struct ByName<V> {
    short: HashMap<(u64, u64), V>,
    long: HashMap<Box<str>, V>,
}

#[inline(always)]
fn packed(name: &str) -> Option<(u64, u64)> {
    let (bytes, length) = (name.as_bytes(), name.len() as u64);
    (length < 16).then(|| (word(bytes), word(bytes.get(8..).unwrap_or_default()) | length << 56))
}

fn unpacked((first, rest): (u64, u64)) -> String {
    let bytes = [first.to_le_bytes(), rest.to_le_bytes()].concat();
    String::from_utf8_lossy(&bytes[..(rest >> 56) as usize]).into_owned()
}

impl<V> Default for ByName<V> {
    fn default() -> Self {
        Self { short: HashMap::default(), long: HashMap::default() }
    }
}

impl<V> ByName<V> {
    #[inline(always)]
    pub fn get(&self, name: &str) -> Option<&V> {
        match packed(name) {
            Some(key) => self.short.get(&key),
            None => self.long.get(name),
        }
    }

    pub fn insert(&mut self, name: &str, value: V) {
        match packed(name) {
            Some(key) => self.short.insert(key, value),
            None => self.long.insert(name.into(), value),
        };
    }

    /// `other` wins where both have a name.
    pub fn absorb(&mut self, other: Self) {
        self.short.extend(other.short);
        self.long.extend(other.long);
    }

    pub fn is_empty(&self) -> bool {
        self.short.is_empty() && self.long.is_empty()
    }

    pub fn iter(&self) -> impl Iterator<Item = (String, &V)> {
        let short = self.short.iter().map(|(key, value)| (unpacked(*key), value));
        short.chain(self.long.iter().map(|(name, value)| (name.to_string(), value)))
    }

    pub fn values(&self) -> impl Iterator<Item = &V> {
        self.short.values().chain(self.long.values())
    }
}
