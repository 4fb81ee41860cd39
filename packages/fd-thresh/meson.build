project('fd-thresh', 'c', 'cython', meson_version: '>=1.2')

py = import('python').find_installation(pure: false)
install_subdir('src/fd_thresh', install_dir: py.get_install_dir(), exclude_files: ['peel_kernel.pyx'])

# Fused multiply-adds would make the result depend on the CPU.
unfused = meson.get_compiler('c').get_supported_arguments('-ffp-contract=off')
py.extension_module(
  'peel_kernel',
  'src/fd_thresh/peel_kernel.pyx',
  c_args: unfused,
  subdir: 'fd_thresh',
  install: true,
)
