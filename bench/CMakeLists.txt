add_executable(bench_speed speed.cpp)
target_link_libraries(bench_speed PRIVATE coverset::core coverset_internal BLAS::BLAS)

add_executable(bench_sets sets.cpp)
target_link_libraries(bench_sets PRIVATE coverset::formats fmt::fmt)
