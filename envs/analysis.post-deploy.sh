#!/usr/bin/env bash
# conda-forge lacks the speech detector. Only its model file is read, so it needs no PyTorch.
python -m pip install --no-deps "silero-vad~=6.3.0"
