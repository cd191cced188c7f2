"""One hook for each agent framework. A framework is imported only with its own hook."""
