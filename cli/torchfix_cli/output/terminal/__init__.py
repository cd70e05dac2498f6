"""Output for people, drawn with rich."""
