common_include = include_directories('.')
core_deps = [glib_dep, gio_dep, opencl_dep, math_dep, dependency('dl')]
helper_dir = get_option('libexecdir') / meson.project_name()

# With its internals in reach, for the helper and the tests.
core = static_library('clfilters-core',
  'bilateral.c',
  'bitplanes.c',
  'boxes.c',
  'bricks.c',
  'buffer.c',
  'channels.c',
  'circuit.c',
  'compile.c',
  'copy.c',
  'denoise.c',
  'device.c',
  'discovery.c',
  'extreme.c',
  'frame.c',
  'helper.c',
  'histeq.c',
  'histograms.c',
  'job.c',
  'median.c',
  'minmax.c',
  'network.c',
  'noise.c',
  'opencl.c',
  'parallel.c',
  'pass.c',
  'program.c',
  'select.c',
  'source.c',
  'stream.c',
  'traits.c',
  'transfer.c',
  kernel_resources,
  c_args: [
    '-DG_LOG_DOMAIN="clfilters"',
    '-DCLF_LIBEXECDIR="@0@"'.format(get_option('prefix') / helper_dir),
  ],
  include_directories: kernels_include,
  dependencies: core_deps,
  gnu_symbol_visibility: 'hidden',
  pic: true)
core_dep = declare_dependency(
  link_with: core,
  include_directories: [common_include, kernels_include],
  dependencies: core_deps)

# The builder thread may outlive whoever loaded the library.
libclfilters = library('clfilters',
  link_whole: core,
  link_args: cc.get_supported_link_arguments('-Wl,-z,nodelete'),
  dependencies: core_deps,
  version: meson.project_version(),
  install: true)
clfilters_dep = declare_dependency(
  link_with: libclfilters,
  include_directories: common_include,
  dependencies: glib_dep)
meson.override_dependency('clfilters', clfilters_dep)

precompiler = executable('clfilters-precompile', 'precompile.c',
  dependencies: core_dep,
  install: true,
  install_dir: helper_dir)

install_headers('clfilters.h')
pkgconfig.generate(libclfilters,
  description: 'Median, min/max, bilateral, equalising and denoising filters on OpenCL',
  requires: glib_dep)
