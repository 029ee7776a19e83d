pub mod samples;
pub mod up;
