plugin_args = [
  '-DPACKAGE="@0@"'.format(meson.project_name()),
  '-DVERSION="@0@"'.format(meson.project_version()),
]
if get_option('default_library') == 'static'
  plugin_args += '-DGST_PLUGIN_BUILD_STATIC'
endif

cuda_sources = files(
  'cuda/gstclfcudabridge.c',
  'cuda/gstclfcudacaps.c',
  'cuda/gstclfcudadriver.c',
  'cuda/gstclfcudainput.c',
  'cuda/gstclfcudamemory.c',
  'cuda/gstclfcudaneighbours.c',
  'cuda/gstclfcudapool.c',
)
cuda_args = ['-DGST_USE_UNSTABLE_API']
cuda_include = include_directories('.', 'cuda/include')
cuda_dep = dependency('gstreamer-cuda-1.0', version: gst_version,
  required: get_option('cuda'))
has_cuda = cuda_dep.found()

# That library's API is unstable. A change in it should not cost the whole build
# to someone who has not asked for CUDA memory.
if has_cuda and get_option('cuda').auto()
  foreach source : cuda_sources
    has_cuda = has_cuda and cc.compiles(source,
      name: 'gst/cuda/' + import('fs').name(source),
      args: cuda_args + ['-Werror=implicit-function-declaration',
        '-Werror=incompatible-pointer-types', '-Werror=int-conversion'],
      include_directories: [cuda_include, common_include],
      dependencies: cuda_dep)
  endforeach
  if not has_cuda
    warning('Building without CUDA memory, whose code does not compile with',
      'gstreamer-cuda-1.0', cuda_dep.version())
  endif
endif

if has_cuda
  cuda_dep = declare_dependency(
    compile_args: cuda_args,
    include_directories: cuda_include,
    dependencies: cuda_dep)
else
  cuda_dep = []
  cuda_sources = 'cuda/gstclfnocuda.c'
endif

plugin_dir = get_option('libdir') / 'gstreamer-1.0'
plugin = library('gstclfilters',
  'base/gstclfcontext.c',
  'base/gstclffilter.c',
  'base/gstclflayout.c',
  'base/gstclfnegotiation.c',
  'base/gstclfrunner.c',
  'base/gstclfsettings.c',
  'base/gstclftransform.c',
  'base/gstclfwindowfilter.c',
  'elements/gstclfbilateral.c',
  'elements/gstclfdenoise.c',
  'elements/gstclffixedpattern.c',
  'elements/gstclfhisteq.c',
  'elements/gstclfmedian.c',
  'elements/gstclfminmax.c',
  'memory/gstclfmemory.c',
  'memory/gstclfpool.c',
  'plugin.c',
  cuda_sources,
  c_args: plugin_args,
  dependencies: [clfilters_dep, gst_deps, cuda_dep, math_dep],
  gnu_symbol_visibility: 'hidden',
  install: true,
  install_dir: plugin_dir,
  install_rpath: '$ORIGIN/..')

meson.add_devenv({'GST_PLUGIN_PATH': meson.current_build_dir()}, method: 'prepend')
meson.override_dependency('gstclfilters',
  declare_dependency(link_with: plugin, dependencies: gst_deps))
if get_option('default_library') != 'shared'
  pkgconfig.generate(plugin, install_dir: plugin_dir / 'pkgconfig')
endif
