"""Every output, made from stored records."""
