project('gst-clfilters', 'c',
  version: '0.3.0',
  license: 'LGPL-2.1-or-later',
  meson_version: '>= 1.0',
  default_options: ['c_std=gnu11', 'warning_level=2', 'buildtype=debugoptimized'])

cc = meson.get_compiler('c')
add_project_arguments(
  '-D_GNU_SOURCE',
  '-DCL_TARGET_OPENCL_VERSION=120',
  cc.get_supported_arguments(
    '-Wno-unused-parameter', '-Wno-missing-field-initializers',
    '-Wmissing-prototypes', '-Wshadow', '-Wundef', '-Wwrite-strings'),
  language: 'c')

glib_dep = dependency('glib-2.0', version: '>= 2.72')
gio_dep = dependency('gio-2.0')
opencl_dep = dependency('OpenCL')
math_dep = cc.find_library('m', required: false)
pkgconfig = import('pkgconfig')

subdir('kernels')
subdir('common')

if get_option('wheel')
  python = import('python').find_installation(pure: false)
  subdir('python/clfilters')
  subdir_done()
endif

gst_version = '>= 1.22'
gst_deps = [
  dependency('gstreamer-1.0', version: gst_version),
  dependency('gstreamer-base-1.0', version: gst_version),
  dependency('gstreamer-video-1.0', version: gst_version),
]
subdir('gst')
subdir('tools')

examples = []
if get_option('examples').disable_auto_if(meson.is_subproject()).allowed()
  subdir('pipelines')
endif
check_dep = dependency('gstreamer-check-1.0',
  required: get_option('tests').disable_auto_if(meson.is_subproject()))
if check_dep.found() and get_option('default_library') != 'static'
  subdir('fitting')
  # The tests use the distribution's Python, which has its NumPy and SciPy.
  python = import('python').find_installation('/usr/bin/python3',
    pure: false, required: false)
  subdir('python/clfilters')
  subdir('tests')
endif
