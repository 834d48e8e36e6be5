mod audit;
mod model;
mod source;
