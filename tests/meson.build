test_deps = [
  core_dep, gst_deps, check_dep,
  dependency('gstreamer-app-1.0'),
  dependency('gstreamer-controller-1.0'),
]
support_include = include_directories('support')
support = static_library('support',
  'support/check.c',
  'support/child.c',
  'support/description.c',
  'support/equalise.c',
  'support/filter.c',
  'support/log.c',
  'support/film.c',
  'support/photo.c',
  'support/picture.c',
  'support/rig.c',
  'support/user.c',
  'support/variants.c',
  'support/video.c',
  include_directories: support_include,
  dependencies: test_deps)
support_dep = declare_dependency(
  sources: 'support/sanitisers.c',
  link_with: support,
  include_directories: support_include,
  dependencies: test_deps)
intercept = files('support/intercept.c')
bad_driver = shared_module('bad-driver', 'support/bad-driver.c',
  dependencies: [glib_dep, opencl_dep, dependency('dl')],
  override_options: 'b_sanitize=none')

programs = {}
foreach name, more : {
  'core/bilateral': [], 'core/histeq': [], 'core/stray-bits': [],
  'core/denoise-holes': [], 'core/denoise-kernels': [], 'core/denoise-scenes': [],
  'core/fixed-pattern': [], 'core/fixed-pattern-scenes': [],
  'core/histeq-counting': [], 'core/histeq-light': [], 'elements/smoothing': [],
  'core/cameras': [], 'core/denoise': [], 'core/footprints': [], 'core/rank': [], 'core/refine': [], 'core/dispatch': [],
  'core/proofs': [], 'core/caches': [], 'core/helper': [], 'core/host-memory': [],
  'core/devices': [], 'core/test-frames': [], 'core/row-ends': [],
  'core/library': [], 'core/queues': [], 'core/noise': [],
  'elements/cuda': intercept, 'elements/cuda-neighbours': [], 'elements/cuda-order': [],
  'elements/builds': [], 'elements/faults': intercept, 'elements/formats': [],
  'elements/residency': [], 'elements/scenes': [], 'elements/streaming': [],
  'elements/metadata': [], 'elements/out-of-memory': [], 'elements/properties': [],
  'elements/states': [], 'elements/storm': [], 'elements/stress': intercept,
  'compilers/list-sources': [],
  'bench/filters': 'bench/hardware.c',
  'bench/pipeline': ['bench/hardware.c', 'bench/streams.c',  intercept],
}
  programs += {name: executable(name.replace('/', '-'), name + '.c', more,
    dependencies: support_dep)}
endforeach

locales = []
localedef = find_program('localedef', required: false)
if localedef.found() and import('fs').exists('/usr/share/i18n/locales/tr_TR')
  locales = custom_target(output: 'tr_TR.UTF-8', build_by_default: true,
    command: [localedef, '-i', 'tr_TR', '-f', 'UTF-8', '@OUTPUT@'])
endif

here = meson.current_source_dir()
sanitised = get_option('b_sanitize') != 'none'
common_env = {
  'G_TEST_SRCDIR': here,
  'CLFILTERS_HELPER': precompiler.full_path(),
  'CLFILTERS_TEST_BAD_DRIVER': bad_driver.full_path(),
  'CLFILTERS_TEST_PLUGIN': plugin.full_path(),
  'GST_REGISTRY': meson.current_build_dir() / 'registry.bin',
  'XDG_CACHE_HOME': meson.current_build_dir() / 'cache',
  'ASAN_OPTIONS': 'verify_asan_link_order=0:handle_segv=0',
  'LSAN_OPTIONS': 'suppressions=@0@/support/lsan.supp'.format(here),
  'TSAN_OPTIONS': 'suppressions=@0@/support/tsan.supp:ignore_noninstrumented_modules=1'.format(here),
  'UBSAN_OPTIONS': 'halt_on_error=1:print_stacktrace=1',
}
# A long stream ends up on the specialised kernels. "specialised" makes a short
# one wait for them, and a test without it takes them when they are ready.
# "copy" makes a CPU device transfer frames as a discrete GPU does.
specialised = {'CLFILTERS_DEBUG': 'specialised'}
copying = {'CLFILTERS_DEBUG': 'specialised,copy'}
two_devices = {'POCL_DEVICES': 'pthread pthread cpu cpu'}
unlike_devices = {'POCL_DEVICES': 'basic pthread cpu-minimal cpu'}
# The second variable keeps PoCL from compiling each kernel a second time, for its
# work-group size. The other tests run that second form.
every_format = specialised + {
  'CLFILTERS_TEST_EVERY_FORMAT': '1',
  'POCL_WORK_GROUP_SPECIALIZATION': '0',
}

