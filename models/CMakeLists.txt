spare_library(models
  PUBLIC spare_proto spare_catalog spare_graph
  PRIVATE hwy::hwy nlohmann_json::nlohmann_json OpenMP::OpenMP_CXX torch)
# No caller reads errno, and without it a root is one instruction.
target_compile_options(spare_models PRIVATE -fno-math-errno)
file(GLOB_RECURSE scripts CONFIGURE_DEPENDS *.torchscript)
spare_embed(spare_models ${scripts})
