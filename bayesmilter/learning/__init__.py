"""What is learned, and when: the policies that the teacher and upkeep apply to the store."""
