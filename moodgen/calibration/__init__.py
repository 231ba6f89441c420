"""Where the generator meets the analyser."""
