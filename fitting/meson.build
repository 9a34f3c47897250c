# The fit and its test call the denoiser's definition through this module.
reference_module = shared_module('denoise-reference', denoise_steps,
  include_directories: [common_include, kernels_include],
  dependencies: [glib_dep, math_dep],
  override_options: ['optimization=3', 'b_sanitize=none'])
