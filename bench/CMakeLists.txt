add_executable(bench_speed speed.cpp)
target_link_libraries(bench_speed PRIVATE coverset::core coverset_internal BLAS::BLAS)

add_executable(bench_training training.cpp)
target_link_libraries(bench_training PRIVATE coverset::formats coverset_internal)

add_executable(bench_call call.cpp)
target_link_libraries(bench_call PRIVATE coverset::formats coverset_internal)

add_executable(bench_encoder_parts encoder_parts.cpp)
target_link_libraries(bench_encoder_parts PRIVATE coverset::images coverset_internal)
