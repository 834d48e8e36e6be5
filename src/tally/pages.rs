//! A list that grows a page at a time, so that nothing moves and little room goes unused.

use std::ops::{Index, IndexMut};

const ITEMS_A_PAGE: usize = 256;

pub struct Pages<T>(Vec<Vec<T>>);

impl<T> Default for Pages<T> {
    fn default() -> Self {
        Self(Vec::new())
    }
}

impl<T> Pages<T> {
    pub fn push(&mut self, item: T) {
        match self.0.last_mut().filter(|page| page.len() < ITEMS_A_PAGE) {
            Some(page) => page.push(item),
            None => {
                let mut page = Vec::with_capacity(ITEMS_A_PAGE);
                page.push(item);
                self.0.push(page);
            }
        }
    }
}

impl<T> Index<u32> for Pages<T> {
    type Output = T;

    fn index(&self, number: u32) -> &T {
        &self.0[number as usize / ITEMS_A_PAGE][number as usize % ITEMS_A_PAGE]
    }
}

impl<T> IndexMut<u32> for Pages<T> {
    fn index_mut(&mut self, number: u32) -> &mut T {
        &mut self.0[number as usize / ITEMS_A_PAGE][number as usize % ITEMS_A_PAGE]
    }
}
