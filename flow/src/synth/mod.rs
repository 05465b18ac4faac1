//! Area and clock rate, from Yosys and nextpnr.
