"""The one serving stack, which the live backend and the study share."""
