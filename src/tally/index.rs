//! Finds a group's number from its hash. Unlike a general hash table, it can be told to fetch a
//! hash's place into the cache ahead of time.

use prefetch_index::prefetch_index;

const FEWEST_SLOTS: usize = 64;

#[derive(Clone, Copy)]
#[repr(Rust, packed(4))]
struct Slot {
    hash: u64,
    number: u32,
}

const EMPTY: Slot = Slot { hash: 0, number: u32::MAX };

pub struct Index {
    /// A power of two of them, at most half of which are used.
    slots: Vec<Slot>,
    used: usize,
}

impl Default for Index {
    fn default() -> Self {
        Self { slots: vec![EMPTY; FEWEST_SLOTS], used: 0 }
    }
}

impl Index {
    #[inline(always)]
    pub fn warm(&self, hash: u64) {
        prefetch_index(&self.slots, self.wrapped(hash as usize));
    }

    #[inline(always)]
    pub fn find(&self, hash: u64) -> Option<u32> {
        Some(self.slots[self.place(hash)].number).filter(|number| *number != EMPTY.number)
    }

    /// Gives a new hash the next number, counting from 0.
    pub fn add(&mut self, hash: u64) -> u32 {
        if self.used * 2 >= self.slots.len() {
            self.grow();
        }
        let number = self.used as u32;
        self.put(Slot { hash, number });
        self.used += 1;
        number
    }

    #[inline(always)]
    fn wrapped(&self, place: usize) -> usize {
        place & (self.slots.len() - 1)
    }

    /// The slot that holds the hash, or the empty one where it belongs.
    #[inline(always)]
    fn place(&self, hash: u64) -> usize {
        let is_another = |slot: Slot| slot.hash != hash && slot.number != EMPTY.number;
        let mut at = self.wrapped(hash as usize);
        while is_another(self.slots[at]) {
            at = self.wrapped(at + 1);
        }
        at
    }

    fn put(&mut self, slot: Slot) {
        let at = self.place(slot.hash);
        self.slots[at] = slot;
    }

    #[cold]
    fn grow(&mut self) {
        let larger = vec![EMPTY; self.slots.len() * 2];
        let slots = std::mem::replace(&mut self.slots, larger);
        slots
            .into_iter()
            .filter(|slot| slot.number != EMPTY.number)
            .for_each(|slot| self.put(slot));
    }
}

#[test]
fn hashes_that_want_the_same_slot_keep_their_numbers_as_it_grows() {
    let hashes = || (0..500).flat_map(|high: u64| [high << 32, high << 32 | 0xffff_ffff]);
    let mut index = Index::default();
    for (number, hash) in (0..).zip(hashes()) {
        assert_eq!((index.find(hash), index.add(hash)), (None, number));
    }
    assert!(hashes().map(|hash| index.find(hash)).eq((0..1000).map(Some)));
}
