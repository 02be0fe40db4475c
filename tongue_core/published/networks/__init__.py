"""The papers' three convolutional backbones."""
