examples = [
  executable('appsrc-to-appsink', 'appsrc-to-appsink.c',
    dependencies: [gst_deps, dependency('gstreamer-app-1.0')]),
  executable('float-depth', 'float-depth.c', dependencies: clfilters_dep),
]
