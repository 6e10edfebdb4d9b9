# Protobuf comes first, and from its own config file: LibTorch would otherwise load CMake's module
# for it, which does not know of Abseil.
find_package(Protobuf CONFIG REQUIRED)
find_package(absl CONFIG REQUIRED)
find_package(gRPC CONFIG REQUIRED)
find_package(Arrow CONFIG REQUIRED)
find_package(CLI11 CONFIG REQUIRED)
find_package(EXPAT REQUIRED)
find_package(hwy CONFIG REQUIRED)
find_package(ICU REQUIRED COMPONENTS uc)
find_package(indicators CONFIG REQUIRED)
find_package(inja CONFIG REQUIRED)
find_package(nlohmann_json CONFIG REQUIRED)
find_package(OpenMP REQUIRED)
find_package(OpenSSL REQUIRED)
find_package(opentelemetry-cpp CONFIG REQUIRED COMPONENTS exporters_otlp_http)
find_package(Parquet CONFIG REQUIRED)
find_package(prometheus-cpp CONFIG REQUIRED)
find_package(RocksDB CONFIG REQUIRED)

# spare compiles no CUDA of its own. Naming an architecture stops LibTorch from probing for one.
set(TORCH_CUDA_ARCH_LIST "8.0")
find_package(Torch CONFIG REQUIRED)
