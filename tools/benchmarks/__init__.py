"""Speed and accuracy beside the peers; run with tools/bench."""
