# The demo: synthetic words spliced into telephone prompts that ship with the package.
# A config passed with --configfile replaces this one. docs/configuration.md lists the keys.
results: results
note: >-
  This is a demonstration, not a benchmark: a few dozen telephone prompts, with synthetic words
  spliced in by this project's own splicer. The extended method is fitted on edits from the same
  splicer and voices, which flatters it. Do not quote these figures.

datasets:
  calibration: {format: splice, root: "package:demo/calibration"}
  test: {format: splice, root: "package:demo/test"}
  french: {format: splice, root: "package:demo/transfer"}
  decoded: {format: manifest, path: "package:demo/decoded.csv"}  # wholly synthetic, or resynthesised
  genuine: {format: folder, root: "package:demo/reference", label: bonafide}

encoders:
  wav2vec2: {model: facebook/wav2vec2-base-960h}

calibrate_on: [calibration]
reference: genuine
