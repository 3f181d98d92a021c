cmake_minimum_required(VERSION 3.21)
project(plate CXX)

set(CMAKE_BUILD_TYPE Release CACHE STRING "")
add_executable(plate main.cpp)
