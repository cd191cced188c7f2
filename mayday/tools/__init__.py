"""The one way to call a real tool, in the lab, in a recording and in production."""
