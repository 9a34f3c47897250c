app_dep = dependency('gstreamer-app-1.0')
examples = [
  executable('demo', 'demo.c',
    c_args: '-DPHOTO="@0@"'.format(meson.project_source_root() / 'tests/data/coffee.png'),
    dependencies: gst_deps),
  executable('appsrc-to-appsink', 'appsrc-to-appsink.c',
    dependencies: [gst_deps, app_dep]),
  executable('float-depth', 'float-depth.c', dependencies: clfilters_dep),
]
