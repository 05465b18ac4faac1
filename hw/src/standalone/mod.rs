//! Circuits round a network or one of its parts: synthesis harnesses and board self-tests.
