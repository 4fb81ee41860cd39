project('fd-outlier', meson_version: '>=1.2')

py = import('python').find_installation()
install_subdir('src/fd_outlier', install_dir: py.get_install_dir())
