"""Returning the renderer's stages to where they were, after they have run too far ahead."""


class Checkpoint:
    """For stages that replace the arrays which hold their past, and never overwrite them."""

    def __init__(self, *stages: object) -> None:
        self._states = [(stage, vars(stage).copy()) for stage in stages if stage]

    def restore(self) -> None:
        for stage, state in self._states:
            vars(stage).update(state)
