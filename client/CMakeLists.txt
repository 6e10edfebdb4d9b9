spare_library(client PUBLIC spare_core spare_proto PRIVATE spare_grpc)
