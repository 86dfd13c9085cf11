//! What the app says to commands and to its window, and where it listens.
