spare_library(models
  PUBLIC spare_proto spare_catalog spare_graph
  PRIVATE hwy::hwy nlohmann_json::nlohmann_json torch)
file(GLOB_RECURSE scripts CONFIGURE_DEPENDS *.torchscript)
spare_embed(spare_models ${scripts})
