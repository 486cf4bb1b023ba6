# The rule `extract`. Conda picks a CUDA build of PyTorch where it finds a driver: on a login node
# without one, set CONDA_OVERRIDE_CUDA to the compute nodes' CUDA version.
channels: [conda-forge]
dependencies:
  - python >=3.12,<3.15
  - av >=19.0.1
  - charset-normalizer >=3.5.2
  - filelock >=3.16
  - google-crc32c >=1.8
  - huggingface_hub >=1.5
  - numpy >=2.4.5
  - pandas >=2.3.3
  - pyarrow >=22
  - pydantic >=2.12
  - pysoundfile >=0.13
  - python-xxhash >=3.5.1
  - pytorch >=2.13
  - pyyaml >=6.0.3
  - safetensors >=0.8
  - scipy >=1.16.1
  - soxr-python >=0.5
  - threadpoolctl >=3.5
  - tqdm >=4.66
  - transformers >=5.17,<6
  - zarr >=3.1,<4
