# What `score` tells people of default.json's errors. It is shown for no other detector.
# After a refit, renew docs/accuracy.md, then the identity and the figures here: a test compares them.
detector: extended-41bfb3f99ce7
brief: >-
  In small tests this detector wrongly flagged 0.5% of 207 genuine clips, and caught 89% of 261 edits by
  speech editors. It does worse on meetings, on compressed sound and on short pasted words.
material: >-
  These rates were measured on short clips from public corpora and from research papers' demo pages. The
  sets are small, and the detector was designed with some of them in view, which flatters it. Other
  material can do worse.
rates:  # `flagged` is in percent, and `row` is the first cell of its row in docs/accuracy.md
  - {row: All, files: 207, flagged: 0.5, interval: [0, 3], genuine: true,
     material: "Genuine calls, broadcasts and readings, in five languages"}
  - {row: All edits, files: 261, flagged: 89, interval: [84, 92],
     material: "Edits by eleven research speech editors"}
  - {row: Pasted into the real waveform, files: 33, flagged: 70, interval: [51, 84],
     material: "Those of them that were pasted into the real recording"}
  - {row: "All edits, after MP3 at 64 kbit/s", files: 261, flagged: 86, interval: [81, 90],
     material: "All those edits, saved as MP3"}
  - {row: "All edits, after Opus at 24 kbit/s", files: 261, flagged: 59, interval: [52, 65],
     material: "All those edits, compressed like a voice message (Opus)"}
  - {row: Wholly synthetic, files: 75, flagged: 89, interval: [80, 95],
     material: "Wholly synthetic speech"}
  - {row: "Word edits, own words", files: 45, flagged: 40,
     material: "Readings with words replaced by the speaker's own, by program"}
  - {row: Degraded PartialEdit sample, files: 58, flagged: 3,
     material: "Short synthetic words in a real recording, after noise and compression"}
limits:
  - Meetings raise more false alarms, since a change of speaker can look like an insert. In calibration, 5 of 40 meeting clips were flagged.
  - It misses most short pasted words once the sound has been compressed.
  - It misses some kinds of synthetic voice altogether, and newer kinds have not been tested.
  - Where a speech editor remade the whole file, it often cannot say which words were changed.
  - Anyone who knows the method can evade it, for example by changing the speed slightly.
  - Too little long audio has been tested to confirm how often a span appears by chance.
