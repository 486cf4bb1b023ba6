# Every rule but `extract`. The package itself comes from the installation that starts the run.
channels: [conda-forge]
dependencies:
  - python >=3.12,<3.15
  - av >=19.0.1
  - charset-normalizer >=3.5.2
  - filelock >=3.16
  - google-crc32c >=1.8
  - jinja2 >=3.1
  - matplotlib-base >=3.10.5
  - numpy >=2.4.5
  - onnxruntime >=1.24.1
  - pandas >=2.3.3
  - pip
  - pyarrow >=22
  - pydantic >=2.12
  - pysoundfile >=0.13
  - python-xxhash >=3.5.1
  - pyyaml >=6.0.3
  - requests >=2.32.2
  - safetensors >=0.8
  - scipy >=1.16.1
  - soxr-python >=0.5
  - tenacity >=9.1.4
  - threadpoolctl >=3.5
  - tqdm >=4.66
  - urllib3 >=2.0.2
  - zarr >=3.1,<4