# The slow suite runs only when it is asked for. The drivers suite has those
# comparisons with the reference that are short enough for a software GPU.
add_test_setup('usual', exclude_suites: 'slow', is_default: true)

# A name, a program, the tests to take of it, an environment, further suites.
foreach entry : [
  ['every format', 'elements/formats', '/every-format', every_format, ['slow']],
  ['small medians', 'core/rank', '/median/small', {}, ['drivers']],
  ['large medians', 'core/rank', '/median/large', {}, []],
  ['minmax', 'core/rank', '/minmax', {}, ['drivers']],
  ['refine', 'core/refine', '', {}, ['drivers']],
  ['bilateral', 'core/bilateral', '', {}, ['drivers']],
  ['histeq', 'core/histeq', '/histeq', {}, []],
  ['histeq layouts', 'core/histeq', '/layouts', {}, ['slow']],
  ['histeq light', 'core/histeq-light', '', {}, ['slow']],
  ['histeq counting', 'core/histeq-counting', '', {}, ['slow']],
  ['stray bits', 'core/stray-bits', '', {}, ['slow']],
  ['footprints', 'core/footprints', '', {}, ['drivers', 'slow']],
  ['row ends', 'core/row-ends', '', {}, []],
  ['dispatch', 'core/dispatch', '', {}, ['slow']],
  ['rank proofs', 'core/rank', '/rank-proofs', {}, ['slow']],
  ['denoise', 'core/denoise', '', {}, []],
  ['denoise, holes', 'core/denoise-holes', '', {}, []],
  ['denoise kernels', 'core/denoise-kernels', '', {}, ['drivers']],
  ['denoise scenes', 'core/denoise-scenes', '', {}, []],
  ['fixed pattern', 'core/fixed-pattern', '', {}, ['drivers']],
  ['fixed pattern, scenes', 'core/fixed-pattern-scenes', '', {}, []],
  ['cameras', 'core/cameras', '', {}, []],
  ['cameras, best', 'core/cameras', '', {'CLFILTERS_TEST_BEST': '1'}, ['slow']],
  ['noise', 'core/noise', '', {}, ['slow']],
  ['library', 'core/library', '', {}, ['asan', 'drivers']],
  ['queues', 'core/queues', '', {}, ['asan', 'tsan']],
  ['queues, copying', 'core/queues', '', copying, []],
  ['proofs', 'core/proofs', '', {}, ['asan', 'tsan', 'slow']],
  ['caches', 'core/caches', '', {}, ['asan', 'tsan', 'slow']],
  ['helper', 'core/helper', '', {}, ['asan', 'tsan', 'slow']],
  ['host memory', 'core/host-memory', '', {}, ['asan', 'tsan']],
  ['devices', 'core/devices', '', {}, ['asan']],
  ['test frames', 'core/test-frames', '', {}, ['asan']],
  ['formats', 'elements/formats', '', specialised, ['asan']],
  ['metadata', 'elements/metadata', '', specialised, ['asan']],
  ['properties', 'elements/properties', '', {}, ['asan']],
  ['states', 'elements/states', '', {}, ['asan', 'tsan']],
  ['bad compilers', 'elements/builds', '', unlike_devices, ['asan', 'tsan', 'slow']],
  ['scenes', 'elements/scenes', '', specialised, ['slow']],
  ['smoothing', 'elements/smoothing', '', {}, []],
  ['streaming', 'elements/streaming', '', {'LOCPATH': meson.current_build_dir()}, ['asan', 'tsan']],
  ['residency', 'elements/residency', '', specialised + two_devices, ['asan']],
  ['residency, copying', 'elements/residency', '', copying + two_devices, ['asan', 'tsan']],
  ['faults', 'elements/faults', '/faults/streaming', specialised, ['asan']],
  ['faults, copying', 'elements/faults', '', {'CLFILTERS_DEBUG': 'general,copy'}, ['asan']],
  ['cuda', 'elements/cuda', '', specialised, ['asan', 'tsan']],
  ['cuda, neighbours', 'elements/cuda-neighbours', '', {}, ['asan']],
  ['cuda, order', 'elements/cuda-order', '', {}, []],
  ['out of memory', 'elements/out-of-memory', '', specialised, []],
  ['stress', 'elements/stress', '', copying, ['asan', 'tsan', 'slow']],
  ['storm', 'elements/storm', '', {'CLFILTERS_DEBUG': 'copy'}, ['asan', 'tsan', 'slow']],
]
  test(entry[0], programs[entry[1]],
    args: ['--tap', '--keep-going'] + (entry[2] == '' ? [] : ['--run-prefix', entry[2]]),
    env: common_env + entry[3],
    suite: [entry[1].split('/')[0]] + entry[4],
    depends: [plugin, precompiler, bad_driver, locales],
    protocol: 'tap',
    timeout: 900)
