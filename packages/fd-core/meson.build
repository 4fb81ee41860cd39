project(
  'fd-core',
  'c',
  'cython',
  meson_version: '>=1.2',
  default_options: ['buildtype=release'],
)

py = import('python').find_installation(pure: false)
install_subdir('src/fd_core', install_dir: py.get_install_dir())

# Without fused multiply-adds every CPU's clone of a kernel gives the same bits.
c_args = meson.get_compiler('c').get_supported_arguments(
  '-ffp-contract=off',
  '-fno-math-errno',
  '-fno-trapping-math',
)
checked = get_option('bounds_checks') ? 'True' : 'False'
cython_args = [
  '-Xboundscheck=' + checked,
  '-Xinitializedcheck=' + checked,
  '-Xwraparound=False',
  '-Xcdivision=True',
]

# Touch this file after adding a kernel, so that the search runs again.
search = 'import glob; print(*sorted(glob.glob("fd_core/*/*.pyx", root_dir="src")))'
fs = import('fs')

foreach source : run_command(py, '-c', search, check: true).stdout().split()
  py.extension_module(
    fs.stem(source),
    'src' / source,
    c_args: c_args,
    cython_args: cython_args,
    subdir: fs.parent(source),
    install: true,
  )
endforeach
