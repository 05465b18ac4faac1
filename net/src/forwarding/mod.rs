//! Endpoints that stop accepting while their own output is blocked.
