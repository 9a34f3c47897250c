app_dep = dependency('gstreamer-app-1.0')
player = static_library('player',
  'player/audit.c', 'player/bytes.c', 'player/conform.c', 'player/convert.c',
  'player/damage.c', 'player/decoders.c', 'player/demuxers.c', 'player/encode.c',
  'player/freeze.c', 'player/input.c', 'player/muxers.c', 'player/output.c',
  'player/player.c', 'player/raw.c', 'player/run.c', 'player/streams.c',
  dependencies: [gst_deps, dependency('gstreamer-audio-1.0')])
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

# The installed scripts have a prefix to their names, and know the plugin's place.
foreach name : ['bayer-hot-pixels', 'depth-cleanup', 'low-light', 'thermal-viewer',
    'webcam-mjpeg', 'webcam-yuy2', 'recipe.sh']
  custom_target(input: name, output: 'clfilters-' + name, capture: true,
    command: ['sed', '-e', 's|/recipe[.]sh"|/clfilters-recipe.sh"|',
      '-e', 's|^plugins=.*|plugins="@0@"|'.format(get_option('prefix') / plugin_dir),
      '@INPUT@'],
    install: true,
    install_dir: get_option('bindir'),
    install_mode: name == 'recipe.sh' ? 'rw-r--r--' : 'rwxr-xr-x')
endforeach
