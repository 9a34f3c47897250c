app_dep = dependency('gstreamer-app-1.0')
player = static_library('player',
  'player/input.c', 'player/output.c', 'player/player.c', 'player/range.c',
  'player/raw.c',
  dependencies: gst_deps)
examples = [
  executable('clfilters-play', 'clfilters-play.c',
    link_with: player, dependencies: gst_deps, install: true),
  executable('demo', 'demo.c',
    c_args: '-DPHOTO="@0@"'.format(meson.project_source_root() / 'tests/data/coffee.png'),
    link_with: player, dependencies: gst_deps),
  executable('appsrc-to-appsink', 'appsrc-to-appsink.c',
    dependencies: [gst_deps, app_dep]),
  executable('float-depth', 'float-depth.c', dependencies: clfilters_dep),
]
