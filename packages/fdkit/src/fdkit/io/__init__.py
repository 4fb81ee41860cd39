"""From the files that people have to curves on one grid."""
