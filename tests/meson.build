support = static_library('support',
  'support/picture.c',
  'support/reference.c',
  'support/reference-histeq.c',
  'support/variants.c',
  dependencies: core_dep)
support_dep = declare_dependency(
  link_with: support,
  include_directories: 'support',
  dependencies: core_dep)
executable('core-kernels', 'core/kernels.c', dependencies: support_dep)
