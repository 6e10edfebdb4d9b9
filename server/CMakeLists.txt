spare_library(server
  PUBLIC spare_recommend
  PRIVATE spare_grpc gRPC::grpc++_reflection prometheus-cpp::core prometheus-cpp::pull)
