add_executable(scoring_bench scoring.cc trained_vectors.cc)
target_link_libraries(scoring_bench PRIVATE spare_data spare_models spare_store hwy::hwy torch)

add_executable(replay replay.cc)
target_link_libraries(replay PRIVATE spare_client spare_data spare_eval)

add_custom_target(benchmarks DEPENDS replay scoring_bench)
