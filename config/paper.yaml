# The TRACE paper's grid: four corpora and six encoders, calibrated on PartialSpoof dev.
#   snakemake download --cores 1 --configfile config/paper.yaml    (all but ADD 2023)
#   snakemake --cores all --configfile config/paper.yaml
# The paper's six checkpoints are unconfirmed: these are the likely ones.
results: results-paper

datasets:
  partialspoof-dev: {format: partialspoof, root: data/PartialSpoof/database, split: dev}
  partialspoof-eval: {format: partialspoof, root: data/PartialSpoof/database, split: eval}
  llamapartialspoof: {format: llamapartialspoof, root: data/LlamaPartialSpoof}
  had-dev: {format: had, root: data/HAD, split: dev}  # the test split has no genuine files
  add2023-test: {format: add2023, root: data/ADD2023, split: test, optional: true}  # skipped if absent

# Only the chords are kept: they are all that the paper's statistics need.
encoders:
  wavlm-large: {model: microsoft/wavlm-large, keep_layers: none, report_layers: [18]}
  wavlm-base: {model: microsoft/wavlm-base, keep_layers: none}
  hubert-large: {model: facebook/hubert-large-ll60k, keep_layers: none}
  wav2vec2-base: {model: facebook/wav2vec2-base, keep_layers: none}
  xlsr-53: {model: facebook/wav2vec2-large-xlsr-53, keep_layers: none}
  whisper-base: {model: openai/whisper-base, keep_layers: none, whisper_input: stock}

calibrate_on: [partialspoof-dev]
shard_minutes: 1200  # so that a GPU job's start-up is small beside its work
export_frames: false  # 70 million lines for each detector
