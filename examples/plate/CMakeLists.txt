cmake_minimum_required(VERSION 3.21)
project(plate CXX)

if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release)
endif()
add_executable(plate main.cpp)
