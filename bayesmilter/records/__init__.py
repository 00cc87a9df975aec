"""The plain data that passes between the store, the filter and its front ends."""
