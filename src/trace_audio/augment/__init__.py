"""Audio that the project makes from other audio: edits and channels."""
