test_deps = [
  core_dep, gst_deps,
  dependency('gstreamer-app-1.0'),
  dependency('gstreamer-check-1.0'),
  dependency('gstreamer-controller-1.0'),
]
support = static_library('support',
  'support/description.c',
  'support/photo.c',
  'support/picture.c',
  'support/reference.c',
  'support/reference-histeq.c',
  'support/rig.c',
  'support/variants.c',
  'support/video.c',
  dependencies: test_deps)
support_dep = declare_dependency(
  link_with: support,
  include_directories: 'support',
  dependencies: test_deps)
executable('core-kernels', 'core/kernels.c', dependencies: support_dep)
executable('bench-filters', 'bench/filters.c', 'bench/hardware.c', dependencies: support_dep)
foreach name : ['formats', 'scenes', 'residency', 'streaming', 'faults', 'stress']
executable('elements-' + name, 'elements' / name + '.c', name in ['faults', 'stress'] ? 'support/intercept.c' : [], dependencies: support_dep)
endforeach
executable('bench-pipeline', 'bench/pipeline.c', 'bench/hardware.c', 'support/intercept.c', dependencies: support_dep)
executable('core-library', 'core/library.c', dependencies: support_dep)
