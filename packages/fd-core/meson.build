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

kernels = [
  'data/range',
  'kernels/centres',
  'kernels/convolution',
  'kernels/differences',
  'kernels/dtw',
  'kernels/elastic',
  'kernels/kalman',
  'kernels/kshape',
  'kernels/mixture',
  'kernels/moments',
  'kernels/neighbours',
  'kernels/partition',
  'kernels/ranks',
  'kernels/similarity',
  'kernels/sparse',
  'kernels/stretches',
  'kernels/texture',
]

fs = import('fs')
foreach kernel : kernels
  py.extension_module(
    fs.name(kernel) + '_kernel',
    'src/fd_core' / kernel + '_kernel.pyx',
    c_args: c_args,
    cython_args: cython_args,
    subdir: 'fd_core' / fs.parent(kernel),
    install: true,
  )
endforeach
