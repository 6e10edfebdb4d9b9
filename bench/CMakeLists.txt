add_executable(scoring_bench scoring.cc trained_vectors.cc)
target_link_libraries(scoring_bench PRIVATE spare_data spare_models spare_store hwy::hwy torch)

add_executable(replay replay.cc)
target_link_libraries(replay PRIVATE spare_client spare_data spare_eval)

add_executable(stock_feed stock_feed.cc)
target_link_libraries(stock_feed PRIVATE spare_client)

add_custom_target(benchmarks DEPENDS replay stock_feed scoring_bench)
add_dependencies(benchmarks trainer_test)
