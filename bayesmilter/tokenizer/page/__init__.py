"""HTML to what its reader sees. Imported on first use: much mail has no HTML."""
