"""The Label page: the canvas, its helper in web/, and the routes that the helper talks to."""
