//! Figures that follow from a network without simulating it.
