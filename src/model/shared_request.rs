//! A request that many runs have in common, so that it is parsed and hashed once.

use std::cell::OnceCell;
use std::hash::{BuildHasher, Hash, Hasher};
use std::ops::{Deref, DerefMut};
use std::rc::Rc;

use serde::{Serialize, Serializer};

use super::Request;

/// It reads as a [`Request`]. Changing it leaves the other runs' as it was.
#[derive(Clone, Debug, Default)]
pub struct SharedRequest(Rc<Hashed>);

#[derive(Clone, Debug, Default)]
struct Hashed {
    request: Request,
    hash: OnceCell<u64>,
}

impl SharedRequest {
    /// The same for equal requests, in every run of the program.
    #[inline]
    pub fn fingerprint(&self) -> u64 {
        let Hashed { request, hash } = &*self.0;
        *hash.get_or_init(|| foldhash::quality::FixedState::default().hash_one(request))
    }
}

impl From<Request> for SharedRequest {
    fn from(request: Request) -> Self {
        Self(Rc::new(Hashed { request, hash: OnceCell::new() }))
    }
}

impl Deref for SharedRequest {
    type Target = Request;

    #[inline(always)]
    fn deref(&self) -> &Request {
        &self.0.request
    }
}

impl DerefMut for SharedRequest {
    #[inline]
    fn deref_mut(&mut self) -> &mut Request {
        let own = Rc::make_mut(&mut self.0);
        own.hash.take();
        &mut own.request
    }
}

impl Hash for SharedRequest {
    fn hash<H: Hasher>(&self, state: &mut H) {
        state.write_u64(self.fingerprint());
    }
}

impl Serialize for SharedRequest {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        self.0.request.serialize(serializer)
    }
}

#[test]
fn a_change_reaches_one_holder_and_its_fingerprint() {
    let first = SharedRequest::from(Request { cores: 4, ..Request::default() });
    let (before, mut second) = (first.fingerprint(), first.clone());
    second.cores = 8;

    assert_eq!((first.cores, first.fingerprint()), (4, before));
    assert_ne!(second.fingerprint(), before);
}
