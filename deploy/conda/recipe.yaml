# The conda package, for the CPU. `./run package` builds it. Its pins follow environment.yml.
package:
  name: spare
  version: 0.1.0

source:
  path: ../..

build:
  script:
    env:
      SPARE_REVISION: ${{ env.get("SPARE_REVISION", default="") }}
      CMAKE_BUILD_PARALLEL_LEVEL: ${{ env.get("CMAKE_BUILD_PARALLEL_LEVEL", default="2") }}
    content:
      - >-
        cmake -G Ninja -B out ${CMAKE_ARGS} -DBUILD_TESTING=OFF -DCMAKE_BUILD_TYPE=Release
        -DCMAKE_CXX_FLAGS_RELEASE="-O2 -DNDEBUG" -DCMAKE_PREFIX_PATH="${PREFIX}"
      - cmake --build out
      - cmake --install out --strip

requirements:
  build:
    - gxx_${{ target_platform }} 15.*
    - sysroot_${{ target_platform }} 2.28.*
    - cmake 4.*
    - ninja
  host:
    - libtorch 2.10.* cpu_generic*
    - libgrpc 1.78.*
    - libprotobuf 6.33.*
    - libabseil 20260107.*
    - rocksdb 11.8.*
    - prometheus-cpp 1.3.*
    - libhwy 1.4.*
    - libarrow 24.*
    - libparquet 24.*
    - libiconv
    - expat
    - icu
    - libboost-headers 1.91.*
    - libopentelemetry-cpp 1.27.*
    - cli11
    - indicators
    - inja
    - nlohmann_json
    - openssl
    - zlib
  run:
    - libtorch * cpu_generic*
    - libopenblas * openmp*
  ignore_run_exports:
    from_package: [cli11, indicators, inja, nlohmann_json, zlib]

tests:
  - package_contents:
      bin: [spare]
      files:
        - share/spare/proto/spare/v1/recommender.proto
        - share/bash-completion/completions/spare
        - share/zsh/site-functions/_spare
  - script: spare --version

about:
  summary: Recommends the next product to anonymous shoppers
  license: Apache-2.0
  license_file: LICENSE
