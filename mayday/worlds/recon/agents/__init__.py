"""The agents that come with the recon world. All are scripted: none calls a model."""
