cmake_minimum_required(VERSION 3.25)
project(coverset_example LANGUAGES CXX)

find_package(coverset REQUIRED)
add_executable(sets sets.cpp)
target_link_libraries(sets PRIVATE coverset::core)
