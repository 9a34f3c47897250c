list_devices = executable('clfilters-devices', 'clfilters-devices.c',
  dependencies: clfilters_dep,
  install: true,
  install_rpath: '$ORIGIN/..' / get_option('libdir'))
