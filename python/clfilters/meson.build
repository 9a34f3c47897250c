python_package = []
if not python.found()
  subdir_done()
endif
python_dep = python.dependency(include_type: 'system', required: get_option('wheel'))
if not python_dep.found()
  subdir_done()
endif

# The build directory holds the whole package, so that the tests can import it.
# Only a wheel installs it.
package_dir = python.get_install_dir() / 'clfilters'
in_wheel = {
  'install': get_option('wheel'),
  'install_dir': package_dir,
  'install_tag': 'python-runtime',
}

# The module has its own copy of the library, whose symbols must not meet those
# of a libclfilters that GStreamer has loaded into the same process.
python_package += python.extension_module('_native',
  '../native/filters.c',
  '../native/frame.c',
  '../native/module.c',
  '../native/settings.c',
  c_args: '-DVERSION="@0@"'.format(meson.project_version()),
  link_args: '-Wl,--exclude-libs,ALL',
  dependencies: [core_dep, python_dep],
  gnu_symbol_visibility: 'hidden',
  kwargs: in_wheel)

# The library looks for its helper beside the file that holds its code.
python_package += executable('clfilters-precompile', helper_main,
  dependencies: core_dep,
  kwargs: in_wheel)

foreach name : ['__init__.py', '_arrays.py', '_native.pyi', '_streams.py', 'py.typed',
    'settings.py']
  python_package += import('fs').copyfile(name, kwargs: in_wheel)
endforeach
