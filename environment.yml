# Everything that spare needs to build and be tested. ./run creates this environment.
name: spare
channels:
  - conda-forge
  - nodefaults
dependencies:
  # Build
  - gxx=15
  - cmake=4
  - ninja
  - ccache
  - mold
  # Libraries
  - libtorch=2.10.*=cpu_generic*
  - libopenblas=*=openmp*  # MKL, the other choice, is half as fast on AMD processors.
  - libgrpc=1.78
  - libprotobuf=6.33
  - libabseil=20260107
  - rocksdb=11.8
  - prometheus-cpp=1.3
  - libhwy=1.4
  - libarrow=24
  - libparquet=24
  - libiconv
  - expat
  - icu
  - libboost-headers=1.91
  - libopentelemetry-cpp=1.27
  - cli11
  - indicators
  - inja
  - nlohmann_json
  - openssl
  - zlib
  # Tests
  - gtest=1.17
  - gmock=1.17
  - curl
  - grpcurl
  - python=3.12
  - pytorch=2.10.*=cpu_generic*
  - pyarrow=24
  - grpcio-tools
  - numpy
  - pyyaml
  - pytest
  # Linters
  - clang=22  # clang-tidy needs its headers.
  - clang-tools=22
  - shellcheck
  - ruff
  - mypy
  - buf
  - actionlint
