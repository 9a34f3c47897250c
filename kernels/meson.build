kernels_include = include_directories('.')
kernel_resources = import('gnome').compile_resources(
  'kernel-resources', 'kernels.gresource.xml',
  c_name: 'clf_kernels',
  extra_args: ['--internal', '--manual-register'])
