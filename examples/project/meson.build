project('sample', 'c', meson_version: '>= 0.57')
tunectl = find_program('tunectl')
defines = ['-DREAL=double']
kernel = files('src/product.c')

# Every build asks for the best form. The file is written only if that has changed.
tuned = custom_target(
  'product.tuned.c',
  input: kernel,
  output: 'product.tuned.c',
  depfile: 'product.tuned.c.d',
  command: [
    tunectl, 'best', '@INPUT@', defines, '--or-original', '-o', '@OUTPUT@', '--depfile', '@DEPFILE@',
  ],
  build_always_stale: true,
)

executable(
  'sample',
  'src/main.c',
  tuned,
  include_directories: 'src',
  c_args: defines + ['-O3', '-march=native'],
)

run_target('tune', command: [tunectl, 'submit', kernel, defines])
