"""The extended method: cues, each measured against genuine speech. See docs/extended.md."""
