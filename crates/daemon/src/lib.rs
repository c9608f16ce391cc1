//! Internal to rigcast: no API is promised.
