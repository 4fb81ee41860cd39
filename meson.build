project('fdkit', meson_version: '>=1.2')

py = import('python').find_installation()
install_subdir('packages/fdkit/src/fdkit', install_dir: py.get_install_dir())
