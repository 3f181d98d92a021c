cmake_minimum_required(VERSION 3.16)
project(solver C)

add_executable(solver main.c matrix.c terrain.c)
target_compile_options(solver PRIVATE -O2 -Wall)
