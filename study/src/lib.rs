//! Sweeps, plots and BookSim import for nocsmith networks.
