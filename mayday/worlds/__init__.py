"""The bundled worlds."""

BUNDLED = {"recon": "mayday.worlds.recon.world:WORLD"}
