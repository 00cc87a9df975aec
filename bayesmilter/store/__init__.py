"""All the SQL, and no policy: the store keeps what the layers above it decide."""
