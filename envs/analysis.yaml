# Every rule but `extract`. The package itself comes from the installation that starts the run.
channels: [conda-forge]
dependencies:
  - python >=3.11,<3.13
  - av >=19.0.1
  - charset-normalizer >=3.4
  - filelock >=3.16
  - google-crc32c >=1.5
  - jinja2 >=3.1
  - matplotlib-base >=3.9
  - numpy >=2.0
  - pandas >=2.2
  - pyarrow >=17
  - pydantic >=2.9
  - pysoundfile >=0.13
  - python-xxhash >=3.4
  - pyyaml >=6
  - requests >=2.32
  - safetensors >=0.4
  - scipy >=1.13
  - soxr-python >=0.5
  - tenacity >=8.3
  - tqdm >=4.66
  - urllib3 >=2
  - zarr >=3.1,<4
