"""From a message to a verdict for each of its recipients."""
