plugin_args = [
  '-DPACKAGE="@0@"'.format(meson.project_name()),
  '-DVERSION="@0@"'.format(meson.project_version()),
]
if get_option('default_library') == 'static'
  plugin_args += '-DGST_PLUGIN_BUILD_STATIC'
endif

plugin_dir = get_option('libdir') / 'gstreamer-1.0'
plugin = library('gstclfilters',
  'base/gstclfcontext.c',
  'base/gstclffilter.c',
  'base/gstclflayout.c',
  'base/gstclfrunner.c',
  'base/gstclfsettings.c',
  'base/gstclftransform.c',
  'base/gstclfwindowfilter.c',
  'elements/gstclfbilateral.c',
  'elements/gstclfdenoise.c',
  'elements/gstclfhisteq.c',
  'elements/gstclfmedian.c',
  'elements/gstclfminmax.c',
  'memory/gstclfmemory.c',
  'memory/gstclfpool.c',
  'plugin.c',
  c_args: plugin_args,
  dependencies: [clfilters_dep, gst_deps, math_dep],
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
