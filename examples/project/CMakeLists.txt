cmake_minimum_required(VERSION 3.21)
project(sample C)
find_package(Tunectl REQUIRED)

add_executable(sample src/main.c)
target_compile_definitions(sample PRIVATE REAL=double)
target_compile_options(sample PRIVATE -O3 -march=native)
tunectl_add_kernel(sample src/product.c FUNCTION product SIZES n=512)
