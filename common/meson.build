common_include = include_directories('.')
core_deps = [glib_dep, gio_dep, opencl_dep, math_dep, dependency('dl')]
helper_dir = get_option('libexecdir') / meson.project_name()

# With its internals in reach, for the helper and the tests.
core = static_library('clfilters-core',
  'filters/bilateral/bilateral.c',
  'filters/copy/copy.c',
  'filters/denoise/denoise.c',
  'filters/histeq/histeq.c',
  'filters/noise/noise.c',
  'filters/rank/median-histogram.c',
  'filters/rank/median-radix.c',
  'filters/rank/median.c',
  'filters/rank/minmax-cover.c',
  'filters/rank/minmax-dispatch.c',
  'filters/rank/minmax-separable.c',
  'filters/rank/minmax.c',
  'filters/rank/network/generate.c',
  'filters/rank/network/graph.c',
  'filters/rank/network/launch.c',
  'filters/rank/pass.c',
  'opencl/buffer.c',
  'opencl/capabilities.c',
  'opencl/device.c',
  'opencl/discovery.c',
  'opencl/status.c',
  'program/cache.c',
  'program/compile.c',
  'program/helper.c',
  'program/source.c',
  'runtime/channel-sets.c',
  'runtime/job.c',
  'runtime/parallel-copy.c',
  'runtime/stream.c',
  'runtime/transfer.c',
  'runtime/validate.c',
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

precompiler = executable('clfilters-precompile', 'proof/helper-main.c',
  dependencies: core_dep,
  install: true,
  install_dir: helper_dir)

install_headers('clfilters.h')
pkgconfig.generate(libclfilters,
  description: 'Median, min/max, bilateral, equalising and denoising filters on OpenCL',
  requires: glib_dep)