endforeach

# Sanitised plugins do not load into gst-launch.
if sanitised
  subdir_done()
endif

script = {
  'env': common_env + {
    'GST_PLUGIN_PATH': meson.project_build_root() / 'gst',
    'GST_REGISTRY': meson.current_build_dir() / 'registry-scripts.bin',
  },
  'protocol': 'tap',
  'timeout': 900,
}
test('packaging', find_program('scripts/packaging'), suite: 'slow', kwargs: script)
if examples.length() > 0
  test('pipelines', find_program('scripts/pipelines'), args: meson.project_build_root(),
    depends: [plugin, examples, list_devices], suite: 'scripts', kwargs: script)
  camera = shared_module('stand-in-camera', 'scripts/stand-in-camera.c',
    dependencies: gst_deps)
  foreach name, suite : {
    'recipes': 'scripts', 'files': 'scripts', 'recordings': 'scripts', 'live': 'scripts',
    'freezes': 'slow',
  }
    test(name, find_program('scripts' / name + '.py'), args: meson.project_build_root(),
      depends: [plugin, precompiler, examples, camera], suite: suite, kwargs: script)
  endforeach
endif
test('fitted model', find_program('../fitting/with-jax'),
  args: [files('../fitting/test_model.py'), reference_module], suite: 'slow',
  kwargs: script)
if find_program('oclgrind', required: false).found()
  foreach name : ['histeq', 'histeq-counting', 'rank', 'refine', 'denoise-kernels', 'denoise-holes', 'bilateral', 'noise',
    'fixed-pattern', 'histeq-light']
    test('oclgrind, ' + name, find_program('scripts/oclgrind'),
      args: programs['core/' + name], suite: 'slow', kwargs: script)
  endforeach
endif

if python_package.length() > 0
  test('python', python, args: ['-B', files('scripts/python.py'), meson.project_build_root()],
    depends: [plugin, precompiler, python_package], suite: 'scripts', kwargs: script)
else
  warning('The test of the Python package needs the headers of /usr/bin/python3')
endif
test('wheel', find_program('scripts/wheel'), suite: 'slow', kwargs: script)

# The distribution's, which is the one that has its SciPy and OpenCV.
python = find_program('/usr/bin/python3', 'python3')
if run_command(python, '-c', 'import cv2, scipy', check: false).returncode() == 0
  test('conformance', python, args: files('conformance.py'), depends: plugin,
    suite: 'slow', kwargs: script)
  test('harm', python, args: ['-B', files('bench/harm.py'), '--tap'],
    depends: [plugin, precompiler], suite: 'slow', kwargs: script)
else
  warning('The tests of conformance and harm need SciPy and OpenCV for Python')
endif
