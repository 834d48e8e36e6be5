//! Static pages. They need no server and load nothing: styles, script and charts are inline.

mod chart;
mod own;
mod page;
mod people;
mod site;

pub use own::own_page;
pub use site::site;
