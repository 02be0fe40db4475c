"""TongueMap's engine. It imports no Streamlit, so it also works from a notebook."""

import os

# TensorFlow reads this when it loads. Its start-up notes would bury a command's one-line failure.
os.environ.setdefault("TF_CPP_MIN_LOG_LEVEL", "3")
# OpenBLAS reads this. Its threads would otherwise spin after each product, and slow the network's next pass.
os.environ.setdefault("OPENBLAS_THREAD_TIMEOUT", "16")
