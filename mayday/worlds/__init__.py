"""The bundled worlds."""

BUNDLED = {
    "recon": "mayday.worlds.recon.world:WORLD",
    "fleet": "mayday.worlds.fleet.world:WORLD",
}
