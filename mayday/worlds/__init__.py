"""The bundled worlds."""

BUNDLED = {
    "recon": "mayday.worlds.recon.world:WORLD",
    "fleet": "mayday.worlds.fleet.world:WORLD",
    "refunds": "mayday.worlds.refunds.world:WORLD",
    "refunds-enforced": "mayday.worlds.refunds.world:ENFORCED",
}
