add_executable(scoring_bench scoring.cc machine.cc)
target_link_libraries(scoring_bench PRIVATE spare_search spare_store hwy::hwy)

add_executable(grow grow.cc)
target_link_libraries(grow PRIVATE spare_trainer)

add_executable(replay replay.cc)
target_link_libraries(replay PRIVATE spare_cli gRPC::grpc++)

add_executable(stock_feed stock_feed.cc)
target_link_libraries(stock_feed PRIVATE spare_cli)

add_custom_target(benchmarks DEPENDS grow replay stock_feed scoring_bench)
add_dependencies(benchmarks trainer_test)
