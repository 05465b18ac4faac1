//! Offline algorithms for nocsmith networks: placement, collectives and route-table protocols.
