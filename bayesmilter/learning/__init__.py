"""Every rule about what is learned, when, and how it is taken back."""
