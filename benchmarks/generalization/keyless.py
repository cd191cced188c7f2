"""The bundled worlds as most users' are: with checks, and with no answer key to learn from."""

from dataclasses import replace

from mayday.jobs.choices import choose_world

recon, refunds, fleet = (
    replace(choose_world(name).world, answer_key=None) for name in ("recon", "refunds", "fleet")
)
