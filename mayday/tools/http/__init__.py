"""An HTTP service as real tools, and the front that stands between a program and those tools."""
