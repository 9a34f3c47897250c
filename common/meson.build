common_include = include_directories('.')
core_deps = [glib_dep, gio_dep, opencl_dep, math_dep, dependency('dl')]
helper_dir = get_option('libexecdir') / meson.project_name()

# The helper and the tests link this, to reach the library's internals.
core = static_library('clfilters-core',
  'device-check.c',
  'device/affinity.c',
  'device/buffer.c',
  'device/device.c',
  'device/fence.c',
  'device/import.c',
  'device/parallel-copy.c',
  'device/queues.c',
  'filters/bilateral/bilateral.c',
  'filters/bilateral/proof.c',
  'filters/copy/copy.c',
  'filters/denoise/denoise.c',
  'filters/denoise/proof.c',
  'filters/filters.c',
  'filters/histeq/chroma.c',
  'filters/histeq/histeq.c',
  'filters/histeq/proof.c',
  'filters/noise/noise.c',
  'filters/noise/proof.c',
  'filters/rank/algorithms/median-columns.c',
  'filters/rank/algorithms/median-histogram.c',
  'filters/rank/algorithms/median-radix.c',
  'filters/rank/algorithms/median-sorted.c',
  'filters/rank/algorithms/minmax-both.c',
  'filters/rank/algorithms/minmax-cover.c',
  'filters/rank/algorithms/minmax-rows.c',
  'filters/rank/algorithms/minmax-separable.c',
  'filters/rank/algorithms/network-cpu.c',
  'filters/rank/algorithms/network-gpu.c',
  'filters/rank/algorithms/tile.c',
  'filters/rank/dispatch.c',
  'filters/rank/median.c',
  'filters/rank/minmax.c',
  'filters/rank/network/generate.c',
  'filters/rank/network/graph.c',
  'filters/rank/network/source.c',
  'filters/rank/pass.c',
  'filters/rank/proof.c',
  'filters/refine/proof.c',
  'filters/refine/refine.c',
  'opencl/capabilities.c',
  'opencl/discovery.c',
  'opencl/selection.c',
  'opencl/status.c',
  'program/builder.c',
  'program/cache.c',
  'program/compile.c',
  'program/disk-cache.c',
  'program/helper.c',
  'program/source.c',
  'proof/loader.c',
  'proof/proof.c',
  'proof/request.c',
  'proof/test-frame.c',
  'runtime/channel-sets.c',
  'runtime/job.c',
  'runtime/stream.c',
  'runtime/transfer.c',
  'runtime/validate.c',
  'version.c',
  kernel_resources,
  c_args: [
    '-DG_LOG_DOMAIN="clfilters"',
    '-DCLF_PROJECT_VERSION=CLF_VERSION_ENCODE(@0@)'.format(meson.project_version().replace('.', ',')),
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

# The library stays loaded, because a build's thread may outlive its user.
libclfilters = library('clfilters',
  link_whole: core,
  link_args: ['-Wl,-z,nodelete', '-Wl,--version-script=' + meson.current_source_dir() / 'clfilters.map'],
  link_depends: 'clfilters.map',
  dependencies: core_deps,
  version: '1.0.0',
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
